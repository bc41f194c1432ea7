"""`retire`: a project's objects and records are deleted, by a plan like any other."""

from __future__ import annotations

from collections import Counter

from core.cluster.client import for_each
from core.model.errors import Ambiguous, GitopsError, NoSuchProject
from core.model.structs import replace
from core.model.text import some_of
from core.operations.meant import synced_from_source
from core.operations.plan import Plans, plan_all
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.plan.values import Options


async def open_to_retire(workspace: Workspace) -> None:
    """Finds the projects by their records, since Git may have them no more.

    It never takes more than were named: without --project there must be just one.
    """
    selection = workspace.selection
    if selection.from_cluster:
        await workspace.open(needs_git=False)
        found = list(workspace.projects)
    else:
        found = await _in_git_or_on_record(workspace)
    names = Counter((project.view.name, project.context) for project in found)
    if not found:
        raise GitopsError("no such project is on record; `gitops-tui list` shows those that are")
    if max(names.values()) > 1 or (
        selection.project is None and len({name for name, _ in names}) > 1
    ):
        listed = some_of([str(await project.reader.recorded_project()) for project in found], 8)
        raise GitopsError(f"choose with --project and -n which to retire: {listed}")
    workspace.work_on(found)


def plan_retiring(workspace: Workspace, options: Options) -> Plans:
    return plan_all(workspace, replace(options, retire=True))


async def _in_git_or_on_record(workspace: Workspace) -> list[Project]:
    selection = workspace.selection
    try:
        await workspace.open()
    except (NoSuchProject, Ambiguous):
        workspace.work_on(await workspace.clusters_of_source())
        unsynced = list(workspace.projects)
    else:
        records = await for_each(workspace.projects, lambda p: p.reader.recorded_project())
        pairs = list(zip(workspace.projects, records, strict=True))
        unsynced = [project for project, record in pairs if record.is_empty]
        if len(unsynced) < len(pairs) or selection.project is None:
            return [project for project, record in pairs if not record.is_empty]
    return [
        workspace.project_on_record(recorded, project)
        for project in {each.context: each for each in unsynced}.values()
        for recorded in (await synced_from_source(project) if selection.project else ())
    ]
