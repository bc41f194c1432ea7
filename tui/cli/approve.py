"""`gitops-tui approve`."""

from __future__ import annotations

from argparse import Namespace
from functools import partial

from core.approval.grant import require_approved_digests
from core.model.errors import GitopsError
from core.model.structs import replace
from core.operations.workspace import Project, Proposal, Workspace
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.values import Options
from tui.cli import output, plan_text
from tui.cli.approval import approve, require_writable
from tui.cli.plan import print_notices
from tui.cli.saved import Saved
from tui.cli.session import has_terminal, options_of, outcomes_of, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)
    saved = Saved(args) if args.plan else None
    return with_workspace(args, partial(_approve, args, saved), saved.selection if saved else None)


async def _approve(args: Namespace, saved: Saved | None, workspace: Workspace) -> int:
    options = replace(options_of(args), rollback_to=args.to)

    async def propose(project: Project, from_dependencies: FromDependencies) -> Proposal:
        proposal = await project.propose(options, from_dependencies=from_dependencies)
        request, digest = proposal.observed.approval_state.request, proposal.plan.digest
        meant = options != Options() or digest in args.approve
        if request is None or request.digest == digest or meant:
            return proposal
        output.notice(f"notice: this is the {request.what} that {request.who} asks for")
        return await project.propose_requested(request)

    proposals, failed = await outcomes_of(
        workspace, workspace.plan_all(saved.propose if saved else propose)
    )
    gated = {project: each for project, each in proposals.items() if each.plan.gate.needed}
    if proposals and not gated:
        raise GitopsError("no approvals are needed here; `approvals` in the config asks for them")
    for project, proposal in gated.items():
        print_notices({project: proposal.plan})
        output.result(plan_text.plan_lines(await project.explained(proposal)))
    gated = {project: each for project, each in gated.items() if each.plan.has_work}
    require_approved_digests(args.approve, (each.plan for each in gated.values()))
    for project, proposal in gated.items():
        plan = proposal.plan
        approval = await approve(args, project, plan, f"Sign the {plan.what} of {plan.project}")
        name = await project.reviewer.sign(proposal, approval, may_ask=has_terminal())
        count = f"{len({*plan.gate.signers, name})} of {plan.gate.needed}"
        output.result(f"Signed as {name}: {count}. It holds for one run, within an hour")
    return 2 if failed else 0
