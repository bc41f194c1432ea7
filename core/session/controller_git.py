"""What Git must have for Argo CD to sync a commit, and the sources of an earlier sync."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.build.declared.locations import path_in_repository
from core.config.urls import hide_credentials, parse_url
from core.config.values import ProjectConfig, Ref
from core.controllers.argo import repository_of, revision_in, revisions_in
from core.controllers.values import Controlled
from core.model.errors import Refused, SourceError
from core.model.keys import Json, dig
from core.model.structs import replace
from core.model.times import parse_time
from core.plan.by_controller import suspends
from core.plan.proposal import Proposal
from core.plan.reasons import Cause, Reason
from core.plan.values import Options
from core.projects.places import Locator, url_of
from core.projects.values import ApplicationSource, Location, sources_of
from core.records.past_syncs import run_of_commit
from core.records.values import SyncRecord
from core.session.reader import Reader


def obstacles_in_git(reader: Reader, proposal: Proposal) -> Iterator[Reason]:
    """Asked of the repository at the address that Argo CD uses. It blocks."""
    own, plan, source = proposal.observed.control.own, proposal.plan, reader.project.declared_source
    if not (own and plan.options.by_controller and isinstance(source, ApplicationSource)):
        return
    if plan.revision.dirty or (home := _home_of(source)) is None:
        return
    place, commit, address = reader.source.place, plan.revision.commit, home["repoURL"]
    try:
        url = parse_url(Path(address).as_uri() if os.path.isabs(address) else address)
        ours = url_of(place)  # the user may have a login for another address of it
        url = ours if ours and ours.normalised == url.normalised else url
        remote = Locator(reader.selection, reader.config).referred_to(url, place.repository)
        if commit is None:
            raise SourceError("the files are in no commit")
        remote.resolve(Ref(commit, "commit"))
        name = home.get("targetRevision") or "HEAD"
        is_undone = own.is_automatic and not suspends(own, plan.options)
        head = remote.resolve(None if name == "HEAD" else Ref(name)).commit if is_undone else commit
    except SourceError as error:
        yield Cause.UNFETCHABLE.of(own.tool_name, plan.revision, hide_credentials(address), error)
        return
    if head != commit:
        yield Cause.NOT_AT_HEAD.of(name, str(head)[:7])


def reader_for_controllers_rollback(
    today: Reader, own: Controlled, history: Sequence[SyncRecord], options: Options
) -> tuple[Reader, str | None]:
    """With the sources that Argo CD recorded for that sync. Also the commit to read. It blocks."""
    source, wanted = today.project.declared_source, options.rollback_to or ""
    if own.cannot_roll_back:
        raise Refused(own.cannot_roll_back)
    if today.problem:
        raise today.problem
    if not isinstance(source, ApplicationSource):
        raise Refused(str(Cause.NOT_AS_CONTROLLER.of(own, own.key.name)))
    commits = {
        r.commit
        for r in history
        if r.commit and (r.commit == wanted or (len(wanted) >= 7 and r.commit.startswith(wanted)))
    }
    revision = commits.pop() if len(commits) == 1 else None
    if revision is None and _home_of(source) is None:
        raise Refused(f"the history of {own} has no sync of {wanted}")
    revision = revision or today.source.place.checkout(Ref(wanted)).revision.commit or wanted
    run = next((r for r in history if r.number == options.rollback_run), None)
    run = run if run and run.commit == revision else run_of_commit(history, revision)
    entries = [e for e in dig(own.body, "status", "history") or () if revision_in(e) == revision]
    project = today.project
    if entries:
        # One commit may have been synced with several sets of parameters.
        entry = min(
            entries,
            key=lambda e: abs(
                (parse_time(e.get("deployedAt")) or 0) - (run.finished if run else 0)
            ),
        )
        project = _with_sources(project, source, revisions_in(entry))
    elif _home_of(source) is None:
        raise Refused(f"{own} no longer has the sources of that sync")
    reader = Reader(
        today.selection, today.config, project, today.connections, recorded=today.recorded
    )
    return reader, revision if _home_of(source) else None


def _home_of(source: ApplicationSource) -> Json | None:
    """The source whose commit is the project's revision."""
    pairs = zip(sources_of(source.application), source.locations, strict=True)
    return next((each for each, at in pairs if at == source.home), None)


def _with_sources(
    project: ProjectConfig, today: ApplicationSource, recorded: list[tuple[Json, str]]
) -> ProjectConfig:
    home = _home_of(today) or {}
    sources, locations, paths = [], list[Location | None](), []
    for source, revision in recorded:
        is_home = repository_of(source.get("repoURL")) == repository_of(home.get("repoURL"))
        if is_home and revision == revision_in(
            {"sources": [s for s, _ in recorded], "revisions": [r for _, r in recorded]}
        ):
            sources.append(source)
            locations.append(today.home)
            paths.append(path_in_repository(source.get("path", "")))
        else:
            sources.append(source | {"targetRevision": revision})
            at = Location(source["repoURL"], revision, own=False)
            locations.append(None if source.get("chart") else at)
    if home and not paths:
        raise Refused("that sync was from another repository; point the Application at it first")
    spec = {k: v for k, v in today.application["spec"].items() if k not in ("source", "sources")}
    is_multiple = today.application["spec"].get("sources") or sources[1:]
    spec |= {"sources": sources} if is_multiple else {"source": sources[0]}
    application = today.application | {"spec": spec}
    then = replace(
        today, application=application, locations=tuple(locations), path=next(iter(paths), "")
    )
    return replace(project, declared_source=then)
