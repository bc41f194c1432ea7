"""What happens around a project's objects: their pods, and Kubernetes Events."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NamedTuple

from core.cluster.mirror import Mirror
from core.cluster.pod_secrets import Place, has_last_words, redactor_with, secrets_of
from core.health.rules import health_of
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import owner_of, uid_of
from core.model.resources import EVENTS, JOBS, PODS, REPLICA_SETS, Resource
from core.model.structs import replace
from core.model.times import created_at, event_time, parse_time
from core.observe.observer import Observer
from core.observe.values import Right
from core.secrets.outside_text import shown
from core.secrets.redactor import Redactor
from core.session.connections import Connections
from core.session.values import ClusterEvent, Container, Dependant, Exit

_MOST_WATCHED_SINGLY = 12
_SHOWN_EVENTS = 500
_GAP_SECONDS = 0.2


class _Child(NamedTuple):
    parent: str | None  # a UID; None for a hook or a Pod of the project's own
    parent_kind: str
    dependant: Dependant
    secrets: frozenset[Place]  # those that its status may quote
    inventory_id: str | None

    @property
    def key(self) -> ObjectKey:
        return self.dependant.key


def _containers(pod: Json) -> Iterator[Container]:
    ports = {
        each["name"]: tuple(
            port["containerPort"] for port in each.get("ports") or () if port["protocol"] == "TCP"
        )
        for each in dig(pod, "spec", "containers") or ()
    }
    for init, field in ((True, "initContainerStatuses"), (False, "containerStatuses")):
        for each in dig(pod, "status", field) or ():
            waiting = dig(each, "state", "waiting")
            end = dig(each, "state", "terminated") or dig(each, "lastState", "terminated")
            last_exit = end and Exit(
                end.get("exitCode", 0),
                end.get("reason", ""),
                parse_time(end.get("finishedAt")),
                end.get("message", ""),
            )
            yield Container(
                each["name"],
                ready=bool(each.get("ready")),
                restarts=each.get("restartCount", 0),
                running=dig(each, "state", "running") is not None,
                waiting="" if waiting is None else waiting.get("reason", "ContainerCreating"),
                message=dig(waiting, "message") or "",
                last_exit=last_exit or None,
                init=init,
                ports=ports.get(each["name"], ()),
            )


def _child(body: Json) -> _Child | None:
    key, owners = ObjectKey.of(body), body["metadata"].get("ownerReferences")
    if key.kind == "ReplicaSet" and not dig(body, "status", "replicas"):
        return None
    if not (owners or owner_of(body)):
        return None
    dependant = Dependant(
        key,
        health_of(body),
        created=created_at(body),
        containers=tuple(_containers(body)),
    )
    parent = owners[0] if owners else {}
    secrets = secrets_of(body) if has_last_words(body) else frozenset()
    return _Child(parent.get("uid"), parent.get("kind", ""), dependant, secrets, owner_of(body))


def _event(body: Json) -> ClusterEvent | None:
    about = body.get("involvedObject") or {}
    return ClusterEvent(
        ObjectKey.of(about | {"metadata": about}),
        body.get("type") == "Warning",
        str(body.get("reason") or ""),
        str(body.get("message") or ""),
        dig(body, "series", "count") or body.get("count") or 1,
        event_time(body),
    )


class PodsAndEvents:
    def __init__(
        self, observer: Observer, connections: Connections, publish: Callable[..., None]
    ) -> None:
        self.dependants: dict[ObjectKey, tuple[Dependant, ...]] = {}
        self._unmasked: dict[ObjectKey, tuple[Dependant, ...]] = {}
        self._observer = observer
        self._connections = connections
        self._publish = publish
        self._changed = asyncio.Event()
        self._namespaces = {k.namespace for k in observer.live.objects} - {""} | {
            observer.inventory_ref.namespace
        }
        self._children: list[Mirror[_Child]] = []
        self._events: list[Mirror[ClusterEvent]] = []
        self._related: set[ObjectKey] = set()
        self._quoting: dict[str, frozenset[Place]] = {}
        self._with_secrets = observer.client.transport.redactor

    def objects_changed(self) -> None:
        self._changed.set()

    async def follow(self) -> None:
        with ExitStack() as joined:
            for resource in (PODS, REPLICA_SETS, JOBS):
                self._children += await self._mirrors(resource, _child, joined)
            self._events += await self._mirrors(EVENTS, _event, joined)
            self._changed.set()
            await self._report()

    async def _mirrors(
        self, resource: Resource, slim: Callable[[Json], Any], joined: ExitStack
    ) -> list[Mirror[Any]]:
        """Projects share them. With many namespaces, one for the whole cluster serves all."""
        client, places = self._observer.client, self._namespaces
        is_wide = max(len(places), self._connections.projects_in(client)) > _MOST_WATCHED_SINGLY
        with suppress(ClusterError):
            if is_wide and not await self._observer.denies(Right("watch", resource, "", "")):
                places = {""}
        mirrors = []
        for place in places:
            make = partial(Mirror, client, resource, place, slim)
            mirror = joined.enter_context(
                self._connections.mirrors.joined((client, resource, place), make)
            )
            mirror.listeners[self._changed.set] = self._namespaces
            joined.callback(mirror.listeners.pop, self._changed.set)
            mirrors.append(mirror)
        return mirrors

    async def _report(self) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            began = asyncio.get_running_loop().time()
            if (tree := self._tree()) != self._unmasked:
                try:
                    self.dependants = shown(tree, await self._redactor())
                    self._unmasked = tree
                except ClusterError:
                    self._changed.set()  # it is not shown until it can be masked
            events = shown(self._folded_events(), self._observer.client.transport.redactor)
            self._publish(
                dependants=self.dependants,
                pods_unreadable=next((m.unreadable for m in self._children if m.unreadable), None),
                events=events,
                events_unreadable=next((m.unreadable for m in self._events if m.unreadable), None),
            )
            await asyncio.sleep(max(_GAP_SECONDS, 10 * (asyncio.get_running_loop().time() - began)))

    async def _redactor(self) -> Redactor:
        """Secrets are read again only when another pod's status comes to quote a container."""
        quoting = {
            uid: each.secrets
            for uid, each in self._own_children()
            if each.secrets and each.key in self._related
        }
        if quoting != self._quoting:
            secrets = frozenset[Place]().union(*quoting.values())
            self._with_secrets = await redactor_with(self._observer.client, secrets)
            self._quoting = quoting
        return self._with_secrets

    def _own_children(self) -> Iterator[tuple[str, _Child]]:
        own = self._observer.inventory_ref.id
        found = (item for mirror in self._children for item in mirror.items_in(self._namespaces))
        return ((uid, child) for uid, child in found if child.parent or child.inventory_id == own)

    def _tree(self) -> dict[ObjectKey, tuple[Dependant, ...]]:
        below: dict[str | None, list[tuple[str, _Child]]] = defaultdict(list)
        for uid, child in self._own_children():
            below[child.parent].append((uid, child))

        def branch(found: list[tuple[str, _Child]]) -> tuple[Dependant, ...]:
            self._related.update(child.key for _, child in found)
            return tuple(
                replace(child.dependant, children=branch(below.pop(uid, [])))
                for uid, child in sorted(found, key=lambda pair: pair[1].key)
            )

        live, tree = self._observer.live, {}
        kinds = {child.parent_kind for children in below.values() for _, child in children}
        for key in [key for key in live.objects if key.kind in kinds] if below else ():
            if (root := uid_of(live.found(key))) and root in below:
                tree[key] = branch(below.pop(root))
        for uid, child in below.get(None, ()):
            if child.key.kind == "Pod" and child.key in live.objects:  # it stands for itself
                tree[child.key] = branch([(uid, child)])
        for key, desired in self._observer.desired.objects.items() if None in below else ():
            if desired.is_hook and desired.is_generated:
                runs = [(u, c) for u, c in below[None] if c.key.name.startswith(key.name[:30])]
                tree[key] = branch([(u, c) for u, c in runs if c.key[:3] == key[:3]])
        return tree

    def _folded_events(self) -> tuple[ClusterEvent, ...]:
        observer = self._observer
        folded: dict[tuple[ObjectKey, str, str], ClusterEvent] = {}
        present = {child.key for _, child in self._own_children()}
        for _, event in (item for each in self._events for item in each.items_in(self._namespaces)):
            present.add(key := event.key)
            if (
                key in observer.live.objects
                or key in self._related
                or key == observer.inventory_ref.inventory_key
            ):
                if twin := folded.get(slot := (key, event.reason, event.message)):
                    latest = max(event.last_seen, twin.last_seen)
                    event = replace(event, count=event.count + twin.count, last_seen=latest)
                folded[slot] = event
        self._related &= present  # a pod that is gone is remembered while it has events
        return tuple(sorted(folded.values(), key=lambda e: e.last_seen)[::-1][:_SHOWN_EVENTS])
