"""A throwaway cluster, and what a rehearsal on it needs: namespaces, CRDs and an earlier state."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from core.approval.grant import grant
from core.approval.requirements import Flags
from core.cluster.connection import connect
from core.cluster.kubeconfig import list_contexts, load_target
from core.config.values import Selection
from core.model.errors import ClusterError, GitopsError, NoSuchFolder
from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD, NAMESPACE, is_custom
from core.model.resources import CRDS
from core.model.structs import replace
from core.model.text import counted, some_of
from core.operations.sync import Sync
from core.operations.workspace import TERMINAL_IS_FREE, Workspace
from core.plan.values import Options
from core.projects.loading import load_config
from core.projects.source import ProjectSource
from core.sandbox import Sandbox, crds
from core.sandbox.crds import Kind, Use
from core.sync.events import Outcome
from core.sync.run_options import RunOptions

__all__ = ["Rehearsal", "Sandbox"]

_START = Options(allow_dangerous=True, break_glass="the start of a rehearsal")
_START_SECONDS = 300


class _Content(Struct):
    """What the projects of one revision use, and what they make themselves."""

    namespaces: set[str] = field(default_factory=set)
    made_namespaces: set[str] = field(default_factory=set)
    kinds: dict[Kind, Use] = field(default_factory=lambda: defaultdict(Use))
    made_kinds: set[Kind] = field(default_factory=set)
    roots: dict[Path, None] = field(default_factory=dict)
    has_chart: bool = False


class Rehearsal:
    """Everything is read first, so that a fault shows before a sandbox is started."""

    def __init__(
        self, selection: Selection, start_at: str | None = None, crds_from: Sequence[str] = ()
    ) -> None:
        self._start: Selection | None = None
        self._contents = [_content_of(selection)]
        if start_at is not None:
            try:
                self._start = _starting_at(start_at, selection)
                self._contents.insert(0, _content_of(self._start, may_lack_some=True))
            except GitopsError as error:
                raise GitopsError(f"--start-at {start_at}: {error}") from None
        self._given = [crd for name in crds_from for crd in _crds_from(name, selection.kubeconfig)]

    def set_up(self, sandbox: Sandbox) -> Iterator[str]:
        """Yields a notice for each thing that it does."""
        namespaces: set[str] = set()
        kinds: dict[Kind, Use] = defaultdict(Use)
        made_namespaces, made_kinds = set[str](), set[Kind]()
        for content in self._contents:
            made_namespaces |= content.made_namespaces
            made_kinds |= content.made_kinds
            namespaces |= content.namespaces - made_namespaces
            for kind in content.kinds.keys() - made_kinds:
                kinds[kind].versions |= content.kinds[kind].versions
                kinds[kind].has_namespace |= content.kinds[kind].has_namespace
        for name in sorted(namespaces):
            with suppress(GitopsError):  # it exists, or the plan will say what is wrong with it
                sandbox.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
                yield f'created namespace "{name}", which the repository assumes'
        yield from self._install_crds(sandbox, kinds, made_kinds)
        if self._start:
            there = replace(self._start, kubeconfig=str(sandbox.kubeconfig), read_only=False)
            yield from asyncio.run(_sync(replace(there, context=sandbox.context)))

    def _install_crds(
        self, sandbox: Sandbox, used: dict[Kind, Use], made: set[Kind]
    ) -> Iterator[str]:
        unknown = {
            kind: use
            for kind, use in sorted(used.items())
            if not all(crds.is_served(sandbox, kind, version) for version in use.versions)
        }
        given, found = _by_kind(self._given), dict[Kind, list[Json]]()
        if groups := {group for group, _ in unknown.keys() - given.keys()}:
            roots = {root: None for content in reversed(self._contents) for root in content.roots}
            found = _by_kind([crd for root in roots for crd in crds.crds_below(root, groups)])
        if any(content.has_chart for content in self._contents):  # it may ask which kinds there are
            unknown = {kind: Use() for kind in given.keys() - made} | unknown
        real, stand_ins = [], []
        for kind, use in unknown.items():
            fitting = sorted(
                found.get(kind, ()), key=lambda crd: not use.versions <= crds.versions_of(crd)
            )
            if crd := crds.install_first(sandbox, (*given.get(kind, ()), *fitting)):
                real.append(crd)
            elif use.versions and (crd := crds.install_first(sandbox, [crds.stand_in(kind, use)])):
                stand_ins.append(crd)
        crds.await_served(sandbox, [*real, *stand_ins])
        if real:
            yield f"installed {counted(len(real), 'CRD')}: {_names(real, 5)}"
        if stand_ins:
            yield (
                f"no CRD was found for {_names(stand_ins, 20)}; such objects are not validated, "
                "and --crds-from gives the real ones"
            )


def _starting_at(ref: str, selection: Selection) -> Selection:
    """The ref is of SOURCE's repository, unless no project would move with that."""
    start = replace(selection, ref=ref, keeps_refs=True)
    then, now = (
        [(each.id, each.ref) for each in load_config(which).projects]
        for which in (start, selection)
    )
    return replace(start, keeps_refs=then != now)


