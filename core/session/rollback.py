"""The project as it was in an earlier run: its files, config entry, declaration and values."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from core.config.values import Ref
from core.model.errors import ClusterError, GitopsError, NoSuchFolder, NoSuchProject, Refused
from core.model.structs import replace
from core.plan.values import Options
from core.projects.loading import trusting_only
from core.projects.places import source_place
from core.records.past_syncs import run_of_commit
from core.records.recipe import Recipe
from core.records.registry import RecordedProject
from core.records.values import SyncRecord
from core.session.reader import Reader
from core.session.recipes import (
    Resolved,
    operated_as,
    resolve,
    selection_for,
    shaped_by,
    with_values_given_again,
)


async def reader_for_rollback(today: Reader, options: Options) -> tuple[Reader, str]:
    """Also the commit to read. Refuses when a part of that state cannot be had."""
    assert options.rollback_to
    recorded, history = await today.recorded_project(), await today.history()
    if options.rollback_run is None:
        commit = await asyncio.to_thread(_commit_named, today, options.rollback_to, history)
        run = run_of_commit(history, commit)
    else:
        commit = options.rollback_to
        run = next((each for each in history if each.number == options.rollback_run), None)
        if run is None or run.commit != commit:
            raise Refused(f"the history has no run {options.rollback_run} of {commit[:7]}")
    commit = run.commit if run and run.commit else commit
    try:
        if run and run.recipe:
            then = await today.connections.in_thread(partial(_as_recorded, today, run.recipe))
        else:
            then = await today.connections.in_thread(
                partial(_as_in_commit, today, recorded, commit)
            )
    except ClusterError:
        raise
    except GitopsError as error:
        raise Refused(f"{commit[:7]} cannot be restored: {error}") from None
    reader = Reader(*then, today.connections, recorded=recorded)
    reader.today, reader.restores = today, run if run and run.recipe else None
    return reader, commit


def _commit_named(today: Reader, name: str, history: Sequence[SyncRecord]) -> str:
    """A commit of the history is known without Git, and so is one of the config's repository."""
    commits = {
        c for each in history for c in (each.commit, each.recipe and each.recipe.source_commit)
    }
    known = [c for c in commits if c and len(name) >= 7 and c.startswith(name.lower())]
    if len(known) == 1:
        return known[0]
    commit = today.source.place.checkout(Ref(name)).revision.commit
    assert commit
    return commit


def _as_recorded(today: Reader, recipe: Recipe) -> Resolved:
    if recipe.config and not recipe.config_committed and not recipe.declared:
        project = replace(shaped_by(recipe, today.project), id=today.project.id)
        then = Resolved(today.selection, today.config, project)
    else:
        then = _resolved_at(today, recipe, recipe.source_commit)
    project = with_values_given_again(recipe, then.project, today.selection)
    if recipe.chart_version:
        project = replace(project, helm=replace(project.helm, version=recipe.chart_version))
    return then._replace(project=project)


def _as_in_commit(today: Reader, recorded: RecordedProject, commit: str) -> Resolved:
    """No recipe was recorded with it, so today's command line is read at that commit."""
    as_today = Resolved(today.selection, today.config, today.source.project)
    now, helm = today.unbuilt_now(), today.project.helm
    recipe = now.recipe if now else recorded.recipe
    if recipe is None:
        return as_today
    given = {"user_values_files": helm.user_values_files, "set_values": helm.set_values}
    files = recipe.values_files or (
        recorded.recipe.values_files if recorded.recipe and not any(given.values()) else ()
    )
    then = as_today
    has_own_commits = today.project.ref and today.project.ref.name != (
        today.selection.ref or today.selection.source_ref
    )
    is_in_commit = recipe.source_id == recorded.lineage.repository_id and not has_own_commits
    if is_in_commit and (recipe.config_committed or recipe.declared):
        with suppress(NoSuchProject, NoSuchFolder):  # the config came later than that commit
            then = _resolved_at(today, recipe, commit)
    helm = replace(
        then.project.helm,
        recorded_values_files=files,
        user_values_files=() if files else helm.user_values_files,
        set_values=helm.set_values,
    )
    return then._replace(project=replace(then.project, helm=helm))


def _resolved_at(today: Reader, recipe: Recipe, commit: str | None) -> Resolved:
    base, place = today.selection, source_place(today.selection, today.config.home)
    is_same_source = not base.is_recorded and place.repository is not None
    if is_same_source and place.folder and place.repository:
        base = replace(base, source=str(place.repository.folder))
    # Whoever may write the record chose the commit, and maybe the repository.
    vouched = today.config if is_same_source else replace(today.config, projects=())
    selection = replace(
        selection_for(recipe, base, is_same_source=is_same_source),
        source_ref=commit,
        allow_exec=base.allow_exec or today.config.named_by_user,
        named_commands=trusting_only(vouched, base).named_commands,
    )
    own, config, project = resolve(recipe, selection, today.project.context, today.connections.read)
    config = replace(config, named_by_user=today.config.named_by_user)
    return Resolved(own, config, operated_as(today.project, project))
