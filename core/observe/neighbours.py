"""Looks at what else is in the cluster, for the guards. Each thing is read once."""

from __future__ import annotations

from dataclasses import dataclass

from core.cluster.client import Client, together
from core.cluster.errors import ApiError
from core.desired.references import USER_KINDS, is_active, needs
from core.model.discovery import Discovery
from core.model.keys import Json, ObjectKey
from core.model.kinds import RUN_ANNOTATION, is_terminating, owner_of
from core.model.resources import Resource


class CannotTell(Exception):
    """Something could not be read, so a guard must assume the worst."""


@dataclass(frozen=True)
class Neighbour:
    """The little that the guards need of a live object."""

    key: ObjectKey
    uid: str
    owner_uids: tuple[str, ...]
    project: str | None
    hook: bool
    needs: frozenset[ObjectKey] = frozenset()

    @classmethod
    def of(cls, live: Json, needed: frozenset[ObjectKey] = frozenset()) -> Neighbour:
        metadata = live["metadata"]
        owners = tuple(owner["uid"] for owner in metadata.get("ownerReferences") or ())
        hook = RUN_ANNOTATION in (metadata.get("annotations") or ())
        return cls(
            ObjectKey.of(live), metadata.get("uid", ""), owners, owner_of(live), hook, needed
        )


class Survey:
    def __init__(self, client: Client, discovery: Discovery) -> None:
        self._client = client
        self._discovery = discovery
        self._seen: dict[tuple[Resource, str, bool], list[Neighbour] | CannotTell] = {}

    async def users(self, namespace: str) -> list[Neighbour]:
        """What is running or could run there, with what it needs."""
        kinds = [self._discovery.find(*kind) for kind in USER_KINDS]
        return await self._all([kind for kind in kinds if kind], namespace, whole=True)

    async def contents(self, namespace: str) -> list[Neighbour]:
        if unreadable := sorted(self._discovery.unreadable_groups):
            raise CannotTell(f"API group {unreadable[0]} does not answer")
        kinds = [
            resource
            for resource in self._discovery.preferred()
            if resource.namespaced and {"list", "delete"} <= resource.verbs
            if resource.kind != "Event"
        ]
        return await self._all(kinds, namespace, whole=False)

    async def instances(self, crd: Json) -> list[Neighbour]:
        resource = self._discovery.find(crd["spec"]["group"], crd["spec"]["names"]["kind"])
        if resource is None:
            raise CannotTell("the server does not serve its kind")
        return await self._all([resource], "", whole=False)

    async def _all(self, kinds: list[Resource], namespace: str, *, whole: bool) -> list[Neighbour]:
        found = await together(*(self._list(kind, namespace, whole) for kind in kinds))
        for each in found:
            if isinstance(each, CannotTell):
                raise CannotTell(str(each))
        return [neighbour for each in found for neighbour in each]

    async def _list(
        self, kind: Resource, namespace: str, whole: bool
    ) -> list[Neighbour] | CannotTell:
        if (kind, namespace, whole) not in self._seen:
            found: list[Neighbour] | CannotTell
            try:
                found = [
                    Neighbour.of(item, frozenset(needs(item) if whole else ()))
                    async for page in self._client.pages(kind, namespace, metadata_only=not whole)
                    for item in page["items"]
                    if (is_active(item) if whole else not is_terminating(item))
                ]
            except ApiError as error:
                cause = "no right to list" if error.lacks_rights else f"{error}, listing"
                found = CannotTell(f"{cause} {kind.plural}")
            self._seen[kind, namespace, whole] = found
        return self._seen[kind, namespace, whole]
