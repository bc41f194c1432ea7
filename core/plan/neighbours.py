"""What else is in the cluster, as far as the guards have asked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct, field

from core.cluster.values import Discovery
from core.model.keys import Json, ObjectKey, annotations_of, dig, labels_of
from core.model.kinds import RUN_ANNOTATION, VOLUME, is_custom, owner_of
from core.model.resources import Resource
from core.model.structs import hash_without_maps

_LONGEST_DIRECTIVE = 300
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


class Neighbour(Struct, frozen=True):
    """The little that the guards need of a live object."""

    key: ObjectKey
    uid: str
    owner_uids: tuple[str, ...] = ()
    project: str | None = None
    hook: bool = False
    needs: frozenset[ObjectKey] = frozenset()
    tied_to: str | None = None  # a UID with which it goes, though that is not its owner
    # Its short annotations, and its labels: what the guards read of an object.
    annotations: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    created: str = ""  # RFC 3339

    __hash__ = hash_without_maps

    @classmethod
    def of(cls, live: Json, needs: Iterable[ObjectKey] = ()) -> Neighbour:
        metadata, annotations = live["metadata"], annotations_of(live)
        tied_to = annotations.get("kubernetes.io/service-account.uid")
        if dig(live, "spec", "persistentVolumeReclaimPolicy") == "Delete":
            tied_to = dig(live, "spec", "claimRef", "uid")
        return cls(
            ObjectKey.of(live),
            metadata.get("uid", ""),
            tuple(owner["uid"] for owner in metadata.get("ownerReferences") or ()),
            owner_of(live),
            RUN_ANNOTATION in annotations,
            frozenset(needs),
            tied_to,
            {name: text for name, text in annotations.items() if len(text) < _LONGEST_DIRECTIVE},
            labels_of(live),
            metadata.get("creationTimestamp") or "",
        )


class Unlistable(Struct, frozen=True):
    reason: str
    lasting: bool = False  # as for want of rights; else it may work next time


Listed = Mapping[Listing, tuple[Neighbour, ...] | Unlistable]


class CannotTell(Exception):
    """Something could not be read, so a guard must assume the worst."""


class NotListed(Exception):
    """A guard cannot answer until these are read."""

    def __init__(self, listings: Iterable[Listing]) -> None:
        self.listings = frozenset(listings)


class Neighbours(Struct, frozen=True, eq=False):
    discovery: Discovery
    listed: Listed

    def users(self, namespace: str) -> list[Neighbour]:
        """What is running or could run there, with what it needs."""
        kinds = (self.discovery.find(*kind) for kind in _USER_KINDS)
        return self._all([Listing(kind, namespace, whole=True) for kind in kinds if kind])

    def custom_users(self, namespace: str) -> list[Neighbour]:
        """The custom resources there, with what they need. Only kinds that have any are read whole.

        A kind that the user may not list is passed over, or hardly anybody could prune.
        """
        kinds = [
            each for each in self.listings(namespace) if is_custom(each.resource.key(namespace, ""))
        ]
        self.require(kinds)
        present = (each for each in kinds if _may_have_any(self.listed[each]))
        return self._all([each._replace(whole=True) for each in present])

    def contents(self, namespace: str) -> list[Neighbour]:
        if unreadable := sorted(self.discovery.unreadable_groups):
            raise CannotTell(f"API group {unreadable[0]} does not answer")
        return self._all(self.listings(namespace))

    def instances(self, crd_name: str) -> list[Neighbour]:
        for resource in self.discovery.preferred():
            if f"{resource.plural}.{resource.group}" == crd_name:
                return self._all([Listing(resource, "")])
        raise CannotTell("the server does not serve its kind")

    def listings(self, namespace: str) -> list[Listing]:
        """Of all that can be deleted in one namespace; without one, in the whole cluster."""
        return [
            Listing(resource, namespace, whole=(resource.group, resource.kind) == VOLUME)
            for resource in self.discovery.preferred()
            if (resource.namespaced or not namespace) and {"list", "delete"} <= resource.verbs
            if resource.kind != "Event"
        ]

    def require(self, listings: Iterable[Listing]) -> None:
        if missing := [each for each in listings if each not in self.listed]:
            raise NotListed(missing)

    def _all(self, listings: list[Listing]) -> list[Neighbour]:
        self.require(listings)
        found: list[Neighbour] = []
        for listing in listings:
            if isinstance(answer := self.listed[listing], Unlistable):
                raise CannotTell(answer.reason)
            found += answer
        return found


def _may_have_any(answer: tuple[Neighbour, ...] | Unlistable) -> bool:
    return not answer.lasting if isinstance(answer, Unlistable) else bool(answer)
