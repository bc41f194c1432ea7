"""`approve`: signing a plan, or declining a colleague's request."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Sequence

from core.approval.digest import what_moved
from core.approval.grant import Approval, require_approved_digests
from core.approval.requests import Request
from core.approval.requirements import Flags, Requirements, requirements
from core.approval.signing import sign, signer_of
from core.approval.store import Approvals, change_approvals
from core.approval.values import SIGNATURE_SECONDS, Statement
from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.operation import Operation
from core.operations.plan import Planning, Plans, prepare_all
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.values import Options, Plan, RecordChange
from core.records.actor import this_user
from core.sync.run import Run
from core.sync.run_options import RunOptions


async def plan_requested(project: Project, request: Request) -> Sync:
    """The plan that a colleague asks to have signed, made here with their flags and commit."""
    commit = request.commit if request.commit and request.commit.isalnum() else None
    options = replace(request.options, commit=commit, break_glass=None)
    if options.rollback_to:
        options = replace(options, rollback_to=commit)
    sync = await Sync.prepare(project, options)
    if moved := what_moved(request.digest, sync.plan.digest):
        raise Refused(f"the plan here is not the one that {request.who} asks for: {moved}")
    return sync


def plan_to_sign(
    workspace: Workspace, options: Options, digests: Sequence[str], say: Callable[[str], None]
) -> Plans:
    """What a colleague has asked for, unless the options or the digests mean another plan."""

    async def prepare(project: Project, planning: Planning) -> Sync:
        sync = await planning.prepare(project, options)
        request, digest = sync.proposal.observed.approval_state.request, sync.plan.digest
        if request is None or request.digest == digest or options != Options() or digest in digests:
            return sync
        say(f"this is the {request.what} that {request.who} asks for")
        return await plan_requested(project, request)

    return prepare_all(workspace, prepare)


class Sign(Operation[Plan]):
    """Its run's closing message is the signer's name."""

    deploys = False

    def __init__(self, sync: Sync, *, may_ask: bool) -> None:
        """`may_ask` lets ssh-keygen ask for a passphrase."""
        super().__init__(sync.project, sync.plan)
        self._proposal, self._may_ask = sync.proposal, may_ask

    @classmethod
    def prepare_all(
        cls, syncs: Iterable[Sync], digests: Sequence[str], *, may_ask: bool
    ) -> list[Sign]:
        due = [sync for sync in syncs if sync.plan.gate.needed and sync.plan.has_work]
        require_approved_digests(digests, (sync.plan for sync in due))
        return [cls(sync, may_ask=may_ask) for sync in due]

    def requirements(self, flags: Flags | None = None) -> Requirements:
        return requirements(self.write, self._policy(flags), signs=True)

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        plan, desired, reader = self.write, self._proposal.desired, self.project.reader
        if not plan.gate.needed:
            raise GitopsError(f'context "{plan.context}" needs no approvals')
        state, key = self._proposal.observed.approval_state, reader.selection.signing_key
        approvers = state.rules.approvers
        expires = int(reader.client.transport.server_time() + SIGNATURE_SECONDS)
        statement = Statement(plan.digest, state.after_run, expires)
        signature = await asyncio.to_thread(sign, statement, key, approvers, may_ask=self._may_ask)
        if (signer := await asyncio.to_thread(signer_of, signature, approvers)) is None:
            raise Refused("that key is not among the approvers in force")
        await change_approvals(
            reader.client,
            desired.inventory_ref,
            lambda old: replace(old, signatures=(*old.signatures, signature)),
        )
        return signer.name


class Decline(Operation[RecordChange]):
    deploys = False

    def __init__(self, project: Project, request: Request) -> None:
        title = f"Decline the {request.what} that {request.who} asks for"
        super().__init__(project, RecordChange(project.context, title))
        self._digest = request.digest

    def requirements(self, flags: Flags | None = None) -> Requirements:
        """Saying no is safe in any context."""
        return replace(super().requirements(flags), names=())

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        def declined(old: Approvals) -> Approvals:
            if old.request is None or old.request.digest != self._digest:
                raise GitopsError("that request has ended")
            return replace(old, request=replace(old.request, declined_by=this_user()))

        reader = self.project.reader
        await change_approvals(reader.client, await reader.inventory_ref(), declined)
        return "declined"
