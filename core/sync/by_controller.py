"""Has Argo CD or Flux carry out a plan, follows it, and checks what it has done."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from functools import partial

from core.build.directives import read_live_directives
from core.cluster.client import Client
from core.cluster.live import LiveSet
from core.concurrency import stop, together
from core.controllers import argo, flux, requests
from core.controllers.reading import cleaned, follow_controlled
from core.controllers.values import Controlled
from core.health.reader import HealthReader
from core.model.deadline import Deadline
from core.model.errors import Aborted, ClusterError, GitopsError, Refused, RunFailed
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import is_terminating
from core.model.resources import JOBS, PODS
from core.model.structs import replace
from core.model.text import some_of
from core.plan.by_controller import suspends, sync_options
from core.plan.proposal import Proposal
from core.plan.values import APPLYING, DIFFERING, Action, Phase, Step, Task, Work
from core.projects.declaration import identity_text
from core.projects.values import ApplicationSource, sources_of
from core.records.inventory import Lineage
from core.records.values import SharedTask
from core.sync.bookkeeping import Bookkeeper
from core.sync.events import (
    HookOutput,
    Notice,
    Outcome,
    RunFinished,
    StepFinished,
    StepStarted,
    TaskProgress,
    TaskState,
)
from core.sync.logs import follow_logs
from core.sync.outline import DONE, run_started, steps_of, summary_of
from core.sync.run import Run, ending_of
from core.sync.run_options import RunOptions, reconcile_deadline
from core.sync.waits import Waits

_LOG_SECONDS = 3.0
_COUNTED = {action: DONE[action] for action in (*APPLYING, Action.PRUNE, Action.HOOK)}


class _Records(Bookkeeper):
    """Our rules, signatures and history are kept, and no object is listed: nothing is adopted."""

    def _entries(self, proofs: Mapping[ObjectKey, str], *, succeeded: bool) -> dict[ObjectKey, str]:
        return {}

    def _lineage(self, *, succeeded: bool) -> Lineage:
        whole, own = super()._lineage(succeeded=succeeded), self._observed.control.own
        assert own
        unowned = dict.fromkeys(("path", "commit", "hooks", "releases", "recipe"))
        return replace(whole, controller=identity_text(own.key), **unowned)


class _PlannedTasks:
    """Argo CD repeats all its results with each change of its status, so they are looked up."""

    def __init__(self, proposal: Proposal) -> None:
        tasks = [task for task in proposal.plan.tasks if task.action is not Action.KEEP]
        objects = proposal.desired.objects
        self.keys = {task.key for task in tasks}
        self._by_key = {(task.phase, task.key): task for task in tasks}
        self._generated = [t for t in tasks if t.key in objects and objects[t.key].is_generated]

    def named_by(self, phase: Phase, theirs: ObjectKey) -> Task | None:
        """It completes a hook's name, and gives a namespace to what has none."""
        prefixes = (t.key.name for t in self._generated if theirs.name.startswith(t.key.name))
        keys = (
            theirs._replace(namespace=namespace, name=name)
            for name in (theirs.name, *prefixes)
            for namespace in (theirs.namespace, "")
        )
        return next(
            (self._by_key[phase, key] for key in keys if (phase, key) in self._by_key), None
        )


