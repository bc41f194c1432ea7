"""While the config or its repository cannot be read, the cluster says which projects there are."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from pathlib import Path

from core.concurrency import together
from core.config.urls import is_url
from core.model.errors import Ambiguous, GitopsError
from core.operations.meant import synced_from_source
from core.operations.project import Project
from core.operations.workspace import Workspace

_LOOK_SECONDS = 0.5
_RETRY_SECONDS = 5.0


async def follow_even_without_git(workspace: Workspace) -> None:
    """As `Workspace.follow`, whose projects take the place of these as soon as it has any."""
    await together(workspace.follow(), _stand_in(workspace))


async def _stand_in(workspace: Workspace) -> None:
    while not (workspace.projects or workspace.selection.from_cluster):
        error = workspace.config_error
        if error is None or isinstance(error, Ambiguous):
            await asyncio.sleep(_LOOK_SECONDS)
            continue
        with suppress(GitopsError):  # the config's error is the one to show
            if (found := await _on_record(workspace, error)) and not workspace.projects:
                workspace.work_on(found)
                return
        await asyncio.sleep(_RETRY_SECONDS)


async def _on_record(workspace: Workspace, error: GitopsError) -> list[Project]:
    source = workspace.selection.source
    return [
        workspace.project_on_record(recorded, cluster, error)
        for cluster in workspace.clusters(home=None if is_url(source) else Path(source))
        for recorded in await synced_from_source(cluster)
        if not recorded.is_empty
    ]
