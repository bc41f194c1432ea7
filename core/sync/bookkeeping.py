"""What a run records in the cluster: the inventory, its progress and the history."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from core.cluster.client import Client
from core.cluster.live import LiveSet
from core.concurrency import stop, together
from core.model.keys import ObjectKey
from core.model.kinds import owner_of, uid_of
from core.model.structs import replace
from core.plan.changed_hooks import recorded_hooks
from core.plan.desired.selection import selection_hash
from core.plan.proposal import Proposal
from core.plan.reasons import Cause
from core.plan.values import APPLYING, Action, Entry
from core.records.actor import this_user
from core.records.history import add_to_history, announce, post_event, read_history
from core.records.inventory import Lineage
from core.records.inventory_store import read_inventory, write_inventory
from core.records.recipe import read_recipe, recipe_text
from core.records.run_record import RunRecord, unfinished_run
from core.records.values import SharedTask, SyncDetails, SyncRecord
from core.records.writing import read_record
from core.secrets.tagged_fields import mark_for, tags_in
from core.sync.events import Notice, Outcome, RunFinished, TaskState
from core.sync.outline import run_started
from core.sync.progress_writer import ProgressWriter
from core.sync.releases import recorded_releases
from core.sync.run import Run

_LONGEST_MESSAGE = 400
_MOST_TOUCHED = 100
_MOST_DISOWNED = 500


class Bookkeeper:
    def __init__(
        self, client: Client, proposal: Proposal, live: LiveSet, held_at: str | None
    ) -> None:
        """`held_at` is, for a rollback, the commit that it turns away from."""
        self._client, self._proposal, self._held_at = client, proposal, held_at
        self._plan = plan = proposal.plan
        self._desired, self._observed = desired, observed = proposal.desired, proposal.observed
        self._live = live
        self._inventory = observed.inventory
        self._history = observed.history_record
        read_history(self._history)  # a damaged one stops the run now, not at its end
        self._interrupted = unfinished_run(observed.run_record)
        started = client.transport.server_time()
        run_id = f"{int(started)}{secrets.token_hex(1)}"
        record = RunRecord(
            run_id, this_user(), plan.what, plan.revision.commit, desired.content, started
        )
        self.progress = ProgressWriter(
            client, desired.inventory_ref, observed.run_record, record, plan
        )

    @property
    def is_up_to_date(self) -> bool:
        """Whether a run that changes no object would have nothing to record."""
        if self._inventory.head is None:
            return not self._plan.tasks
        return (
            self._interrupted is None
            and self._entries({}, succeeded=True) == self._inventory.entries
            and self._lineage(succeeded=True) == self._inventory.lineage
        )

    @asynccontextmanager
    async def recording(self, run: Run) -> AsyncIterator[None]:
        """Opens the records, and saves the run's progress while the block lasts."""
        run.started_as = self.progress.record.started
        if notice := await self._take_over_interrupted():
            run.emit(Notice(notice))
        run.listeners.append(self.progress.note)
        run.emit(run_started(self._plan))
        await self._open()
        saving = asyncio.create_task(self.progress.keep_saving())
        try:
            yield
        finally:
            await stop([saving])

    async def _take_over_interrupted(self) -> str | None:
        """What to tell the user, if the last run never finished."""
        last, record = self._interrupted, self.progress.record
        if last is None:
            return None
        place = last.shared(0).current
        stopped = f"stopped at {place}" if place else "stopped before its first wave"
        resumes = (last.content, last.what) == (record.content, record.what)
        if resumes:
            record.id, record.hooks = last.id, last.hooks
        entry = last.ended_by_another(last.heartbeat, Outcome.INTERRUPTED, stopped)
        self._history = await add_to_history(
            self._client, self._desired.inventory_ref, self._history, entry
        )
        sequel = "resuming it" if resumes else "the content differs, so all hooks run anew"
        return f"the last {last.what}, by {last.who}, was interrupted: it {stopped}; {sequel}"

    async def _open(self) -> None:
        """Before the first apply, the inventory lists the old objects and the new."""
        await together(self._save_inventory({}, succeeded=False), self.progress.save())
        if reason := self._plan.options.break_glass:
            said = f"{self._plan.what} by {self.progress.record.who}: {reason}"
            inventory_ref, uid = self._desired.inventory_ref, uid_of(self._inventory.head)
            await post_event(self._client, inventory_ref, uid, "BreakGlass", said, warning=True)

    async def close(
        self,
        ending: RunFinished,
        proofs: Mapping[ObjectKey, str],
        counts: Mapping[str, int],
        *,
        resumable: bool,
    ) -> None:
        inventory_ref, record = self._desired.inventory_ref, self._record(ending, proofs, counts)
        await together(
            self._save_inventory(proofs, succeeded=ending.outcome is Outcome.SUCCEEDED),
            add_to_history(self._client, inventory_ref, self._history, record),
            announce(self._client, inventory_ref, uid_of(self._inventory.head), record),
        )
        await self._leave_former_owners()
        self.progress.record.finished = not resumable
        await self.progress.save()

    async def _leave_former_owners(self) -> None:
        """They list an object no more once it is seen to be this project's."""
        client, own = self._client, self._desired.inventory_ref
        taken = [t for t in self._plan.takeovers if owner_of(self._live.found(t.key)) == own.id]
        for owner in {each.owner for each in taken}:
            keys = {each.key for each in taken if each.owner == owner}
            if head := await read_record(client, owner.inventory_key):
                old = await read_inventory(client, owner, head)
                entries = {key: proof for key, proof in old.entries.items() if key not in keys}
                await write_inventory(client, old, entries, old.lineage)

    async def _save_inventory(self, proofs: Mapping[ObjectKey, str], *, succeeded: bool) -> None:
        entries = self._entries(proofs, succeeded=succeeded)
        lineage = self._lineage(succeeded=succeeded)
        self._inventory = await write_inventory(self._client, self._inventory, entries, lineage)

    def _entries(self, proofs: Mapping[ObjectKey, str], *, succeeded: bool) -> dict[ObjectKey, str]:
        """An entry goes only once its object was seen gone, or was let go."""
        observed, let_go = self._observed, dict(self._plan.let_go)
        objects = self._desired.objects
        entries = {
            key if key in objects else self._desired.identity_of(key, observed.discovery): proof
            for key, proof in self._inventory.entries.items()
        }
        entries = dict.fromkeys(self._plan.reclaims, "") | entries
        for key, comparison in observed.comparisons.items():
            if not (objects[key].is_hook or objects[key].implied):
                proof, last = proofs.get(key) or comparison.fingerprint, entries.get(key, "")
                tags = self._desired.secret_fields[key]
                if not (proof or key in proofs):  # the live object may still hold the old values
                    tags |= tags_in(last)
                entries[key] = mark_for(tags) or proof or ("" if tags_in(last) else last)
        pruned = (task.key for task in self._plan.tasks if task.action is Action.PRUNE)
        for key in (*let_go, *pruned):
            if self._live.objects.get(key, observed.state_of(key)) is None or (
                succeeded and key in let_go
            ):
                entries.pop(key, None)
        return entries

    def _lineage(self, *, succeeded: bool) -> Lineage:
        identity, old = self._desired.inputs.identity, self._inventory.lineage
        options, hooks = self._plan.options, self.progress.record.hooks
        lost = self._observed.lost
        rules, rules_from = self._observed.approval_state.rules.to_record.annotations()
        if old.rules and not succeeded:
            rules, rules_from = old.rules, old.rules_from
        # Were it recorded as the latest, the same commit would prune at its second try.
        reasons = (task.reason for task in self._plan.tasks if task.reason)
        may_be_older = any(each.cause is Cause.ANCESTRY_UNKNOWN for each in reasons)
        applied = succeeded and not options.prune_only
        return Lineage(
            project=identity.name,
            continue_as=identity.name_to_continue(self._desired.inventory_ref.id),
            repository_id=identity.repository_id or "",
            path=identity.path,
            commit=self._plan.revision.commit if succeeded and not may_be_older else old.commit,
            left_after=self._left_after(succeeded=succeeded),
            content=self._desired.content if applied and not options.partial else old.content,
            hooks=recorded_hooks(self._plan, self._desired, old, succeeded=succeeded),
            selection=selection_hash(self._desired.content, options) if applied else old.selection,
            lost=str(len(lost)) if lost and not options.reclaim else None,
            rules=rules,
            rules_from=rules_from,
            identity=self._desired.inputs.identity_mark(self._inventory),
            recipe=self._recipe(applied=applied),
            disowned=self._disowned(),
            held_at=self._held_at or (None if applied else old.held_at),
            releases=recorded_releases(self._proposal, hooks, succeeded=succeeded),
            declared_in=found.declared_in if (found := self._desired.inputs.config.found) else None,
        )

    def _left_after(self, *, succeeded: bool) -> str | None:
        """Where an object may have moved to is judged from there, however many syncs follow."""
        old, plan = self._inventory.lineage, self._plan
        gone = {task.key for task in plan.tasks if task.action is Action.PRUNE}
        if not succeeded:
            return old.left_after
        remaining = self._observed.leaving - gone - dict(plan.let_go).keys()
        return (old.left_after or old.commit) if remaining else None

    def _recipe(self, *, applied: bool) -> str | None:
        """How the next sync is to build the project, and how the last one did."""
        text, new = self._inventory.lineage.recipe, self._desired.inputs.recipe
        if (old := read_recipe(text)) is None or new is None:
            return recipe_text(new)
        if not applied or new.is_same_as(old):
            return text
        if self._plan.options.rollback_to:  # the project is still where it is today
            new = replace(old, values_files=new.values_files, hashes=new.hashes, salt=new.salt)
        return recipe_text(new)

    def _disowned(self) -> str | None:
        found = self._observed.live.found
        keys = (key for key, entry in self._plan.let_go if entry is Entry.DISOWNED)
        uids = (
            *(uid_of(found(key)) for key in keys),
            *(self._inventory.lineage.disowned or "").split(),
        )
        kept = [uid for uid in dict.fromkeys(uids) if uid]
        return " ".join(kept[:_MOST_DISOWNED]) or None

    def _details(self, proofs: Mapping[ObjectKey, str]) -> SyncDetails:
        def took_effect(task: SharedTask) -> bool:
            if task.action is Action.PRUNE:
                return task.state in (TaskState.WAITING, TaskState.DONE)
            return task.action is Action.HOOK or (task.action in APPLYING and task.key in proofs)

        tasks = filter(took_effect, self.progress.so_far.tasks)
        touched = list(dict.fromkeys((task.action, task.key) for task in tasks))
        touched.sort(key=lambda pair: (pair[0] is Action.CREATE, pair[0] is Action.HOOK))
        unlisted = len(touched[_MOST_TOUCHED:])
        signers, break_glass = self._plan.gate.signers, self._plan.options.break_glass
        listed = tuple(touched[:_MOST_TOUCHED])
        return SyncDetails(self._desired.content, listed, unlisted, signers, break_glass)

    def _record(
        self, ending: RunFinished, proofs: Mapping[ObjectKey, str], counts: Mapping[str, int]
    ) -> SyncRecord:
        run, revision, options = self.progress.record, self._plan.revision, self._plan.options
        return SyncRecord(
            number=0,
            what=run.what,
            who=run.who,
            started=run.started,
            finished=self._client.transport.server_time(),
            outcome=ending.outcome,
            message=ending.message.partition("\n")[0][:_LONGEST_MESSAGE],
            commit=run.commit,
            ref=revision.ref,
            restorable=revision.commit is not None and not revision.dirty,
            partial=options.partial,
            counts=dict(counts),
            details=self._details(proofs),
            recipe=self._desired.inputs.recipe,
        )
