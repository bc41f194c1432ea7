"""What else is in the cluster, as far as the guards have asked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from core.model.discovery import Discovery
from core.model.keys import Json, ObjectKey
from core.model.resources import Resource

_USER_KINDS = (
    ("", "Pod"),
    ("", "ReplicationController"),
    ("", "ServiceAccount"),
    ("apps", "Deployment"),
    ("apps", "ReplicaSet"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
    ("networking.k8s.io", "Ingress"),
)


class Listing(NamedTuple):
    """One kind in one namespace, or in all of them."""

    resource: Resource
    namespace: str
    whole: bool = False  # with what each object needs, and without those that no longer run


@dataclass(frozen=True)
class Neighbour:
    """The little that the guards need of a live object."""

    key: ObjectKey
    uid: str
    owner_uids: tuple[str, ...] = ()
    project: str | None = None
    hook: bool = False
    needs: frozenset[ObjectKey] = frozenset()


@dataclass(frozen=True)
class Unlistable:
    reason: str


Listed = Mapping[Listing, tuple[Neighbour, ...] | Unlistable]


class CannotTell(Exception):
    """Something could not be read, so a guard must assume the worst."""


class NotListed(Exception):
    """A guard cannot answer until these are read."""

    def __init__(self, listings: Iterable[Listing]) -> None:
        self.listings = frozenset(listings)


@dataclass(frozen=True, eq=False)
class Neighbours:
    discovery: Discovery
    listed: Listed

    def users(self, namespace: str) -> list[Neighbour]:
        """What is running or could run there, with what it needs."""
        kinds = (self.discovery.find(*kind) for kind in _USER_KINDS)
        return self._all([Listing(kind, namespace, whole=True) for kind in kinds if kind])

    def contents(self, namespace: str) -> list[Neighbour]:
        if unreadable := sorted(self.discovery.unreadable_groups):
            raise CannotTell(f"API group {unreadable[0]} does not answer")
        kinds = [
            resource
            for resource in self.discovery.preferred()
            if resource.namespaced and {"list", "delete"} <= resource.verbs
            if resource.kind != "Event"
        ]
        return self._all([Listing(kind, namespace) for kind in kinds])

    def instances(self, crd: Json) -> list[Neighbour]:
        resource = self.discovery.find(crd["spec"]["group"], crd["spec"]["names"]["kind"])
        if resource is None:
            raise CannotTell("the server does not serve its kind")
        return self._all([Listing(resource, "")])

    def _all(self, listings: list[Listing]) -> list[Neighbour]:
        if missing := [each for each in listings if each not in self.listed]:
            raise NotListed(missing)
        found: list[Neighbour] = []
        for listing in listings:
            if isinstance(answer := self.listed[listing], Unlistable):
                raise CannotTell(answer.reason)
            found += answer
        return found
