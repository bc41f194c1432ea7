"""One sync from start to end: the checks, the lock, the inventory, the waves and the records."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from core.cluster.client import Client, for_each, stop, together
from core.cluster.resources import CONFIG_MAPS, NAMESPACES
from core.model.errors import ClusterError, GitopsError, Refused
from core.model.events import Notice, Outcome, RunFinished, RunStarted
from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of, version_of
from core.model.plan import Action, Phase, Plan, Step, Task
from core.model.view import SyncRecord
from core.plan.desired import namespace_key
from core.plan.digest import what_moved
from core.plan.planner import Proposal
from core.prune.inventory import Inventory, Lineage, write_inventory
from core.prune.scene import Entry
from core.sync.applier import Applier
from core.sync.health import HealthReader
from core.sync.history import add_to_history, announce, read_history
from core.sync.hooks import Hooks
from core.sync.journal import Journal, RunRecord, unfinished_run
from core.sync.lock import Lock, this_user
from core.sync.pruner import Pruner
from core.sync.run import Aborted, Run, RunFailed, ending_of
from core.sync.waits import Deadline, Waits
from core.sync.waves import Tools, Wave, steps_of


@dataclass(frozen=True)
class Pace:
    wait: bool = True
    pause: bool = False
    timeout: float | None = None


def what_of(plan: Plan) -> str:
    return (
        "rollback" if plan.options.rollback_to else "prune" if plan.options.prune_only else "sync"
    )


async def run_sync(
    run: Run,
    approved: Proposal,
    pace: Pace,
    health: HealthReader,
    *,
    replan: Callable[[], Awaitable[Proposal]],
    just_planned: bool,
    held_at: str | None,
) -> str:
    """Nothing is written unless the plan, when it is about to run, is the approved one."""
    require_runnable(approved.plan)
    proposal = approved
    if not just_planned:
        proposal = _same_plan(approved, await run.unless_stopped(replan()))
    seen = proposal.observation
    lock = Lock(seen.client, seen.home, run.stop_with)
    try:
        sync = _Sync(run, proposal, seen.client, pace, health, held_at)
        if sync.writes_nothing():
            return await sync.only_wait()
        created_home = await sync.create_state_namespace()
        await run.unless_stopped(lock.acquire(lambda text: run.emit(Notice(text))))
        if lock.waited or await _records_moved(proposal):
            proposal = _same_plan(approved, await run.unless_stopped(replan()))
        sync = _Sync(run, proposal, seen.client.fenced(lock.fence), pace, health, held_at)
        return await sync.perform(created_home)
    finally:
        await together(lock.release(), proposal.observation.close())


def require_runnable(plan: Plan) -> None:
    if plan.refusals:
        shown = plan.refusals[:10]
        more = [f"and {len(plan.refusals) - 10} more"] if plan.refusals[10:] else []
        raise Refused("\n".join((*shown, *more)))


def _same_plan(approved: Proposal, fresh: Proposal) -> Proposal:
    if moved := what_moved(approved.plan.digest, fresh.plan.digest):
        raise Refused(f"the plan is no longer the approved one: {moved}")
    if set(fresh.plan.dangers) - set(approved.plan.dangers):
        raise Refused(f"the plan is no longer the approved one: {fresh.plan.dangers[-1]}")
    require_runnable(fresh.plan)
    return fresh


async def _records_moved(proposal: Proposal) -> bool:
    """Whether another run came between the plan and the lock."""
    seen = proposal.observation
    keys = (seen.home.inventory_key, seen.home.key("run"), seen.home.key("history"))
    now = await together(*(seen.client.get(CONFIG_MAPS, key.namespace, key.name) for key in keys))
    return any(
        version_of(new) != version_of(seen.record(k)) for k, new in zip(keys, now, strict=True)
    )


class _Sync:
    def __init__(
        self,
        run: Run,
        proposal: Proposal,
        client: Client,
        pace: Pace,
        health: HealthReader,
        held_at: str | None,
    ) -> None:
        self._run, self._proposal, self._client, self._pace = run, proposal, client, pace
        self._plan = plan = proposal.plan
        self._seen = seen = proposal.observation
        self._held_at = held_at
        self._steps = steps_of(plan)
        self._overall = Deadline.after(pace.timeout, "--timeout")
        self._inventory: Inventory = seen.inventory
        self._history: Json | None = seen.record(seen.home.key("history"))
        self._interrupted = unfinished_run(seen.record(seen.home.key("run")))
        self._dropped = {key for key in proposal.let_go if seen.state_of(key) is None}
        started = client.transport.server_time()
        run_id = f"{int(started)}{secrets.token_hex(1)}"
        record = RunRecord(
            run_id, this_user(), what_of(plan), plan.revision.commit, seen.content, started
        )
        self._journal = Journal(client, seen.home, seen.record(seen.home.key("run")), record)
        waits = Waits(seen.live, health)
        applier = Applier(client, seen, waits)
        hooks = Hooks(client, seen, self._journal, applier, health)
        self._tools = Tools(run, client, proposal, applier, hooks, Pruner(client, proposal), waits)
        read_history(self._history)  # a damaged one stops the sync now, not at its end

    def writes_nothing(self) -> bool:
        return not (
            self._plan.has_work
            or self._proposal.let_go
            or self._interrupted
            or any(verdict.reclaim for verdict in self._proposal.verdicts.values())
            or self._entries() != self._inventory.entries
            or self._lineage(succeeded=True) != self._inventory.lineage
        ) or (not self._plan.tasks and self._inventory.head is None)

    async def only_wait(self) -> str:
        self._announce_steps()
        await self._run.unless_stopped(self._run_steps())
        return "already in sync" if self._plan.in_sync else "nothing to do"

    async def create_state_namespace(self) -> bool:
        """It alone comes before the lock and the inventory, which live in it."""
        key = namespace_key(self._seen.home.namespace)
        verdict = self._proposal.verdicts.get(key)
        if verdict is None or verdict.live is not None:
            return False
        await self._tools.applier.create(self._seen.desired.objects[key], NAMESPACES, verdict)
        return True

    async def perform(self, created_home: bool) -> str:
        if created_home:
            self._tools.applier.new_namespaces.add(self._seen.home.namespace)
        self._run.started_as = self._journal.record.started
        await self._take_over_interrupted()
        self._run.listeners.append(self._journal.note)
        self._announce_steps()
        await together(self._save_inventory(succeeded=False), self._journal.save())
        saving = asyncio.create_task(self._journal.keep_saving())
        failure: GitopsError | None = None
        try:
            try:
                await self._run.unless_stopped(self._run_steps())
            except GitopsError as error:
                failure = error
                if isinstance(error, RunFailed):
                    await self._run_failure_hooks()
        finally:
            await stop([saving])
        ending = ending_of(failure) if failure else RunFinished(Outcome.SUCCEEDED, self._summary())
        try:
            await self._close(ending, resumable=isinstance(failure, Aborted) and failure.resumable)
        except ClusterError as error:
            if failure is None:
                raise RunFailed(f"{ending.message}, but recording it failed: {error}") from None
        if failure is not None:
            raise failure
        return ending.message

    def _announce_steps(self) -> None:
        steps = self._steps.items()
        keys = tuple((step, tuple(task.key for task in tasks)) for step, tasks in steps)
        self._run.emit(RunStarted(what_of(self._plan), keys))

    async def _take_over_interrupted(self) -> None:
        last, record = self._interrupted, self._journal.record
        if last is None:
            return
        place = last.shared(0).current
        stopped = f"stopped at {place}" if place else "stopped before its first wave"
        resumes = (last.content, last.what) == (record.content, record.what)
        if resumes:
            record.id, record.hooks = last.id, last.hooks
        sequel = "resuming it" if resumes else "the content differs, so all hooks run anew"
        self._run.emit(
            Notice(f"the last {last.what}, by {last.who}, was interrupted: it {stopped}; {sequel}")
        )
        entry = self._record(RunFinished(Outcome.INTERRUPTED, stopped), last)
        entry = replace(entry, finished=last.heartbeat, ref=None, restorable=False, counts={})
        self._history = await add_to_history(self._client, self._seen.home, self._history, entry)

    async def _run_steps(self) -> None:
        steps = [step for step in self._steps if step.phase is not Phase.SYNC_FAIL]
        # PostSync hooks are promised a healthy application, even with --no-wait.
        last = next((step for step in reversed(steps) if step.phase is not Phase.PRUNE), None)
        acted = False
        for step in steps:
            acts = any(task.action is not Action.UNCHANGED for task in self._steps[step])
            if self._pace.pause and acted and acts:
                began = time.monotonic()
                await self._run.pause_before(step)
                self._overall = replace(
                    self._overall, at=self._overall.at + time.monotonic() - began
                )
            acted |= acts
            hurried = not self._pace.wait and (step.phase is Phase.PRUNE or step == last)
            await self._run_wave(step, self._steps[step], self._overall, wait=not hurried)
        let_go = self._proposal.let_go
        await for_each(
            [k for k in let_go if let_go[k] is Entry.RELEASED], self._tools.pruner.release
        )
        self._dropped.update(let_go)

    async def _run_wave(
        self, step: Step, tasks: list[Task], limit: Deadline, *, wait: bool
    ) -> None:
        config = self._seen.inputs.config
        if step.phase is Phase.PRUNE:
            own = Deadline.after(config.prune_timeout, "prune_timeout")
        else:
            own = Deadline.after(config.reconcile_timeout, "reconcile_timeout")
        await Wave(self._tools, step, tasks, min(own, limit), wait=wait).run()

    async def _run_failure_hooks(self) -> None:
        limit = Deadline.after(self._pace.timeout, "--timeout")
        for step, tasks in self._steps.items():
            if step.phase is Phase.SYNC_FAIL:
                try:
                    await self._run.unless_stopped(self._run_wave(step, tasks, limit, wait=True))
                except GitopsError as error:
                    self._run.emit(Notice(f"{step} failed too: {error}"))

    def _entries(self) -> dict[ObjectKey, str]:
        """Old plus new. An entry goes only once its object was seen gone, or was let go."""
        seen, proofs = self._seen, self._tools.applier.fingerprints
        objects = seen.desired.objects
        entries = {
            key if key in objects else seen.identity_of(key): proof
            for key, proof in self._inventory.entries.items()
        }
        for key, verdict in self._proposal.verdicts.items():
            if not (objects[key].is_hook or objects[key].implied):
                entries[key] = proofs.get(key) or verdict.fingerprint or entries.get(key, "")
        pruned = (task.key for task in self._plan.tasks if task.action is Action.PRUNE)
        for key in (*self._dropped, *(key for key in pruned if seen.state_of(key) is None)):
            entries.pop(key, None)
        return entries

    def _lineage(self, *, succeeded: bool) -> Lineage:
        identity = self._seen.inputs.identity
        lineage = replace(
            self._inventory.lineage,
            project=identity.name,
            continue_as=identity.continue_as,
            origin=identity.origin or "",
            path=identity.path,
        )
        if self._held_at:
            lineage = replace(lineage, held_at=self._held_at)
        if not succeeded:
            return lineage
        held_at = lineage.held_at if self._plan.options.prune_only else self._held_at
        return replace(lineage, commit=self._plan.revision.commit, held_at=held_at)

    async def _save_inventory(self, *, succeeded: bool) -> None:
        entries, lineage = self._entries(), self._lineage(succeeded=succeeded)
        self._inventory = await write_inventory(self._client, self._inventory, entries, lineage)

    async def _close(self, ending: RunFinished, *, resumable: bool) -> None:
        succeeded, home = ending.outcome is Outcome.SUCCEEDED, self._seen.home
        if ending.outcome is not Outcome.ABORTED:
            await self._tools.hooks.tidy(
                succeeded=succeeded, notify=lambda t: self._run.emit(Notice(t))
            )
        record = self._record(ending, self._journal.record)
        await together(
            self._save_inventory(succeeded=succeeded),
            add_to_history(self._client, home, self._history, record),
            announce(self._client, home, uid_of(self._inventory.head), record),
        )
        self._journal.record.finished = not resumable
        await self._journal.save()

    def _record(self, ending: RunFinished, run: RunRecord) -> SyncRecord:
        revision, options = self._plan.revision, self._plan.options
        return SyncRecord(
            number=0,
            what=run.what,
            who=run.who,
            started=run.started,
            finished=self._client.transport.server_time(),
            outcome=ending.outcome,
            message=ending.message,
            commit=run.commit,
            ref=revision.ref,
            restorable=revision.commit is not None and not revision.dirty,
            partial=bool(options.only or options.exclude),
            counts=dict(self._tools.tally),
        )

    def _summary(self) -> str:
        tally = self._tools.tally.copy()
        tally["kept"] += self._plan.counts[Action.KEEP]
        order = ("created", "updated", "replaced", "pruned", "kept", "unchanged", "hooks run")
        words = {"hooks run": "hook run"}
        parts = [f"{n} {words.get(w, w) if n == 1 else w}" for w in order if (n := tally[w])]
        return ", ".join(parts) or "nothing to do"
