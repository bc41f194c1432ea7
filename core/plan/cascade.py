"""What goes with a delete: all that the garbage collector and other controllers then remove."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from core.model.keys import ObjectKey
from core.model.kinds import CLAIM, NAMESPACE, POD, SERVICE, VOLUME, is_terminating
from core.model.structs import replace
from core.plan.guards.context import GuardContext
from core.plan.neighbours import Listing, Neighbour, Unlistable
from core.plan.unseen_takes import Doubt, Remedy, weigh_doubts
from core.plan.values import Phase, Taken, Task

_ENDPOINTS = ("", "Endpoints")
_IN_EVERY_NAMESPACE = {("", "ServiceAccount", "default"), ("", "ConfigMap", "kube-root-ca.crt")}
_DERIVED = {
    *(POD, VOLUME, _ENDPOINTS, ("discovery.k8s.io", "EndpointSlice")),
    *(("apps", "ReplicaSet"), ("apps", "ControllerRevision")),
}
# Whatever these own is made and removed in the course of things.
_DERIVING = {POD, ("batch", "CronJob")}


class Cascade(Struct, frozen=True):
    going: frozenset[str]  # the UIDs of all that a sync deletes, directly or not, if it succeeds
    going_with: Mapping[ObjectKey, frozenset[str]]  # the same, or more for a SyncFail hook
    takes: Mapping[ObjectKey, tuple[Taken, ...]]
    neighbours: Mapping[str, Neighbour]  # by UID
    unseen: Mapping[ObjectKey, tuple[Doubt, Remedy]]  # where a delete's list may be incomplete


def _roots(deletes: Collection[Task]) -> dict[str, Task]:
    return {task.uid: task for task in deletes if task.uid}


class Owners:
    """Who depends on whom around some deletes. Raises NotListed until that has been read."""

    def __init__(self, deletes: Collection[Task], context: GuardContext) -> None:
        self._context = context
        self._by_uid: dict[str, Neighbour] = {}
        self._below: dict[str, list[Neighbour]] = defaultdict(list)
        self._doubts: dict[str, list[Doubt]] = {}  # by namespace
        scopes = {task.key.namespace for task in deletes}
        scopes |= {task.key.name for task in deletes if task.key.group_kind == NAMESPACE}
        listings = {scope: context.neighbours.listings(scope) for scope in scopes}
        context.neighbours.require(each for found in listings.values() for each in found)
        for scope, found in listings.items():
            self._read(scope, found)
        # What the user may not list is still known, if it is the project's own.
        for key in context.live.objects if deletes else ():
            if (live := context.live.found(key)) and not is_terminating(live):
                self._by_uid.setdefault(live["metadata"]["uid"], Neighbour.of(live))
        self._link()
        may_go = self._going(_roots(deletes), ()) & self._by_uid.keys()
        if any(self._by_uid[uid].key.group_kind == CLAIM for uid in may_go):
            self._add_volumes()

    def cascade(self, deletes: Collection[Task], gone: Collection[str] = ()) -> Cascade:
        """`gone` are UIDs that were deleted earlier."""
        roots = _roots(deletes)
        # A SyncFail hook's object outlives a sync that succeeds, unless another delete takes it.
        sure = {uid: task for uid, task in roots.items() if task.phase is not Phase.SYNC_FAIL}
        going = self._going(sure, gone)
        after_failure = going if len(sure) == len(roots) else self._going(roots, gone)
        going_with, takes, unseen, spared = {}, {}, {}, {*sure, *gone}
        for uid, task in roots.items():
            going_with[task.key] = along = going if uid in sure else after_failure
            found = self._taken(uid, task.key, along, spared, {uid}) if uid in self._below else ()
            takes[task.key] = tuple(sorted(found, key=lambda each: each.key))
            if (doubts := self._doubts.get(task.key.namespace)) and not task.orphans:
                live = self._context.live.found(task.key)
                unseen[task.key] = weigh_doubts(task, live, takes[task.key], doubts)
        return Cascade(going, going_with, takes, self._by_uid, unseen)

    def _going(self, roots: Mapping[str, Task], gone: Collection[str]) -> frozenset[str]:
        orphaning = {uid for uid, task in roots.items() if task.orphans}
        going = {*roots, *gone}
        waiting = list(going)
        while waiting:
            for each in self._below.get(waiting.pop(), ()):
                ownerless = each.owner_uids and all(
                    uid in going and uid not in orphaning for uid in each.owner_uids
                )
                if each.uid not in going and (ownerless or each.tied_to in going):
                    going.add(each.uid)
                    waiting.append(each.uid)
        return frozenset(going)

    def _taken(
        self, uid: str, key: ObjectKey, going: frozenset[str], spared: set[str], met: set[str]
    ) -> Iterator[Taken]:
        for each in self._below.get(uid, ()):
            if each.uid in going and each.uid not in spared and each.uid not in met:
                met.add(each.uid)
                derived = each.key.group_kind in _DERIVED or key.group_kind in _DERIVING
                yield Taken(each.key, each.uid, derived or self._is_furniture(each))
                yield from self._taken(each.uid, each.key, going, spared, met)

    def _read(self, scope: str, listings: list[Listing]) -> None:
        neighbours = self._context.neighbours
        doubts = [
            Doubt(f"API group {group} does not answer", lasting=True)
            for group in sorted(neighbours.discovery.unreadable_groups)
            if not group.endswith("metrics.k8s.io")  # these store nothing
        ]
        for listing in listings:
            if isinstance(found := neighbours.listed[listing], Unlistable):
                kind = (listing.resource.group, listing.resource.kind)
                doubts.append(Doubt(found.reason, found.lasting, kind))
            else:
                self._by_uid.update((each.uid, each) for each in found)
        self._doubts[scope] = doubts

    def _link(self) -> None:
        uids = {each.key: uid for uid, each in self._by_uid.items()}
        for each in list(self._by_uid.values()):
            key = each.key
            if key.group_kind == _ENDPOINTS:  # they name no owner
                each = replace(each, tied_to=uids.get(key._replace(kind=SERVICE[1])))
            elif self._is_furniture(each):
                each = replace(each, tied_to=uids.get(ObjectKey(*NAMESPACE, "", key.namespace)))
            for uid in filter(None, {*each.owner_uids, each.tied_to}):
                self._below[uid].append(each)

    def _is_furniture(self, each: Neighbour) -> bool:
        """What is in a Namespace, and no reason to keep it."""
        key = each.key
        our_hook = each.hook and each.project == self._context.desired.inventory_ref.id
        return (*key.group_kind, key.name) in _IN_EVERY_NAMESPACE or (
            our_hook and key.kind in ("Job", "Pod")
        )

    def _add_volumes(self) -> None:
        neighbours = self._context.neighbours
        volumes = [each for each in neighbours.listings("") if each.whole]
        neighbours.require(volumes)
        for listing in volumes:
            found = neighbours.listed[listing]
            for each in () if isinstance(found, Unlistable) else found:
                self._by_uid[each.uid] = each
                if each.tied_to:
                    self._below[each.tied_to].append(each)
