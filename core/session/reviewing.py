"""What a colleague does with a project: sign a plan, decline a request, freeze."""

from __future__ import annotations

import asyncio

from core.approval.grant import Approval
from core.approval.reading import approvers_in_force
from core.approval.requests import Request
from core.approval.signing import sign, signer_of
from core.approval.store import FREEZE, Approvals, change_approvals, read_freeze, set_freeze
from core.approval.values import SIGNATURE_SECONDS, Freeze, Statement
from core.model.errors import GitopsError, Refused
from core.model.resources import CONFIG_MAPS
from core.model.structs import replace
from core.plan.proposal import Proposal
from core.plan.values import Options
from core.records.history import post_event
from core.records.lock import this_user
from core.session.reader import Reader


def options_to_review(request: Request) -> Options:
    """The runner's flags and commit, so that any clone makes the same plan."""
    commit = request.commit if request.commit and request.commit.isalnum() else None
    options = replace(request.options, commit=commit, break_glass=None)
    return replace(options, rollback_to=commit) if options.rollback_to else options


class Reviewer:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    async def sign(self, proposal: Proposal, approval: Approval, *, may_ask: bool) -> str:
        """Returns the signer's name. `may_ask` lets ssh-keygen ask for a passphrase."""
        plan, approval_state = proposal.plan, proposal.observed.approval_state
        approval.require_same(plan)
        if not plan.gate.needed:
            raise GitopsError(f'context "{plan.context}" needs no approvals')
        client, key = self._reader.client, self._reader.selection.signing_key
        approvers = approvers_in_force(proposal.desired.inputs.rules, approval_state.recorded)
        expires = int(client.transport.server_time() + SIGNATURE_SECONDS)
        statement = Statement(plan.digest, approval_state.after_run, expires)
        signature = await asyncio.to_thread(sign, statement, key, approvers, may_ask=may_ask)
        if (signer := await asyncio.to_thread(signer_of, signature, approvers)) is None:
            raise Refused("that key is not among the approvers in force")
        await change_approvals(
            client,
            proposal.desired.inventory_ref,
            lambda old: replace(old, signatures=(*old.signatures, signature)),
        )
        return signer.name

    async def decline(self, request: Request) -> None:
        def declined(old: Approvals) -> Approvals:
            if old.request is None or old.request.digest != request.digest:
                raise GitopsError("that request has ended")
            return replace(old, request=replace(old.request, declined_by=this_user()))

        await change_approvals(self._reader.client, await self._reader.inventory_ref(), declined)

    async def freeze(self, reason: str, seconds: float | None) -> Freeze:
        client, inventory_ref = self._reader.client, await self._reader.inventory_ref()
        await client.transport.request("GET", "/version")  # so that the server's time is known
        until = client.transport.server_time() + seconds if seconds else None
        await set_freeze(client, inventory_ref, freeze := Freeze(reason, until, this_user()))
        await post_event(
            client, inventory_ref, None, "Frozen", f"by {freeze.who}: {reason}", warning=True
        )
        return freeze

    async def lift(self) -> bool:
        """False when there was no freeze to lift."""
        client, inventory_ref = self._reader.client, await self._reader.inventory_ref()
        key = inventory_ref.key(FREEZE)
        if not read_freeze(await client.get(CONFIG_MAPS, key.namespace, key.name)):
            return False
        await set_freeze(client, inventory_ref, None)
        await post_event(
            client, inventory_ref, None, "FreezeLifted", f"by {this_user()}", warning=False
        )
        return True
