"""Asks colleagues to sign a plan, and waits for them. It holds no lock meanwhile."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from core.approval.requests import Request
from core.approval.store import APPROVALS, Approvals, change_approvals, read_approvals
from core.cluster.client import Client
from core.model.deadline import Deadline
from core.model.errors import ClusterError, Refused
from core.model.resources import CONFIG_MAPS
from core.model.structs import replace
from core.plan.values import Plan
from core.records.actor import this_user
from core.records.inventory_ref import InventoryRef

_POLL_SECONDS = 0.5
_RENEW_SECONDS = 20.0
_REQUEST_SECONDS = 90.0


async def await_signatures(
    client: Client,
    inventory_ref: InventoryRef,
    plan: Plan,
    replan: Callable[[], Awaitable[Plan]],
    deadline: Deadline,
    say: Callable[[str], None],
) -> None:
    """Returns once enough people have signed. `replan` raises if the plan has become another."""
    commit = None if plan.revision.dirty else plan.revision.commit
    ours = Request(plan.digest, this_user(), plan.what, commit, plan.options, 0.0)

    def is_ours(request: Request | None) -> bool:
        return request is not None and request.digest == ours.digest

    def ask(old: Approvals) -> Approvals:
        now, other = client.transport.server_time(), old.request
        if other and now < other.expires and not (is_ours(other) or other.declined_by):
            raise Refused(f"{other.who} is waiting for approval of another plan")
        declined_by = other.declined_by if asked and other and is_ours(other) else ""
        renewed = replace(ours, expires=now + _REQUEST_SECONDS, declined_by=declined_by)
        return replace(old, request=replace(renewed, signers=plan.gate.signers))

    async def until_news() -> None:
        key, renew_at = inventory_ref.key(APPROVALS), time.monotonic() + _RENEW_SECONDS
        while time.monotonic() < renew_at:
            found = read_approvals(await client.get(CONFIG_MAPS, key.namespace, key.name))
            if found.request and is_ours(found.request) and found.request.declined_by:
                raise Refused(f"{found.request.declined_by} declined it; nothing was changed")
            if not known.issuperset(found.signatures):
                return known.update(found.signatures)
            if deadline.left <= 0:
                raise Refused(str(deadline.missed("it still lacks approvals")))
            await asyncio.sleep(_POLL_SECONDS)

    asked, said, known = False, "", set[object]()
    try:
        while (gate := plan.gate).missing:
            await change_approvals(client, inventory_ref, ask)
            asked = True
            if said != (text := f"waiting for approvals: {len(gate.signers)} of {gate.needed}"):
                say(said := text)
            await until_news()
            plan = await replan()
        if asked:
            say(f"signed by {', '.join(gate.signers)}")
    finally:
        with contextlib.suppress(ClusterError):  # it expires by itself
            if asked:
                await change_approvals(
                    client.hurried(3.0),
                    inventory_ref,
                    lambda old: replace(old, request=None) if is_ours(old.request) else old,
                )
