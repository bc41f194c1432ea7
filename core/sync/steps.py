"""Carries out a plan, phase by phase, once the lock is held."""

from __future__ import annotations

import time

from core.cluster.client import Client, for_each
from core.cluster.live import LiveSet
from core.health.reader import HealthReader
from core.model.deadline import Deadline
from core.model.errors import Aborted, ClusterError, GitopsError, RunFailed
from core.model.resources import NAMESPACES
from core.model.structs import replace
from core.plan.desired.objects import namespace_key
from core.plan.differences import what_differs
from core.plan.proposal import Proposal
from core.plan.values import Action, Entry, Phase, Step
from core.prune.pruner import Pruner
from core.sync.applier import Applier
from core.sync.bookkeeping import Bookkeeper
from core.sync.events import Notice, Outcome, RunFinished
from core.sync.hooks import Hooks
from core.sync.outline import DONE, run_started, steps_of, summary_of
from core.sync.patience import patience_for
from core.sync.recheck import recheck_health
from core.sync.releases import forget_helm_records
from core.sync.run import Run, ending_of
from core.sync.run_options import RunOptions, reconcile_deadline
from core.sync.waits import Waits
from core.sync.waves import Tools, Wave


class Steps:
    def __init__(
        self,
        run: Run,
        client: Client,
        proposal: Proposal,
        live: LiveSet,
        run_options: RunOptions,
        health: HealthReader,
        held_at: str | None,
    ) -> None:
        self._run, self._proposal, self._run_options = run, proposal, run_options
        self._client, self._plan = client, proposal.plan
        self._desired = proposal.desired
        self._steps = steps_of(proposal.plan)
        self._records = Bookkeeper(client, proposal, live, held_at)
        waits, pruner = Waits(live, health), Pruner(client, proposal, live)
        applier = Applier(client, proposal, live, waits, pruner)
        hooks = Hooks(client, proposal.desired, self._records.progress, applier, pruner, health)
        self._tools = Tools(run, proposal, live, applier, hooks, pruner, waits)

    @property
    def writes_nothing(self) -> bool:
        stale = any(each.stale_fields for each in self._proposal.observed.comparisons.values())
        return not (self._plan.has_work or stale) and self._records.is_up_to_date

    async def only_wait(self) -> str:
        self._run.emit(run_started(self._plan))
        await self._run.unless_stopped(self._run_steps())
        return (
            "already in sync" if self._plan.in_sync else f"nothing to do{what_differs(self._plan)}"
        )

    async def create_state_namespace(self) -> bool:
        """It alone comes before the lock and the inventory, which live in it."""
        key = namespace_key(self._desired.inventory_ref.namespace)
        comparison = self._proposal.observed.comparisons.get(key)
        if comparison is None or comparison.live is not None:
            return False
        patience = patience_for(comparison.checked)
        await self._tools.applier.create(self._desired.objects[key], NAMESPACES, patience)
        return True

    async def perform(self, *, created_state_namespace: bool) -> str:
        if created_state_namespace:
            self._tools.applier.new_namespaces.add(self._desired.inventory_ref.namespace)
        failure: GitopsError | None = None
        async with self._records.recording(self._run):
            try:
                await self._run.unless_stopped(self._run_steps())
            except GitopsError as error:
                failure = error
                if isinstance(error, RunFailed):
                    await self._run_failure_hooks()
        return await self._close(failure)

    async def _close(self, failure: GitopsError | None) -> str:
        tools = self._tools
        ending = ending_of(failure) if failure else RunFinished(Outcome.SUCCEEDED, self._summary())
        resumable = isinstance(failure, Aborted) and failure.resumable
        try:
            if ending.outcome is not Outcome.ABORTED:
                await tools.hooks.tidy(succeeded=failure is None, notify=self._notify)
            await self._records.close(
                ending, tools.applier.fingerprints, tools.tally, resumable=resumable
            )
        except ClusterError as error:
            if failure is None:
                raise RunFailed(f"{ending.message}, but recording it failed: {error}") from None
        if failure is not None:
            raise failure
        return ending.message

    def _notify(self, text: str) -> None:
        self._run.emit(Notice(text))

    async def _run_steps(self) -> None:
        limit = self._run_options.limit()
        steps = [step for step in self._steps if step.phase is not Phase.SYNC_FAIL]
        # PostSync hooks are promised a healthy application, even with --no-wait. Helm's are not.
        waiting = [step for step in steps if not all(task.in_turn for task in self._steps[step])]
        last = next((step for step in reversed(waiting) if step.phase is not Phase.PRUNE), None)
        phase_ends = {step.phase: step for step in steps}
        acted, phase = False, Phase.PRE_SYNC
        for step in steps:
            acts = any(task.action is not Action.UNCHANGED for task in self._steps[step])
            if self._run_options.pause and acted and acts:
                began = time.monotonic()
                await self._run.pause_before(step)
                limit = replace(limit, at=limit.at + time.monotonic() - began)
            if step.phase is not phase and step.phase in (Phase.PRUNE, Phase.POST_SYNC):
                await self._recheck_health(limit, acted=acted)
            acted, phase = acted or acts, step.phase
            hurried = not self._run_options.wait and (step.phase is Phase.PRUNE or step == last)
            await self._run_wave(step, limit, wait=not hurried)
            if step == phase_ends[step.phase]:
                await self._tools.hooks.tidy(succeeded=True, notify=self._notify, only_helms=True)
        await self._recheck_health(limit, acted=acted)
        disowned = [key for key, entry in self._plan.let_go if entry is Entry.DISOWNED]
        await for_each(disowned, self._tools.pruner.disown)
        await forget_helm_records(self._client, self._plan.forgotten_helm_records)

    async def _recheck_health(self, limit: Deadline, *, acted: bool) -> None:
        """Unless the run has had nothing to write or wait for since it read the cluster."""
        if self._run_options.wait and (acted or self._tools.waits.has_waited):
            deadline = reconcile_deadline(self._desired.inputs.config, limit)
            await recheck_health(self._client, self._tools, deadline)

    async def _run_wave(self, step: Step, limit: Deadline, *, wait: bool) -> None:
        config = self._desired.inputs.config
        if step.phase is Phase.PRUNE:
            deadline = min(Deadline.after(config.prune_timeout, "prune_timeout"), limit)
        else:
            deadline = reconcile_deadline(config, limit)
        await Wave(self._tools, step, self._steps[step], deadline, wait=wait).run()

    async def _run_failure_hooks(self) -> None:
        limit = self._run_options.limit()
        for step in self._steps:
            if step.phase is Phase.SYNC_FAIL:
                try:
                    await self._run.unless_stopped(self._run_wave(step, limit, wait=True))
                except GitopsError as error:
                    self._notify(f"{step} failed too: {error}")

    def _summary(self) -> str:
        tally = self._tools.tally.copy()
        tally[DONE[Action.KEEP]] += self._plan.counts[Action.KEEP]
        return summary_of(tally) or "nothing to do"