class ControllerSteps:
    """In place of Steps. `home` leads to the controller's object, and `client` to the records."""

    def __init__(
        self,
        run: Run,
        client: Client,
        proposal: Proposal,
        live: LiveSet,
        run_options: RunOptions,
        health: HealthReader,
        held_at: str | None,
        home: Client,
        recheck: Callable[[], Awaitable[Proposal]],
    ) -> None:
        assert proposal.observed.control.own
        self._own, self._plan = proposal.observed.control.own, proposal.plan
        self._run, self._client, self._home, self._proposal = run, client, home, proposal
        self._live, self._health, self._options, self._recheck = live, health, run_options, recheck
        self._records = _Records(client, proposal, live, held_at)
        self._steps, self._planned = steps_of(proposal.plan), _PlannedTasks(proposal)
        self._reported: dict[tuple[Step, ObjectKey], tuple[TaskState, str]] = {}
        self._begun: list[Step] = []
        self._unplanned: set[ObjectKey] = set()  # what Argo CD wrote or deleted beyond the plan
        self._logs: dict[ObjectKey, asyncio.Task[None]] = {}
        self._operation: Json | None = None  # once Argo CD has been asked for it
        if run_options.pause:
            raise Refused(f"{self._own.tool_name} cannot pause between waves")

    @property
    def writes_nothing(self) -> bool:
        return not (self._plan.options.by_controller and self._plan.has_work)

    async def only_wait(self) -> str:
        self._run.emit(run_started(self._plan))
        await self._run.unless_stopped(self._await_health(self._deadline()))
        return "already in sync" if self._plan.in_sync else "nothing to do"

    async def create_state_namespace(self) -> bool:
        return False

    async def perform(self, *, created_state_namespace: bool) -> str:
        failure: GitopsError | None = None
        async with self._records.recording(self._run):
            try:
                await self._run.unless_stopped(self._ask_and_follow())
            except GitopsError as error:
                failure = error
                await self._terminate()
            finally:
                await stop(self._logs.values())
        done = {key for (_, key), (state, _) in self._reported.items() if state is TaskState.DONE}
        tally = Counter(
            _COUNTED[t.action] for t in self._plan.tasks if t.key in done and t.action in _COUNTED
        )
        summary = f"by {self._own.tool_name}: {summary_of(tally) or 'no object changed'}"
        ending = ending_of(failure) if failure else RunFinished(Outcome.SUCCEEDED, summary)
        try:
            await self._records.close(ending, dict.fromkeys(done, ""), tally, resumable=False)
        except ClusterError as error:
            failure = failure or RunFailed(f"{summary}, but recording it failed: {error}")
        if failure:
            raise failure
        return summary

    def _deadline(self) -> Deadline:
        return reconcile_deadline(self._proposal.desired.inputs.config, self._options.limit())

    async def _ask_and_follow(self) -> None:
        if self._plan.work.isdisjoint((Work.OBJECTS, Work.HOOKS)):
            return
        deadline, by_argo = self._deadline(), self._own.tool == "argo-cd"
        try:
            async with asyncio.timeout(deadline.left):
                await (self._sync_by_argo_cd() if by_argo else self._reconcile_by_flux())
        except TimeoutError:
            raise deadline.missed(f"{self._own} has not finished") from None
        await self._check()
        for step, tasks in self._steps.items():
            for task in tasks if step.phase is not Phase.SYNC_FAIL else ():
                if task.action is Action.PRUNE or not (by_argo or task.action is Action.HOOK):
                    self._report(step, task, TaskState.DONE, _COUNTED.get(task.action, ""))
        await self._await_health(deadline)
        for step in self._begun[-1:]:
            self._run.emit(StepFinished(step))

    async def _sync_by_argo_cd(self) -> None:
        own, operation = self._own, self._operation_to_ask()
        self._operation, found = operation, self._proposal.observed.live.found
        await requests.start_operation(
            self._home, own, operation, suspends=suspends(own, self._plan.options)
        )
        pruned = (found(task.key) for task in self._plan.tasks if task.action is Action.PRUNE)
        marks = (read_live_directives(live).options for live in pruned if live)
        confirms = any("Prune=confirm" in (*each, *sync_options(own)) for each in marks)
        async with aclosing(follow_controlled(self._home, own.key)) as changes:
            async for now in changes:
                state = dig(self._required(now).body, "status", "operationState") or {}
                if not self._is_ours(state.get("operation")):
                    if self._is_ours(self._required(now).body.get("operation")):
                        continue
                    raise RunFailed(f"the operation of {own} was withdrawn, or replaced by another")
                if confirms:
                    confirms = False
                    await requests.confirm_deletions(self._home, own, state["startedAt"])
                for result in dig(state, "syncResult", "resources") or ():
                    self._hear(*argo.task_of(result, partial(cleaned, self._home)))
                if state.get("phase") in argo.ENDED:
                    break
        self._operation = None
        if self._logs:
            await asyncio.wait(self._logs.values(), timeout=_LOG_SECONDS)
        if argo.is_terminated(state):
            raise Aborted(resumable=False, by="a request to Argo CD")
        if state["phase"] != "Succeeded":
            failed = (
                f"{key}: {text}"
                for (_, key), (s, text) in self._reported.items()
                if s is TaskState.FAILED
            )
            raise RunFailed(
                f"Argo CD's sync failed: {next(failed, cleaned(self._home, state.get('message')))}"
            )

    def _operation_to_ask(self) -> Json:
        source, options = self._proposal.desired.inputs.config.declared_source, self._plan.options
        assert isinstance(source, ApplicationSource)
        sources, record = sources_of(source.application), self._records.progress.record
        built = self._proposal.desired.inputs.build.remote_commits
        revisions = [
            self._plan.revision.commit
            if at == source.home
            else (at and built.get((at.url or "", at.ref))) or each.get("targetRevision") or "HEAD"
            for each, at in zip(sources, source.locations, strict=True)
        ]
        given = sync_options(self._own)
        sync: Json = {
            "prune": any(task.action is Action.PRUNE for task in self._plan.tasks),
            # The plan leaves ignored fields as they are, and so must the sync.
            "syncOptions": list(dict.fromkeys((*given, "RespectIgnoreDifferences=true"))),
            "syncStrategy": {"hook" if options.hooks else "apply": {}},
        }
        if source.application["spec"].get("sources"):
            sync |= {"sources": sources, "revisions": revisions}
        else:
            sync |= {"source": sources[0], "revision": revisions[0]}
        if options.partial or options.prune_only:
            acting = (task for task in self._plan.tasks if task.action in (*APPLYING, Action.PRUNE))
            sync["resources"] = [task.key._asdict() for task in acting]
        info = [{"name": "gitops-tui", "value": f"{record.what} {record.id}"}]
        return {"initiatedBy": {"username": record.who}, "info": info, "sync": sync}

    def _is_ours(self, operation: Json | None) -> bool:
        return bool(dig(operation, "info") == dig(self._operation, "info"))

    async def _terminate(self) -> None:
        """A run that ends early must not leave Argo CD to go on with it."""
        with suppress(GitopsError):
            if not self._operation or await requests.end_operation(
                self._home, self._own.key, self._is_ours
            ):
                return
        self._run.emit(Notice(f"{self._own} may still be syncing; `gitops-tui abort` asks again"))

    async def _reconcile_by_flux(self) -> None:
        token = await requests.ask_to_reconcile(self._home, self._own)
        self._run.emit(
            Notice(f"{self._own} is asked to reconcile; ending this run does not stop it")
        )
        async with aclosing(follow_controlled(self._home, self._own.key)) as changes:
            async for now in changes:
                body = self._required(now).body
                is_handled = dig(body, "status", "lastHandledReconcileAt") == token
                if is_handled and flux.condition(body, "Ready").get("status") in ("True", "False"):
                    break
        if errors := self._required(now).errors:
            raise RunFailed(f"Flux's reconciliation failed: {errors[0]}")
        applied = flux.commit_in(dig(body, "status", "lastAppliedRevision"))
        if self._proposal.observed.control.flux_source and applied not in (
            None,
            self._plan.revision.commit,
        ):
            raise RunFailed(
                f"Flux has applied {str(applied)[:7]}, and not the approved {self._plan.revision}"
            )

    def _required(self, now: Controlled | None) -> Controlled:
        if now is None:
            raise RunFailed(f"{self._own} was deleted during the run")
        return now

    def _hear(self, phase: Phase, result: SharedTask) -> None:
        theirs = result.key
        if (found := self._planned.named_by(phase, theirs)) is not None:
            self._report(found.step, found, result.state, result.message)
            if found.action is Action.HOOK and theirs not in self._logs:
                following = self._show_log(found.step, found.key, theirs)
                self._logs[theirs] = asyncio.create_task(following)
            return
        # It creates the destination's Namespace in a phase of its own.
        is_planned = (
            result.action is Action.UPDATE and theirs._replace(namespace="") in self._planned.keys
        )
        if not (is_planned or result.state is TaskState.SKIPPED):
            self._unplanned.add(theirs)

    def _report(self, step: Step, task: Task, state: TaskState, message: str) -> None:
        if self._reported.get((step, task.key)) == (state, message):
            return
        if step not in self._begun:
            for last in self._begun[-1:]:
                self._run.emit(StepFinished(last))
            self._begun.append(step)
            self._run.emit(StepStarted(step))
        self._reported[step, task.key] = state, message
        quiet = task.action is Action.UNCHANGED and state is TaskState.DONE
        if quiet or task.action is not Action.UNCHANGED or state is TaskState.FAILED:
            self._run.emit(TaskProgress(step, task.key, state, message, quiet))

    async def _show_log(self, step: Step, key: ObjectKey, live: ObjectKey) -> None:
        resource = next((e for e in (JOBS, PODS) if (e.group, e.kind) == live.group_kind), None)
        with suppress(ClusterError):  # the result does not depend on it
            if resource and (hook := await self._client.get(resource, live.namespace, live.name)):
                async for line in follow_logs(self._client, hook):
                    self._run.emit(HookOutput(step, key, (line,)))

    async def _check(self) -> None:
        """The controller built the objects itself, and may have built others."""
        after = await self._recheck()
        wrong = [f"{key} (not in the plan)" for key in sorted(self._unplanned)]
        for task in after.plan.tasks:
            live = after.observed.live.found(task.key)
            is_leaving = task.action is Action.PRUNE and live and is_terminating(live)
            is_routine = task.action is Action.REPLACE and not task.changes
            if task.action in (*DIFFERING, Action.UNKNOWN) and not (is_leaving or is_routine):
                fields = some_of([change.path for change in task.changes])
                wrong.append(f"{task.key} ({fields or task.action})")
        own, planned = after.observed.control.own, {task.key for task in self._plan.tasks}
        for key in sorted((after.observed.leaving - self._proposal.observed.leaving) - planned):
            if after.observed.live.found(key):
                wrong.append(f"{key} (not in the plan)")
        if wrong or own is None:
            raise RunFailed(
                f"{self._own.tool_name} reports success, but the cluster is not what was approved: "
                f"{some_of(list(dict.fromkeys(wrong)), 10) or 'its object is gone'}"
            )
        self._live.resume(after.observed.live)

    async def _await_health(self, deadline: Deadline) -> None:
        """Neither controller need wait for its last wave."""
        waits, objects = Waits(self._live, self._health), self._proposal.desired.objects

        async def settle(step: Step, task: Task) -> None:
            say = partial(self._report, step, task, TaskState.WAITING)
            try:
                await waits.healthy(task.key, deadline, say)
            except RunFailed as error:
                self._report(step, task, TaskState.FAILED, str(error))
                raise RunFailed(f"{task.key}: {error}") from None
            if self._reported.get((step, task.key), [None])[0] is not TaskState.DONE:
                self._report(step, task, TaskState.DONE, _COUNTED.get(task.action, ""))

        await together(
            *(
                settle(step, task)
                for step, tasks in self._steps.items()
                for task in tasks
                if self._options.wait and task.key in objects and not objects[task.key].is_hook
                if objects[task.key].directives.awaited
            )
        )