def _by_kind(definitions: Sequence[Json]) -> dict[Kind, list[Json]]:
    grouped: dict[Kind, list[Json]] = {}
    for crd in definitions:
        grouped.setdefault(crds.kind_of(crd), []).append(crd)
    return grouped


def _names(definitions: Sequence[Json], limit: int) -> str:
    return some_of([f"{name}.{group}" for group, name in map(crds.kind_of, definitions)], limit)


def _content_of(selection: Selection, *, may_lack_some: bool = False) -> _Content:
    config, content = load_config(selection), _Content()
    for project in config.projects:
        source = ProjectSource(selection, config, project)
        try:
            build = source.build(snapshot := source.snapshot(with_revision=False))
        except GitopsError as error:
            is_new = may_lack_some and isinstance(error, NoSuchFolder)
            if (project.found or is_new) and len(config.projects) > 1:  # its plan will say so
                continue
            raise
        content.roots[snapshot.root] = None
        content.has_chart |= bool(build.releases)
        content.namespaces.update(
            filter(None, (project.default_namespace, project.inventory_namespace))
        )
        for body in (manifest.body for manifest in build.manifests):
            key = ObjectKey.of(body)
            content.namespaces.update(filter(None, [key.namespace]))
            if key.group_kind == NAMESPACE:
                content.made_namespaces.add(key.name)
            elif key.group_kind == CRD:
                content.made_kinds.add(crds.kind_of(body))
            elif is_custom(key):
                content.kinds[key.group_kind].versions.add(body["apiVersion"].rpartition("/")[2])
                content.kinds[key.group_kind].has_namespace |= bool(key.namespace)
    return content


def _crds_from(name: str, kubeconfig: str | None) -> list[Json]:
    if os.path.exists(name):
        path = Path(name)
        found = list(crds.crds_below(path) if path.is_dir() else crds.crds_in(path))
        if not found:
            raise GitopsError(f"--crds-from {name}: there is no CRD in it")
        return found
    try:
        if name not in list_contexts(kubeconfig):
            raise GitopsError(f"--crds-from {name}: there is no such folder or context")
        return asyncio.run(_crds_of_context(name, kubeconfig))
    except ClusterError as error:
        raise GitopsError(f"--crds-from {name}: {error}") from None


async def _crds_of_context(name: str, kubeconfig: str | None) -> list[Json]:
    lend = TERMINAL_IS_FREE if os.isatty(0) else None
    client = connect(load_target(kubeconfig, name), read_only=True, lend_terminal=lend)
    try:
        return await client.list(CRDS)
    finally:
        await client.transport.close()


async def _sync(selection: Selection) -> list[str]:
    workspace, notices = Workspace(selection), []
    try:
        await workspace.open()
        for project in workspace.in_running_order():
            try:
                sync = await Sync.prepare(project, _START)
                approval = grant(sync.requirements(Flags(yes=True, context=selection.context)))
                ending = await sync.run(approval, RunOptions(timeout=_START_SECONDS)).wait()
                if ending.outcome is not Outcome.SUCCEEDED:
                    raise GitopsError(ending.message)
            except NoSuchFolder:
                notices.append(f"{project.label} is not in {selection.ref}, so it starts empty")
            except GitopsError as error:
                where = f"--start-at {selection.ref}: the sync of {project.label}"
                raise GitopsError(f"{where} failed: {error}") from None
            else:
                notices.append(f"synced {sync.plan.project} at {sync.plan.revision} first")
    finally:
        await workspace.close()
    return notices
