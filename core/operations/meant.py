"""The recorded projects that a command line means.

SOURCE alone may lead to a project that was never synced: a flag was forgotten, or it is the top
of a repository whose folders are synced one by one. No command acts on or reports of that one.
"""

from __future__ import annotations

import asyncio
import shlex
from pathlib import PurePosixPath

from core.controllers.values import Controlled
from core.model.errors import Ambiguous, ClusterError, GitopsError, NoSuchProject
from core.model.text import some_of
from core.operations.project import Project
from core.operations.workspace import Workspace, outcomes_of
from core.records.registry import RecordedProject
from core.records.values import SyncRecord
from core.session.from_cluster import deployed_by_others, is_chosen, recorded_in


async def open_meant(workspace: Workspace, *, with_unsynced: bool = False) -> None:
    """With the projects that have records, and all that were synced from within SOURCE.

    `with_unsynced` adds those that a config lists, and that the cluster has yet to hear of.
    """
    if workspace.selection.from_cluster:
        return await workspace.open(needs_git=False)
    own: dict[Project, RecordedProject | None] = {}
    try:
        await workspace.open()
    except (NoSuchProject, Ambiguous):
        own = dict.fromkeys(await workspace.clusters_of_source())
    else:
        # A declaration that cannot be read, or names an unknown cluster, was not synced from here.
        usable = [p for p in workspace.projects if not p.reader.project.unusable_because]
        found, _ = await outcomes_of({p: p.reader.recorded_project() for p in usable})
        own = {project: found.get(project) for project in usable}
    controlled, _ = await outcomes_of(
        {p: p.reader.controlled() for p in own if p.reader.controller}
    )
    records = {
        project: record
        for project, record in own.items()
        if record and (controlled.get(project) or not record.is_empty)
    }
    meant, unsynced = list(records), [project for project in own if project not in records]
    known = {(project.context, record.inventory_ref) for project, record in records.items()}
    is_narrowed = workspace.selection.project or workspace.selection.name
    clusters = {project.context: project for project in own}
    failed: list[Project] = []
    for context, project in clusters.items() if unsynced or not is_narrowed else ():
        try:
            found_there = await synced_from_source(project)
        except ClusterError:  # the command meets the same fault, and reports it beside the others
            failed.append(project)
            continue
        others = (each for each in found_there if (context, each.inventory_ref) not in known)
        meant += (workspace.project_on_record(each, project) for each in others)
    if not (meant or failed):
        raise GitopsError(
            f"nothing was synced from here to {some_of(list(clusters))}; "
            "`gitops-tui list` shows what was"
        )
    names = {(project.view.name, project.context) for project in meant}
    listed = [
        project
        for project in unsynced
        if with_unsynced and own[project] and project.reader.config.file
        if (project.view.name, project.context) not in names
    ]
    return workspace.work_on(list(dict.fromkeys((*meant, *listed, *failed))))


async def clusters_meant(workspace: Workspace) -> list[Project]:
    """Those of --context; else those that SOURCE's config names; else the current one."""
    if not (workspace.selection.context or workspace.selection.from_cluster):
        named = await workspace.clusters_of_source()
        return workspace.clusters([project.context for project in named])
    return workspace.clusters()


async def synced_from_source(project: Project) -> list[RecordedProject]:
    """From SOURCE's folder or one below it, narrowed by -n and --project."""
    reader = project.reader
    state = await asyncio.to_thread(reader.source_state)
    selection, top = reader.selection, PurePosixPath(state.place.path)

    def is_from_source(each: RecordedProject) -> bool:
        folders = [each.folder] if each.lineage.repository_id == state.repository_id else []
        if each.recipe and each.recipe.source_id == state.repository_id:
            folders.append(each.recipe.folder)
        return any(PurePosixPath(folder).is_relative_to(top) for folder in folders)

    def is_named(each: RecordedProject) -> bool:
        if selection.release_name and selection.release_name != each.name:
            return False
        return is_chosen(each, selection)

    if not state.repository_id:
        return []
    found = await recorded_in(reader.connections, reader.client, selection)
    return [each for each in found if is_from_source(each) and is_named(each)]


async def history_of(project: Project) -> tuple[SyncRecord, ...]:
    """Raises rather than say "never synced" of what was synced with other flags."""
    history = await project.history()
    if not (history or project.reader.recorded or project.reader.project.found):
        own, config = await project.reader.inventory_ref(), project.reader.config
        others = [
            each
            for each in await synced_from_source(project)
            if each.inventory_ref != own
            if len(config.projects) == 1 or each.name == project.view.name
        ]
        if not others and (own_controller := await controller_of_folder(project)):
            return own_controller.history
        if others:
            raise GitopsError(
                f"these flags lead to no project on record, but from here were synced "
                f"{some_of(list(map(str, others)))}; give the flags of that sync, or "
                f"--from-cluster --project {shlex.quote(others[0].name)}"
            )
    return history


async def controller_of_folder(project: Project) -> Controlled | None:
    """The one Application or Kustomization that deploys SOURCE's folder, if there is just one."""
    reader = project.reader
    state = await asyncio.to_thread(reader.source_state)
    place, found = (state.repository_id, state.place.path or "."), list[Controlled]()
    if state.repository_id and len(reader.config.projects) == 1:
        others = await deployed_by_others(reader.connections, reader.client, reader.selection)
        found = [
            e.controlled for e in others if (e.controlled.repository, e.controlled.path) == place
        ]
    if found[1:]:
        raise GitopsError(
            f"this folder is deployed by {some_of(list(map(str, found)))}; "
            "choose one with --from-cluster --project NAME"
        )
    return next(iter(found), None)
