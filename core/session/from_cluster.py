"""`--from-cluster`: the projects that a cluster has records of, each read by its recipe."""

from __future__ import annotations

import asyncio
import math
import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from core.cluster.client import Client, for_each
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.kubeconfig import load_target
from core.concurrency import stop, together
from core.config.contexts import is_among, is_pattern, listed_in
from core.config.values import Config, ProjectConfig, Selection
from core.controllers.reading import read_everything
from core.model.errors import (
    ClusterError,
    GitopsError,
    InputError,
    NoSuchProject,
    Problem,
    SourceError,
    as_failure,
)
from core.model.keys import ObjectKey
from core.model.resources import NAMESPACES
from core.model.structs import replace
from core.records.inventory_ref import InventoryRef
from core.records.recipe import read_recipe
from core.records.registry import RecordedProject, Registry
from core.session.configs import kube_contexts_of
from core.session.connections import Connections
from core.session.controlled import InCluster, controlled_in, reader_of, reader_without_build
from core.session.reader import Reader
from core.session.recipes import resolve, selection_for, settings_of

_LOOK_AGAIN_SECONDS = 10.0
_DECLARATION_SECONDS = 30.0  # its AppProject and its repository's rules may change too

_Place = tuple[str, InventoryRef | ObjectKey]  # a context, and a project in it


def contexts_named(selection: Selection) -> list[str | None]:
    """--context may list several, and patterns. None is the current one."""
    names = listed_in(selection.context)
    known = sorted(kube_contexts_of(selection)) if any(map(is_pattern, names)) else []
    if selection.context in known:
        return [selection.context]
    found: list[str | None] = []
    for name in names:
        matching = (
            [each for each in known if is_among(each, [name])] if is_pattern(name) else [name]
        )
        if not matching:
            raise InputError([Problem(f'--context: "{name}" matches no context of the kubeconfig')])
        found += matching
    return list(dict.fromkeys(found)) or [None]


async def likely_namespaces(client: Client, selection: Selection) -> list[str]:
    """Where a user who may not list the whole cluster's records may have some."""
    if selection.namespace:
        return list(listed_in(selection.namespace))
    with suppress(ApiError):
        listed = await client.list(NAMESPACES, metadata_only=True)
        return [each["metadata"]["name"] for each in listed]
    target = client.transport.target
    named = {target.namespace or "default"}
    for context, (_, server) in kube_contexts_of(selection).items():
        with suppress(ClusterError):
            if server.rstrip("/") == target.server.rstrip("/"):
                named.add(load_target(selection.kubeconfig, context).namespace or "default")
    return sorted(named)


def is_chosen(recorded: RecordedProject, selection: Selection) -> bool:
    """By -n and --project."""
    names = {*selection.other_projects, selection.project or selection.name} - {None}
    lineage, label = recorded.lineage, f"{recorded.name}/{recorded.namespace}"
    own = {recorded.name, label, recorded.identity, lineage.continue_as}
    in_namespace = not selection.namespace or recorded.namespace in listed_in(selection.namespace)
    return in_namespace and (not names or not names.isdisjoint(own))


async def recorded_in(
    connections: Connections, client: Client, selection: Selection
) -> tuple[RecordedProject, ...]:
    """Those that we deploy."""
    return (await _registry_of(connections, client, selection)).deployed


async def deployed_by_others(
    connections: Connections, client: Client, selection: Selection
) -> list[InCluster]:
    registry, discovery = await together(
        _registry_of(connections, client, selection), discover(client.transport)
    )
    namespaces = partial(likely_namespaces, client, selection)
    return controlled_in(await read_everything(client, discovery, namespaces), registry)


async def _registry_of(connections: Connections, client: Client, selection: Selection) -> Registry:
    registries = connections.registry(client)
    if not (registry := await registries.read(())).is_whole:
        registry = await registries.read(await likely_namespaces(client, selection))
    return registry


def reader_without_git(
    recorded: RecordedProject,
    selection: Selection,
    config: Config,
    context: str,
    connections: Connections,
    problem: GitopsError | None = None,
) -> Reader:
    """It serves all that the records and the objects can tell, and builds nothing."""
    project = ProjectConfig()
    with suppress(ClusterError):
        project = settings_of(recorded.recipe) if recorded.recipe else project
    project = replace(
        project, id=None, name=recorded.name, context=context, default_namespace=recorded.namespace
    )
    problem = problem or SourceError("the project was chosen by its records, and is not built")
    return Reader(selection, config, project, connections, recorded=recorded, problem=problem)


