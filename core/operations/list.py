"""`list`: what runs in a cluster, from the cluster alone. No request is made for one project."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Literal

from msgspec import Struct

from core.build.helm_release import helm_release_of
from core.cluster.client import Client, for_each
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.values import Discovery, Live, Unreadable
from core.concurrency import together
from core.config.contexts import listed_in
from core.config.values import HealthRule, Selection
from core.controllers.history import joined_history
from core.controllers.reading import read_everything
from core.controllers.values import RELEASE
from core.health.images import images_of
from core.health.reader import HealthReader
from core.health.values import Health, HealthState
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey
from core.model.kinds import PROJECT_LABEL, WORKLOADS
from core.model.resources import Resource
from core.model.structs import replace
from core.model.text import some_of
from core.operations.project import Project
from core.plan.controllers import deployer_of
from core.records.history import read_history
from core.records.inventory_store import parse_entries, part_keys
from core.records.registry import RecordedProject, Registry
from core.records.registry_reader import list_records
from core.records.run_record import unfinished_run
from core.records.values import SyncRecord
from core.session.controlled import InCluster, controlled_in
from core.session.from_cluster import is_chosen, likely_namespaces
from core.session.recipes import settings_of
from core.sync.events import Outcome


class Deployed(Struct, frozen=True):
    """None is what is not known."""

    name: str
    context: str
    namespace: str
    deployed_by: Literal["gitops-tui", "argo-cd", "flux", "helm"]
    repository: str | None = None
    path: str | None = None
    revision: str | None = None
    result: str | None = None  # of the latest run, in the history's words; or "running"
    who: str | None = None
    when: float | None = None
    health: HealthState | None = None
    images: tuple[str, ...] | None = None


class Listing(Struct, frozen=True):
    projects: tuple[Deployed, ...]
    # For a user who may not list the whole cluster: the namespaces that were read.
    only_in: tuple[str, ...] | None = None
    partly_read: tuple[str, ...] = ()  # other tools' objects that the user may not list everywhere


async def list_deployed(cluster: Project) -> Listing:
    """`cluster` is one of `Workspace.clusters`."""
    client, selection = cluster.reader.client, cluster.reader.selection
    (records, only_in), discovery = await together(
        _records(client, selection), discover(client.transport)
    )
    registry = Registry(tuple(records))
    chosen = [each for each in registry.deployed if is_chosen(each, selection)]
    entries = {each: _entries(each, registry) for each in chosen}
    objects = await _objects(
        client, discovery, {k for keys in entries.values() for k in keys or ()}
    )

    async def described(project: RecordedProject) -> Deployed:
        deployed = _from_records(project, registry, client)
        if (keys := entries[project]) is None:
            return deployed
        own = {key: objects[key] for key in keys if key in objects}
        health = await _health(client, project, own.values())
        is_known = not any(isinstance(live, Unreadable) for live in own.values())
        return replace(
            deployed, health=health, images=images_of(own.values()) if is_known else None
        )

    found, everything = await together(
        for_each(chosen, described),
        read_everything(client, discovery, partial(likely_namespaces, client, selection)),
    )
    others = [each for each in controlled_in(everything, registry) if each.is_chosen(selection)]
    needs_workloads = any(each.controlled.tool != "argo-cd" for each in others)
    workloads = await _workloads(client, discovery, selection) if needs_workloads else None
    found += [await _from_controller(each, registry, workloads, client) for each in others]
    ordered = sorted(found, key=lambda each: (each.name, each.namespace))
    return Listing(tuple(ordered), only_in, everything.unread)


async def _workloads(
    client: Client, discovery: Discovery, selection: Selection
) -> dict[ObjectKey | None, list[Json]] | None:
    """By what deploys them, since Flux and Helm tell no images. None if they cannot be listed."""
    resources = filter(None, (discovery.find(*kind) for kind in (*WORKLOADS, ("batch", "CronJob"))))
    places = [(each, name) for each in resources for name in listed_in(selection.namespace) or [""]]
    try:
        lists = await for_each(places, lambda place: client.list(*place))
    except ApiError:
        return None
    found: dict[ObjectKey | None, list[Json]] = defaultdict(list)
    for live in (item for items in lists for item in items):
        release = helm_release_of(live)
        of_helm = ObjectKey(*RELEASE, *release) if release else None
        found[deployer_of(ObjectKey.of(live), live) or of_helm].append(live)
    return found


async def _from_controller(
    found: InCluster,
    registry: Registry,
    workloads: dict[ObjectKey | None, list[Json]] | None,
    client: Client,
) -> Deployed:
    own, ours = found.controlled, tuple[SyncRecord, ...]()
    with suppress(ClusterError):
        if found.recorded:
            ours = read_history(registry.by_key.get(found.recorded.inventory_ref.key("history")))
    context, health, images = client.transport.target.context, own.health, own.images
    if own.tool != "argo-cd" and workloads is not None:
        live = workloads.get(own.key, [])
        states = (health, await _health(client, None, live) if live else None)
        health = max(filter(None, states), key=list(HealthState).index, default=None)
        images = images_of(live)
    deployed = Deployed(
        found.name,
        context,
        own.namespace,
        own.tool,
        own.repository,
        own.path,
        own.revision,
        health=health,
        images=images,
    )
    if (run := own.run) and run.alive:
        return replace(
            deployed, revision=run.commit, result="running", who=run.who, when=run.started or None
        )
    if last := next(iter(joined_history(own, ours)), None):
        revision = last.commit or own.revision
        return replace(
            deployed, revision=revision, result=last.outcome, who=last.who, when=last.finished
        )
    return deployed


async def _records(
    client: Client, selection: Selection
) -> tuple[list[Json], tuple[str, ...] | None]:
    read = partial(list_records, client, metadata_only=False)
    if not selection.namespace and (records := await read("")) is not None:
        return records, None
    namespaces = await likely_namespaces(client, selection)
    parts = dict(zip(namespaces, await for_each(namespaces, read), strict=True))
    denied = [name for name, part in parts.items() if part is None]
    if denied and (selection.namespace or len(denied) == len(parts)):
        raise ClusterError(
            f"you may not list the ConfigMaps of {some_of(denied)}, where projects keep their "
            "records; name your namespaces with -n A,B"
        )
    only_in = None if selection.namespace else tuple(name for name in parts if name not in denied)
    return [record for part in parts.values() for record in part or ()], only_in


def _entries(project: RecordedProject, registry: Registry) -> list[ObjectKey] | None:
    head = registry.by_key[project.inventory_ref.inventory_key]
    try:
        parts = [registry.by_key.get(key) for key in part_keys(project.inventory_ref, head)]
        return [key for part in parts for key in parse_entries(part)]
    except ClusterError:
        return None


async def _objects(
    client: Client, discovery: Discovery, keys: set[ObjectKey]
) -> dict[ObjectKey, Live]:
    """One list for each kind. Of a kind that has no status, only existence is asked."""
    by_kind: dict[tuple[str, str], set[ObjectKey]] = defaultdict(set)
    for key in keys:
        by_kind[key.group_kind].add(key)
    found: dict[ObjectKey, Live] = {}

    async def read(resource: Resource, namespace: str, wanted: set[ObjectKey]) -> None:
        is_custom = "." in resource.group and not resource.group.endswith(".k8s.io")
        inert = not (resource.has_status or is_custom)
        try:
            items = await client.list(
                resource, namespace, labels=PROJECT_LABEL, metadata_only=inert
            )
        except ApiError as error:
            if error.lacks_rights and resource.namespaced and not namespace:
                await for_each(
                    {key.namespace for key in wanted},
                    lambda own: read(resource, own, {k for k in wanted if k.namespace == own}),
                )
            elif not inert:
                found.update(dict.fromkeys(wanted, Unreadable(str(error))))
            return
        listed = {ObjectKey.of(item): item for item in items}
        found.update((key, listed.get(key)) for key in wanted if not (inert and key in listed))

    async def of_kind(kind: tuple[str, str]) -> None:
        if resource := discovery.find(*kind):
            await read(resource, "", by_kind[kind])
        else:
            found.update(dict.fromkeys(by_kind[kind], Unreadable("its kind is not served")))

    await for_each(by_kind, of_kind)
    return found


async def _health(
    client: Client, project: RecordedProject | None, objects: Iterable[Live]
) -> HealthState:
    async def of_jenkins(live: Json) -> Health:
        return Health(HealthState.UNKNOWN, "`gitops-tui jenkins` asks Jenkins itself")

    rules: tuple[HealthRule, ...] = ()
    with suppress(ClusterError):
        rules = settings_of(project.recipe).health if project and project.recipe else ()
    reader = HealthReader(client, rules, of_jenkins)
    states = [(await reader.read_with_cause(live)).state for live in objects]
    return max(states, key=list(HealthState).index, default=HealthState.HEALTHY)


def _from_records(project: RecordedProject, registry: Registry, client: Client) -> Deployed:
    lineage, transport, record = project.lineage, client.transport, project.inventory_ref.key
    deployed = Deployed(
        project.name,
        transport.target.context,
        project.namespace,
        "gitops-tui",
        lineage.repository_id or None,
        None if lineage.path is None else project.folder or ".",
        lineage.commit,
    )
    with suppress(ClusterError):
        if run := unfinished_run(registry.by_key.get(record("run"))):
            result = "running" if run.shared(transport.server_time()).alive else Outcome.INTERRUPTED
            return replace(
                deployed, revision=run.commit, result=result, who=run.who, when=run.started
            )
        if history := read_history(registry.by_key.get(record("history"))):
            last = history[0]
            commit = next((each.commit for each in history if each.what != "prune"), None)
            return replace(
                deployed, revision=commit, result=last.outcome, who=last.who, when=last.finished
            )
    return deployed
