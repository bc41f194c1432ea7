"""Nothing is deleted to be replaced until the server is known to accept its successor."""

from __future__ import annotations

import asyncio
import time

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.model.errors import RunFailed
from core.model.keys import Json
from core.model.resources import Resource
from core.model.structs import replace
from core.observe.dry_run import DryRuns, ends_with_the_old_one
from core.observe.values import Comparison
from core.plan.compare.allocations import names_allocations, without_allocations_of
from core.plan.desired.objects import DesiredObject
from core.plan.reasons import Cause
from core.sync.patience import CATCH_UP_SECONDS


async def require_successor(
    dry_runs: DryRuns, desired: DesiredObject, resource: Resource, live: Json, planned: Comparison
) -> None:
    """Earlier waves may have brought a policy, or lifted the one that refused it."""
    give_up = time.monotonic() + (CATCH_UP_SECONDS if planned.refusal else 0)
    unasked = replace(planned, refusal=None, unchecked_because=None, checked=False)
    while not (now := await dry_runs.with_successor(unasked, desired, resource, live, [])).checked:
        if time.monotonic() >= give_up:
            why = now.refusal or now.unanswered or now.unchecked_because
            raise RunFailed(str(Cause.SUCCESSOR_REFUSED.of(why)))
        await asyncio.sleep(0.25)
    await _require_allocations(
        dry_runs.client, resource, without_allocations_of(live, desired.body)
    )


async def _require_allocations(client: Client, resource: Resource, body: Json) -> None:
    """A dry-run checks neither a node port's range nor that an address is free.

    A real creation does. It then fails for the old one's name, and gives back what it took.
    """
    if names_allocations(body):
        try:
            await client.create(resource, body)
        except ApiError as error:
            if not ends_with_the_old_one(error, resource):
                raise RunFailed(str(Cause.SUCCESSOR_REFUSED.of(str(error)))) from None
