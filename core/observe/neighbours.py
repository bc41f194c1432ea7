"""Lists what else is in the cluster, for the guards."""

from __future__ import annotations

from collections.abc import Collection

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.desired.references import is_active, needs
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.kinds import RUN_ANNOTATION, is_terminating, owner_of
from core.model.neighbours import Listed, Listing, Neighbour, Unlistable


async def list_neighbours(client: Client, listings: Collection[Listing]) -> Listed:
    async def read(listing: Listing) -> tuple[Neighbour, ...] | Unlistable:
        resource, namespace, whole = listing
        try:
            return tuple(
                [
                    _neighbour(item, whole)
                    async for page in client.pages(resource, namespace, metadata_only=not whole)
                    for item in page["items"]
                    if (is_active(item) if whole else not is_terminating(item))
                ]
            )
        except ApiError as error:
            cause = "no right to list" if error.lacks_rights else f"{error}, listing"
            return Unlistable(f"{cause} {resource.plural}")

    return dict(zip(listings, await for_each(listings, read), strict=True))


def _neighbour(live: Json, whole: bool) -> Neighbour:
    metadata = live["metadata"]
    return Neighbour(
        ObjectKey.of(live),
        metadata.get("uid", ""),
        tuple(owner["uid"] for owner in metadata.get("ownerReferences") or ()),
        owner_of(live),
        RUN_ANNOTATION in annotations_of(live),
        frozenset(needs(live) if whole else ()),
    )
