"""`gitops-tui demo`."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from core.approval.grant import grant
from core.approval.requirements import Flags
from core.config.values import Selection
from core.model.errors import GitopsError
from core.model.structs import replace
from core.operations.workspace import Workspace
from core.plan.values import Options
from core.sandbox.demo import create_demo_repository
from core.sandbox.demo_jenkins import simulated_jenkins
from core.sync.events import Outcome
from core.sync.run_options import RunOptions
from tui.cli import output
from tui.cli.console import SANDBOX_BANNER, require_terminal
from tui.cli.sandbox import running_sandbox
from tui.demo_guide import DemoGuide
from tui.launch import run_console


def run(args: Namespace) -> int:
    require_terminal()
    with running_sandbox() as sandbox, simulated_jenkins(sandbox):
        # Inside the sandbox's folder, so that it goes with it even after a kill.
        repository = create_demo_repository(sandbox.folder / "shop")
        selection = Selection(
            str(repository.source), name="shop", kubeconfig=str(sandbox.kubeconfig)
        )
        output.notice("syncing the sample repository's first commit")
        asyncio.run(_sync(selection))
        repository.edit_by_hand(sandbox)
        repository.advance()
        selection = replace(selection, read_only=args.read_only)
        guide = DemoGuide(repository.release_a_crash)
        return run_console(selection, theme=args.theme, banner=SANDBOX_BANNER, guide=guide)


async def _sync(selection: Selection) -> None:
    workspace = Workspace(selection)
    try:
        await workspace.open()
        project = workspace.projects[0]
        proposal = await project.propose(Options())
        approval = grant(project.requirements(proposal.plan, Flags(yes=True)))
        ending = await project.start(proposal, approval, RunOptions(timeout=120)).wait()
    finally:
        await workspace.close()
    if ending.outcome is not Outcome.SUCCEEDED:
        raise GitopsError(f"the demo's first sync {ending.outcome}: {ending.message}")
