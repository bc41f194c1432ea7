"""`gitops-tui approve`."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.operations.approve import Sign, plan_to_sign
from core.operations.saved_plans import SavedPlans
from core.operations.workspace import Workspace
from tui.cli import output, plan_text
from tui.cli.approval import approve, require_writable
from tui.cli.arguments import selection_of
from tui.cli.plan import print_notices
from tui.cli.session import has_terminal, options_of, reported, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)
    options = options_of(args)
    saved = SavedPlans(args.plan, selection_of(args), options) if args.plan else None

    def say(text: str) -> None:
        output.notice(f"notice: {text}")

    async def command(workspace: Workspace) -> int:
        plans = (
            saved.plan_again(workspace)
            if saved
            else plan_to_sign(workspace, options, args.approve, say)
        )
        syncs, failed = await reported(workspace, plans)
        gated = [sync for sync in syncs.values() if sync.plan.gate.needed]
        if syncs and not gated:
            raise GitopsError(
                "no approvals are needed here; `approvals` in the config asks for them"
            )
        for sync in gated:
            print_notices({sync.project: sync.plan})
            output.result(plan_text.plan_lines(await sync.explained(), unfold=args.unfold))
        for sign in Sign.prepare_all(gated, args.approve, may_ask=has_terminal()):
            plan = sign.write
            approval = await approve(args, sign, f"Sign the {plan.what} of {plan.project}")
            name = await sign.run(approval).result()
            count = f"{len({*plan.gate.signers, name})} of {plan.gate.needed}"
            output.result(f"Signed as {name}: {count}. It holds for one run, within an hour")
        return 2 if failed else 0

    return with_workspace(args, command, saved.selection if saved else None)
