"""What happens around a project's objects: their pods, and Kubernetes Events."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from core.cluster.mirror import Mirror
from core.cluster.pod_secrets import Place, has_last_words, redactor_with, secrets_of
from core.concurrency import together
from core.health.rules import health_of
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import owner_of, uid_of
from core.model.resources import EVENTS, JOBS, PODS, REPLICA_SETS
from core.model.structs import replace
from core.model.times import parse_time
from core.observe.observer import Observer
from core.secrets.outside_text import shown
from core.secrets.redactor import Redactor
from core.session.values import ClusterEvent, Container, Dependant, Exit

_MOST_NAMESPACES_WATCHED_SINGLY = 12
_SHOWN_EVENTS = 500
_GAP_SECONDS = 0.2


class _Child(NamedTuple):
    parent: str | None  # a UID; None for a hook or a Pod of the project's own
    parent_kind: str
    dependant: Dependant
    secrets: frozenset[Place]  # those that its status may quote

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


class PodsAndEvents:
    def __init__(self, observer: Observer, publish: Callable[..., None]) -> None:
        self.dependants: dict[ObjectKey, tuple[Dependant, ...]] = {}
        self._unmasked: dict[ObjectKey, tuple[Dependant, ...]] = {}
        self._observer = observer
        self._publish = publish
        self._changed = asyncio.Event()
        self._namespaces = {k.namespace for k in observer.live.objects} - {""} | {
            observer.inventory_ref.namespace
        }
        places = (
            self._namespaces if len(self._namespaces) <= _MOST_NAMESPACES_WATCHED_SINGLY else {""}
        )
        client, wake = observer.client, self._changed.set
        self._children = [
            Mirror(client, resource, place, self._child, wake)
            for place in places
            for resource in (PODS, REPLICA_SETS, JOBS)
        ]
        self._events = [Mirror(client, EVENTS, place, self._event, wake) for place in places]
        self._related: set[ObjectKey] = set()
        self._quoting: dict[str, frozenset[Place]] = {}
        self._with_secrets = client.transport.redactor

    def objects_changed(self) -> None:
        self._changed.set()

    async def follow(self) -> None:
        await together(
            self._report(),
            *(m.follow() for m in self._children),
            *(m.follow() for m in self._events),
        )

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
        children = (item for mirror in self._children for item in mirror.items.items())
        quoting = {
            uid: each.secrets
            for uid, each in children
            if each.secrets and each.key in self._related
        }
        if quoting != self._quoting:
            secrets = frozenset[Place]().union(*quoting.values())
            self._with_secrets = await redactor_with(self._observer.client, secrets)
            self._quoting = quoting
        return self._with_secrets

    def _child(self, body: Json) -> _Child | None:
        key, owners = ObjectKey.of(body), body["metadata"].get("ownerReferences")
        if key.namespace not in self._namespaces:
            return None
        if key.kind == "ReplicaSet" and not dig(body, "status", "replicas"):
            return None
        ours = owner_of(body) == self._observer.inventory_ref.id
        if not (owners or ours):
            return None
        dependant = Dependant(
            key,
            health_of(body),
            created=parse_time(body["metadata"].get("creationTimestamp")) or 0.0,
            containers=tuple(_containers(body)),
        )
        parent = owners[0] if owners else {}
        secrets = secrets_of(body) if has_last_words(body) else frozenset()
        return _Child(parent.get("uid"), parent.get("kind", ""), dependant, secrets)

    def _event(self, body: Json) -> ClusterEvent | None:
        if body["metadata"]["namespace"] not in self._namespaces:
            return None
        about = body.get("involvedObject") or {}
        moments = [dig(body, "series", "lastObservedTime"), body.get("lastTimestamp")]
        moments += [body.get("eventTime"), body["metadata"]["creationTimestamp"]]
        return ClusterEvent(
            ObjectKey.of(about | {"metadata": about}),
            body.get("type") == "Warning",
            str(body.get("reason") or ""),
            str(body.get("message") or ""),
            dig(body, "series", "count") or body.get("count") or 1,
            next(filter(None, map(parse_time, moments)), 0.0),
        )

    def _tree(self) -> dict[ObjectKey, tuple[Dependant, ...]]:
        below: dict[str | None, list[tuple[str, _Child]]] = defaultdict(list)
        for mirror in self._children:
            for uid, child in mirror.items.items():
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
        present = {child.key for mirror in self._children for child in mirror.items.values()}
        for event in (event for mirror in self._events for event in mirror.items.values()):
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
