"""Lists what else is in the cluster, for the guards."""

from __future__ import annotations

from collections.abc import Collection

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.model.kinds import is_terminating
from core.plan.desired.references import is_active, needs
from core.plan.neighbours import Listed, Listing, Neighbour, Unlistable


async def list_neighbours(client: Client, listings: Collection[Listing]) -> Listed:
    async def read(listing: Listing) -> tuple[Neighbour, ...] | Unlistable:
        resource, namespace, whole = listing
        try:
            return tuple(
                [
                    Neighbour.of(item, needs(item) if whole else ())
                    async for page in client.pages(resource, namespace, metadata_only=not whole)
                    for item in page["items"]
                    if (is_active(item) if whole else not is_terminating(item))
                ]
            )
        except ApiError as error:
            if error.status in (404, 405):
                return ()  # the kind has gone since discovery
            cause = "no right to list" if error.lacks_rights else f"{error}, listing"
            return Unlistable(f"{cause} {resource.plural}", error.lacks_rights)

    return dict(zip(listings, await for_each(listings, read), strict=True))
