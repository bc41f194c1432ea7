"""`sync --watch`: follows the ref, syncs new commits, heals drift, and backs off on failure."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from core.approval.grant import grant
from core.approval.requirements import Flags
from core.concurrency import together, wait_for_event
from core.model.errors import GitopsError
from core.model.kinds import version_of
from core.model.structs import replace
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.watch.deployed import (
    failures_of,
    is_undeployed,
    keeps_no_records,
    obstacle_to,
    records_lag,
    waits_its_turn,
    work_to_do,
)
from core.operations.watch.shares import Shares
from core.operations.watch.turns import Turns
from core.operations.workspace import Workspace
from core.operations.writers import Listener
from core.plan.differences import what_differs
from core.plan.proposal import Proposal
from core.plan.values import Action, Options, Phase, Plan, Work
from core.records.values import SyncRecord
from core.session.values import Link
from core.sync.events import Outcome, RunEvent, RunFinished, TaskProgress, TaskState
from core.sync.open_freeze import record_open_freeze
from core.sync.run import Run
from core.sync.run_options import RunOptions

_FIRST_BACKOFF_SECONDS = 2.0
_LONGEST_BACKOFF_SECONDS = 300.0
_CALM_SECONDS = 30.0
_TICK_SECONDS = 0.2
_STEADY_SECONDS = 2.0


class Watching(Struct, frozen=True):
    """How to sync with nobody to ask, and whom to tell."""

    options: Options
    flags: Flags
    run_options: RunOptions
    say: Callable[[Project | None, str], None]
    started: Callable[[Project, Plan, Run], None]
    config_failed: Callable[[GitopsError], None]


async def watch(workspace: Workspace, watching: Watching) -> None:
    """Until it is cancelled. An accident always halts it."""
    options = replace(watching.options, allow_dangerous=False)
    watching, turns = replace(watching, options=options), Turns(workspace, options)
    if not workspace.is_fleet:  # where one bad context stops no other
        for project in workspace.projects:
            project.connect()

    async def follow(project: Project) -> None:
        viewing = project.follow(options, for_a_person=False)
        await together(viewing, WatchLoop(project, watching, turns, shares).run())

    shares = Shares(workspace, options, partial(watching.say, None))
    workspace.on_config_error = watching.config_failed
    work = workspace.follow(lambda project: shares.while_needed(project, partial(follow, project)))
    try:
        await together(work, turns.run(), shares.run())
    finally:
        await shares.leave()


class WatchLoop:
    def __init__(self, project: Project, watching: Watching, turns: Turns, shares: Shares) -> None:
        self._turns, self._shares = turns, shares
        self._is_restless = False  # it waits for a time, or for what it is not told of
        self._project = project
        self._watching = watching
        self._options = watching.options
        self._say = partial(watching.say, project)
        self._said = ""
        self._content: str | None = None  # of the latest attempt
        self._failed = False
        self._held = False
        self._backoff = 0.0
        self._ended = 0.0

    async def run(self) -> None:
        project = self._project
        while True:
            project.published.clear()
            self._turns.stir()
            self._is_restless = False
            view, live_view = project.view, project.live_view
            if project.is_outdated or not self._shares.is_ours(project):
                pass
            elif view.error is not None:
                self._report(str(view.error))
            elif live_view and live_view.proposal and view.link is Link.LIVE:
                await self._consider(live_view.proposal)
            if self._is_restless:
                await asyncio.sleep(_TICK_SECONDS)
            else:
                await project.published.wait()

    def _report(self, state: str) -> None:
        if state != self._said:
            self._say(state)
            self._said = state

    async def _consider(self, seen: Proposal) -> None:
        project, plan, view = self._project, seen.plan, self._project.view
        other, undeployed = view.other_run, is_undeployed(seen, self._options)
        in_turn, work = waits_its_turn(seen, self._options), work_to_do(seen, self._options)
        obstacle = obstacle_to(seen)  # those that go first may be about to mend it
        is_news = obstacle not in (None, self._said)
        if in_turn and (delay := self._turns.delay_on(project, now=is_news)):
            self._held = True
            return self._report(f"{plan.revision} is held: {delay.text}")
        was_held, self._held = self._held, False
        if obstacle:
            if plan.gate.freeze and obstacle != self._said and not view.read_only:
                await record_open_freeze(project.reader.client, seen)
            # Those that went first may have just mended it.
            return await self._catch_up() if was_held else self._report(obstacle)
        if other is not None and other.alive:
            return self._report(f"waiting for the {other.what} by {other.who}")
        if self._content != seen.desired.content:
            self._backoff = 0.0
        new = plan.revision.commit != plan.last_synced
        new &= undeployed or records_lag(seen, view.history)
        new |= seen.observed.inventory.head is None
        new &= not keeps_no_records(seen)
        new |= undeployed and self._turns.leads(project)  # those behind it go by its records
        failures = failures_of(view.history, seen.desired.content)
        unfinished = self._failed or other is not None or (undeployed and bool(failures))
        if not (work - {Work.HOOKS} or new or unfinished):
            state = "in sync" if plan.in_sync else "nothing to do"
            return self._report(f"{state} at {plan.revision}{what_differs(plan)}")
        self._is_restless = True
        if time.monotonic() < self._ended + self._backoff or self._another_backs_off(failures):
            return None
        # Healing drift, or noting a commit that changes nothing, runs no hook.
        hooks = undeployed and (unfinished or Work.OBJECTS in plan.work)
        hooks |= Work.CHANGED_HOOKS in plan.work
        options = replace(self._options, hooks=self._options.hooks and hooks)
        async with self._turns.writers.place_in(project.context) as listener:
            if in_turn and not await self._turns.may_start(project):
                return None
            self._turns.syncing.add(project)
            try:
                return await self._sync(seen, options, listener)
            finally:
                self._turns.syncing.discard(project)
                self._turns.stir()

    def _another_backs_off(self, failures: list[SyncRecord]) -> bool:
        """More replicas must not mean more attempts."""
        own = self._project.run
        if not failures or (own is not None and own.started_as == failures[0].started):
            return False
        pause = min(_FIRST_BACKOFF_SECONDS * 2 ** (len(failures) - 1), _LONGEST_BACKOFF_SECONDS)
        return self._project.reader.client.transport.server_time() < failures[0].finished + pause

    async def _sync(self, seen: Proposal, options: Options, listener: Listener) -> None:
        soon_again = time.monotonic() < self._ended + self._backoff + _CALM_SECONDS
        same_again = self._content == seen.desired.content
        self._content = seen.desired.content
        try:
            if seen.plan.counts[Action.PRUNE] and not await self._may_prune(seen):
                options = replace(options, prune=False)
            sync = await Sync.prepare(self._project, options)
            proposal = sync.proposal
            if obstacle_to(proposal):  # from records that no watch covers
                return await self._catch_up()
            if proposal.desired.content != self._content or _another_came_first(seen, proposal):
                return await self._catch_up()
            self._said = ""
            approval = grant(sync.requirements(replace(self._watching.flags, watching=True)))
            run_options = replace(self._watching.run_options, gives_way=True)
            run = sync.run(approval, run_options)
            run.listeners.append(listener)
            self._watching.started(self._project, proposal.plan, run)
            await self._until_superseded(run, proposal)
            ending = await run.wait()
            run.events.clear()  # they have been printed, and there may be a thousand projects
            if run.gave_way:
                return await self._catch_up()
            self._failed = ending.outcome is not Outcome.SUCCEEDED
        except GitopsError as error:
            self._report(str(error))
            self._failed = True
        finally:
            self._ended = time.monotonic()
        # Drift that comes straight back is a fight with something else, and slows down too.
        if self._failed or (same_again and soon_again):
            self._backoff = min(
                self._backoff * 2 or _FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS
            )
        else:
            self._backoff = 0.0
        if self._failed:
            self._say(f"trying again in {self._backoff:g} s")
        return await self._catch_up()

    async def _catch_up(self) -> None:
        if live_view := self._project.live_view:
            live_view.refresh()
            await live_view.caught_up()

    async def _may_prune(self, seen: Proposal) -> bool:
        """Not while the config cannot be read. `Sync.prepare` refuses one that has changed."""
        if seen.plan.revision.dirty or seen.plan.revision.commit is None:
            # A checkout or an editor may be half way through the files.
            await asyncio.sleep(_STEADY_SECONDS)
        try:
            await self._project.reader.config_is_current()
        except GitopsError:
            self._say("prunes wait for a config that can be read: its globs may have changed")
            return False
        return True

    async def _until_superseded(self, run: Run, proposal: Proposal) -> None:
        """A fix must not wait behind the broken rollout that it fixes. Hooks finish first."""
        hooks = {task.key for task in proposal.plan.tasks if task.action is Action.HOOK}
        busy: dict[object, bool] = {}

        ended = asyncio.Event()

        def note(event: RunEvent) -> None:
            if isinstance(event, RunFinished):
                ended.set()
            if isinstance(event, TaskProgress):
                for_health = event.key not in hooks and event.step.phase is not Phase.PRUNE
                busy[event.key] = event.state is TaskState.WAITING and for_health
                if event.state not in (TaskState.RUNNING, TaskState.WAITING):
                    del busy[event.key]

        run.listeners.append(note)
        while run.finished is None:
            await wait_for_event(ended, _TICK_SECONDS)
            latest = self._project.live_view.proposal if self._project.live_view else None
            moved = latest is not None and latest.desired.content != proposal.desired.content
            if (moved or self._project.is_outdated) and busy and all(busy.values()):
                self._say("Git moved on, so this sync stops waiting")
                return run.abort(resumable=not moved)
        return None


def _another_came_first(seen: Proposal, now: Proposal) -> bool:
    """What was decided from `seen`, such as to run hooks, then no longer holds."""
    under_way = now.observed.unfinished_run
    return _record_versions(seen) != _record_versions(now) or (
        under_way is not None and under_way.alive
    )


def _record_versions(proposal: Proposal) -> tuple[str | None, ...]:
    observed = proposal.observed
    return version_of(observed.inventory.head), version_of(observed.history_record)
