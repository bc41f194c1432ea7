"""The demo: a sample repository, synced to a sandbox, that has since moved on."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator

from core.approval.grant import grant
from core.approval.requirements import Flags
from core.concurrency import together
from core.config.values import Selection
from core.model.errors import GitopsError
from core.operations.freeze import SetFreeze
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.values import Options
from core.sandbox.control_plane import Sandbox
from core.sandbox.demo import DemoRepository, create_demo_repository
from core.sandbox.demo_jenkins import simulated_jenkins
from core.sync.events import Outcome
from core.sync.run_options import RunOptions


@contextlib.contextmanager
def demo_on(sandbox: Sandbox) -> Iterator[tuple[Selection, DemoRepository]]:
    with simulated_jenkins(sandbox):
        # Inside the sandbox's folder, so that it goes with it even after a kill.
        repository = create_demo_repository(sandbox.folder / "shop")
        selection = Selection(str(repository.path), kubeconfig=str(sandbox.kubeconfig))
        asyncio.run(_sync(selection))
        repository.edit_by_hand(sandbox)
        repository.advance()
        yield selection, repository


async def _sync(selection: Selection) -> None:
    workspace = Workspace(selection)
    try:
        await workspace.open()
        await together(*map(_sync_one, workspace.projects))
        freeze = await SetFreeze.prepare(workspace.projects[-1], "quarter-end closing", None)
        await freeze.run(grant(freeze.requirements(Flags(yes=True)))).result()
    finally:
        await workspace.close()


async def _sync_one(project: Project) -> None:
    sync = await Sync.prepare(project, Options())
    approval = grant(sync.requirements(Flags(yes=True)))
    ending = await sync.run(approval, RunOptions(timeout=120)).wait()
    if ending.outcome is not Outcome.SUCCEEDED:
        raise GitopsError(f"the demo's first sync {ending.outcome}: {ending.message}")
