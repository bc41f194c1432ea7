"""Asks colleagues to sign a plan, and waits for them. It holds no lock meanwhile."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from core.approval import Approval
from core.cluster.client import Client
from core.model.errors import ClusterError, Refused
from core.model.events import Notice
from core.model.request import Request
from core.model.resources import CONFIG_MAPS
from core.model.values import replace
from core.plan.proposal import Proposal
from core.records.review import APPROVALS, Approvals, change_approvals, read_approvals
from core.sync.lock import this_user
from core.sync.run import Run
from core.sync.waits import Deadline

_POLL_SECONDS = 0.5
_RENEW_SECONDS = 20.0
_REQUEST_SECONDS = 90.0


async def await_signatures(
    run: Run,
    client: Client,
    proposal: Proposal,
    approval: Approval,
    replan: Callable[[], Awaitable[Proposal]],
    deadline: Deadline,
) -> Proposal:
    """The plan made anew, once enough people have signed it."""
    plan, home = proposal.plan, proposal.desired.home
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
        return replace(old, request=replace(renewed, signers=proposal.plan.gate.signers))

    async def until_news() -> None:
        key, renew_at = home.key(APPROVALS), time.monotonic() + _RENEW_SECONDS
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
        while (gate := proposal.plan.gate).missing:
            await change_approvals(client, home, ask)
            asked = True
            if said != (text := f"waiting for approvals: {len(gate.signers)} of {gate.needed}"):
                run.emit(Notice(said := text))
            await run.unless_stopped(until_news())
            proposal = await run.unless_stopped(replan())
            approval.require_same(proposal.plan)
        if asked:
            run.emit(Notice(f"signed by {', '.join(gate.signers)}"))
        return proposal
    finally:
        with contextlib.suppress(ClusterError):  # it expires by itself
            if asked:
                await change_approvals(
                    client.hurried(3.0),
                    home,
                    lambda old: replace(old, request=None) if is_ours(old.request) else old,
                )