class ClusterProjects:
    def __init__(self, selection: Selection, connections: Connections) -> None:
        self._selection, self._connections = selection, connections
        self._found: list[tuple[str, RecordedProject]] = []
        self._controlled: list[tuple[str, InCluster]] = []
        self._declared: dict[_Place, tuple[object, float]] = {}  # as it was last read, and when
        self._looked = -math.inf
        self._resolving: dict[_Place, asyncio.Task[Reader]] = {}
        self._readers: dict[_Place, Reader] = {}
        self.unreachable: dict[str, GitopsError] = {}  # by context
        self.none_found: GitopsError | None = None  # by the last look, and so until the next

    async def readers(self, patience: float | None) -> list[Reader]:
        """One whose repository has not answered within `patience` is read from its records."""
        if time.monotonic() > self._looked + _LOOK_AGAIN_SECONDS:
            await self._look()
            for context, recorded in self._found if patience != 0 else ():
                if (key := (context, recorded.inventory_ref)) not in self._resolving:
                    reading = self._connections.in_thread(
                        partial(self._by_recipe, recorded, context)
                    )
                    self._resolving[key] = asyncio.create_task(reading)
            self._read_declarations()
        if self._resolving:
            await asyncio.wait(self._resolving.values(), timeout=patience or None)
        for place in [place for place, task in self._resolving.items() if task.done()]:
            self._readers[place] = self._resolving.pop(place).result()
        unread = SourceError("its repository is being read")
        ours = [
            self._readers.get((context, recorded.inventory_ref))
            or self._without_git(recorded, context, unread)
            for context, recorded in self._found
        ]
        return ours + [
            self._readers.get((context, each.controlled.key))
            or reader_without_build(each, self._selection, context, self._connections, unread)
            for context, each in self._controlled
        ]

    def _read_declarations(self) -> None:
        """Even for a command that builds nothing: they say where the project's records are."""
        for context, each in self._controlled:
            place, now = (context, each.controlled.key), time.monotonic()
            declared = (each.controlled.body.get("spec"), each.git, each.name)
            last, then = self._declared.get(place, (None, 0.0))
            if place not in self._resolving and (
                last != declared or now > then + _DECLARATION_SECONDS
            ):
                read = partial(reader_of, each, self._selection, context, self._connections)
                self._resolving[place] = asyncio.create_task(self._connections.in_thread(read))
                self._declared[place] = declared, now

    async def close(self) -> None:
        await stop(self._resolving.values())

    async def _look(self) -> None:
        selection, contexts = self._selection, contexts_named(self._selection)
        unreachable: dict[str, GitopsError] = {}
        controlled: list[tuple[str, InCluster]] = []

        async def of_context(name: str | None) -> list[tuple[str, RecordedProject]]:
            try:
                client = self._connections.get(name)
                found, others = await together(
                    recorded_in(self._connections, client, selection),
                    deployed_by_others(self._connections, client, selection),
                )
            except ClusterError as error:
                if len(contexts) == 1:
                    raise
                unreachable[name or ""] = error
                controlled.extend(pair for pair in self._controlled if pair[0] == name)
                return [pair for pair in self._found if pair[0] == name]
            context = client.transport.target.context
            controlled.extend((context, each) for each in others if each.is_chosen(selection))
            chosen = (each for each in found if is_chosen(each, selection))
            return [(context, each) for each in chosen]

        found = [pair for pairs in await for_each(contexts, of_context) for pair in pairs]
        self._found, self._looked, self.unreachable = found, time.monotonic(), unreachable
        self._controlled = sorted(controlled, key=lambda pair: (pair[0], pair[1].name))
        self.none_found = None if unreachable else self._not_on_record()
        if self.none_found:
            raise self.none_found

    def _not_on_record(self) -> GitopsError | None:
        selection, found, controlled = self._selection, self._found, self._controlled
        for name in filter(None, (selection.project, *selection.other_projects)):
            alone = replace(selection, project=name, other_projects=())
            is_theirs = any(each.is_chosen(alone) for _, each in controlled)
            if not (is_theirs or any(is_chosen(each, alone) for _, each in found)):
                fault = f'no project "{name}" is on record; `gitops-tui list` shows those that are'
                return NoSuchProject([Problem(fault)])
        if not (found or controlled):
            return GitopsError("no project is on record in what you may read of the cluster")
        return None

    def _by_recipe(self, recorded: RecordedProject, context: str) -> Reader:
        given = self._selection
        try:
            if (recipe := read_recipe(recorded.lineage.recipe)) is None:
                raise SourceError(
                    "an earlier release synced it and recorded no recipe; sync it from a clone"
                )
            if inline := set(recipe.hashes) - {*recipe.flags_to_repeat, "command"}:
                raise SourceError(
                    f"its {min(inline)} are in {recipe.config}, which Git does not hold"
                )
            selection = replace(
                selection_for(recipe, given, is_same_source=False),
                ref=given.ref or recipe.ref,
                source_ref=recipe.branch,
                values_files=given.values_files,
                set_values=given.set_values,
            )
            return Reader(
                *resolve(recipe, selection, context, self._connections.read),
                self._connections,
                recorded=recorded,
            )
        except Exception as error:
            return self._without_git(recorded, context, as_failure(error))

    def _without_git(self, recorded: RecordedProject, context: str, problem: GitopsError) -> Reader:
        # No folder of this machine has a say in it.
        selection = replace(self._selection, source=os.devnull, config=None, is_recorded=True)
        config = Config((), home=Path(os.devnull))
        return reader_without_git(recorded, selection, config, context, self._connections, problem)
