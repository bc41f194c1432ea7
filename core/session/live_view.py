"""Keeps one project's view current, through outages on either side."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from core.concurrency import resolve, stop, together, wait_for_event
from core.model.errors import ClusterError, GitopsError, as_failure
from core.model.structs import replace
from core.observe.observer import Observer
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.proposal import Proposal
from core.plan.reasons import Cause
from core.plan.values import DIFFERING, Options
from core.projects.looks import Look
from core.records.history import read_history
from core.records.values import SharedRun, SyncDetails, SyncRecord
from core.session.followed_build import FollowedBuild
from core.session.reader import BeforeBuild, Reader
from core.session.recorded_view import RecordedView
from core.session.values import Link
from core.session.watched_plan import WatchedPlan
from core.shared_reads import SharedReads
from core.source.values import Revision
from core.sync.events import Outcome

_PROBE_SECONDS = 2.0
_PROBE_UNSEEN_SECONDS = 10.0  # nobody is looking, and the watches tell of an outage too
_RETRY_SECONDS = 2.0
_REST_PER_WORK = 10
_LARGE_RUN = 500  # objects


class LiveView:
    def __init__(
        self,
        reader: Reader,
        options: Options,
        publish: Callable[..., None],
        from_dependencies: Callable[[], FromDependencies],
        is_writing: Callable[[], bool],
        *,
        for_a_person: bool,
    ) -> None:
        self._from_dependencies = from_dependencies
        self._is_writing = is_writing
        self.proposal: Proposal | None = None  # to look at, never to run
        self.cannot_write: str | None = None
        self.git = FollowedBuild(reader, self)
        self._reader = reader
        self._options = options
        self._publish = publish
        self._for_a_person = for_a_person
        self._is_inspected = False
        self._wake = asyncio.Event()
        self._awaited = asyncio.Event()
        self._waiters: list[asyncio.Future[None]] = []
        self._has_ended = self._has_unfinished_run = False
        self._cluster_error: GitopsError | None = None
        self._link = Link.CONNECTING
        self._current: WatchedPlan | None = None
        self._recorded: RecordedView | None = None  # in its place, while nothing has been built
        self._first_look: asyncio.Task[Observer] | None = None
        self._start_over = False
        self._history: tuple[SyncRecord, ...] = ()
        self._described: set[str] = set()
        # The latest commit that it was not built for, as it was seen and as it is shown.
        self._passed: Look | None = None
        self._revision: Revision | None = None

    async def run(self) -> None:
        try:
            with self._hearing_of_link():
                await together(self.git.run(), self._keep_planning())
        finally:
            self._has_ended = True
            resolve(self._waiters)
            await self._drop()

    def refresh(self) -> None:
        self._start_over = True
        self.git.look_again(builds=self.git.is_behind)
        self._wake.set()

    def plan_again(self) -> None:
        """What a dependency brings may have changed."""
        self._wake.set()

    def keep_at_the_latest_commit(self) -> None:
        """For a person who looks into it, and so into that commit's files."""
        self._is_inspected = True
        self._wake.set()

    def run_ended(self) -> None:
        self._show_state()
        self._wake.set()

    async def caught_up(self) -> None:
        """Returns once Git was asked again and the view shows what it said."""
        await self.git.caught_up()
        if not self._has_ended:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            self._wake.set()
            self._awaited.set()
            await waiter

    def _show_state(self, **more: object) -> None:
        link = self._link
        if link is Link.LIVE and self._cluster_error is None:
            current = self._recorded.watched if self._recorded else self._current
            if current is None or not current.planned:
                link = Link.STALE if self.proposal else Link.CONNECTING
            elif current.is_cut_off:
                link = Link.STALE
            elif current is self._current and current.is_behind and not self._is_writing():
                link = Link.STALE  # the recorded view makes no plan, so it is never behind
        self._publish(
            link=link,
            error=self.git.error or self._cluster_error,
            only_git_fails=self.git.error is not None and self._cluster_error is None,
            **more,
        )

    @property
    def is_at_rest(self) -> bool:
        return self.proposal is not None and self._rests_with(self.proposal)

    def _rests_with(self, proposal: Proposal) -> bool:
        plan, inputs = proposal.plan, proposal.desired.inputs
        is_settled = proposal.is_settled and not self._is_inspected
        is_committed = inputs.rule_book.committed and not plan.revision.dirty
        is_held = proposal.observed.inventory.lineage.held_at is not None
        return is_settled and is_committed and not is_held and inputs is self.git.inputs

    async def build(self, shared: SharedReads, pinned: Revision | None) -> Inputs:
        """The first time, the cluster is read meanwhile. The build is wanted even if that hangs."""
        read = partial(self._reader.inputs, shared=shared, pinned=pinned)
        if self.git.inputs or self.git.error:
            return await read()
        self._publish(activity="building")
        unbuilt: asyncio.Future[Inputs] = asyncio.Future()
        building = asyncio.create_task(read(before_build=unbuilt.set_result))

        def join(before_build: BeforeBuild) -> Awaitable[Inputs]:
            unbuilt.add_done_callback(lambda _: before_build(unbuilt.result()))
            return asyncio.shield(building)

        self._first_look = asyncio.create_task(self._read_cluster(join, self._from_dependencies()))
        try:
            return await building
        except Exception:
            await self._drop()
            raise

    def hear_of_build(self) -> None:
        if not self.git.is_behind:
            self._passed = self._revision = None
        if self.git.error is not None:
            self._show_state(activity="")
        self._wake.set()

    def hear_of_commit(self, look: Look) -> None:
        if self._for_a_person:
            self._passed = look
            self._wake.set()

    @contextlib.contextmanager
    def _hearing_of_link(self) -> Iterator[None]:
        if problem := self._reader.project.unusable_because:
            self._link, self._cluster_error = Link.DISCONNECTED, ClusterError(problem)
            self._show_state()
            yield
            return

        def hear() -> None:
            if self._link is Link.DISCONNECTED and link.state is Link.LIVE:
                self.refresh()
            self._link, self._cluster_error = link.state, link.error or self._cluster_error
            self._show_state(**({"context": link.context} if link.context else {}))
            self._wake.set()

        seconds = _PROBE_SECONDS if self._for_a_person else _PROBE_UNSEEN_SECONDS
        with self._reader.connections.link(self._reader.project.context, seconds) as link:
            link.listeners.add(hear)
            hear()
            try:
                yield
            finally:
                link.listeners.discard(hear)

    async def _keep_planning(self) -> None:
        while True:
            await wait_for_event(self._wake, self._seconds_until_due())
            self._wake.clear()
            self._awaited.clear()
            asking, self._waiters = self._waiters, []
            began, pause = time.process_time(), 0.0
            try:
                if self._link is Link.DISCONNECTED:
                    await self._drop()
                elif self.git.inputs is not None:
                    await self._plan()
                elif self.git.error is not None and self._for_a_person:
                    await self._follow_records()
            except Exception as error:
                await self._drop()
                self._cluster_error, pause = as_failure(error), _RETRY_SECONDS
                self._show_state(activity="")
                self._wake.set()
            finally:
                resolve(asking)
            # A lone change is planned at once. Those that keep coming are planned in batches.
            took = time.process_time() - began
            rest = min(0.02 + _REST_PER_WORK * took, max(0.4, min(took, 1.0)))
            await wait_for_event(self._awaited, pause or rest)

    def _seconds_until_due(self) -> float:
        if (current := self._current) is None:
            return 1.0 if self._recorded else math.inf
        # Somebody's run is taken for dead when its heartbeat is missed, which no watch tells.
        if current.is_behind or self._is_writing() or self._has_unfinished_run:
            return 1.0
        return current.due - time.monotonic()

    async def _plan(self) -> None:
        current, inputs = self._current, self.git.inputs
        from_dependencies = self._from_dependencies()
        assert inputs
        has_moved = current is None or current.observer.desired.inputs is not inputs
        if self._is_writing() and not (self._for_a_person or has_moved):
            return  # it is read anew after the run
        if (
            current is None
            or has_moved
            or self._start_over
            or current.observer.desired.from_dependencies != from_dependencies
            or await current.is_outdated()
        ):
            self._start_over = False
            self._publish(activity="reading the cluster")
            observer = await self._observe(inputs, from_dependencies)
            await self._drop()
            current = self._current = WatchedPlan(
                observer, self._reader, self._options, self._wake.set
            )
            if self._for_a_person:
                current.watch_pods_and_events(self._publish)
            else:  # a watcher goes by this hash, which is slow
                await asyncio.to_thread(lambda: observer.desired.content)
        proposal = self.proposal
        if self._may_put_off(current):
            await current.keep_health_current()
        elif current.needs_plan:
            if current.is_behind:
                self._show_state()
            proposal = await current.plan(lambda text: self._publish(activity=text))
        if self.git.is_behind and proposal and not self._rests_with(proposal):
            await self.git.advance()
            if self.git.inputs is not inputs:
                return await self._plan()
        if proposal and proposal is not self.proposal:
            self._show_plan(proposal, current)
        if self._passed:
            passed, self._passed = self._passed, None
            with contextlib.suppress(GitopsError):
                self._revision = await asyncio.to_thread(passed.head)
        revision = self._revision or inputs.snapshot.revision
        unfinished, ended = current.observer.watched_run()
        ended = ended if self._for_a_person else None
        self._has_unfinished_run = unfinished is not None
        self._show_state(
            revision=revision, health=current.health, other_run=unfinished, last_run=ended
        )
        return await self._describe_commits(revision.commit, unfinished)

    def _show_plan(self, proposal: Proposal, current: WatchedPlan) -> None:
        self.proposal, inputs = proposal, proposal.desired.inputs
        obstacles = proposal.plan.obstacles
        forbidden = (str(each) for each in obstacles if each.cause is Cause.RECORDS_FORBIDDEN)
        self.cannot_write = next(forbidden, None)
        self._cluster_error = None
        history = read_history(proposal.observed.history_record)
        self._history = history if self._for_a_person else _since_last_success(history)
        self._show_state(
            name=inputs.identity.name,
            revision=self._revision or inputs.snapshot.revision,
            plan=proposal.plan,
            request=proposal.observed.approval_state.request,
            health=current.health,
            images=current.images(),
            on_record=None,
            history=self._history,
            activity="",
        )

    async def _follow_records(self) -> None:
        if self._recorded is None or self._start_over or self._recorded.is_outdated:
            self._start_over = False
            recorded = await RecordedView.open(self._reader, self._wake.set, self._publish)
            await self._drop()
            self._recorded = recorded
        fields = await self._recorded.fields()
        self._cluster_error, self._history = None, self._recorded.history()
        self._show_state(history=self._history, **fields)
        await self._describe_commits(None, self._recorded.watched.observer.unfinished_run())

    async def _observe(self, inputs: Inputs, from_dependencies: FromDependencies) -> Observer:
        if self._first_look is not None:
            observer = await self._first_look
            if (
                observer.desired.inputs is inputs
                and observer.desired.from_dependencies == from_dependencies
            ):
                return observer
        return await self._read_cluster(lambda _: asyncio.sleep(0, inputs), from_dependencies)

    async def _read_cluster(
        self,
        inputs: Callable[[BeforeBuild], Awaitable[Inputs]],
        from_dependencies: FromDependencies,
    ) -> Observer:
        shared = SharedReads(fresh=self._reader.connections.fresh)
        return await self._reader.observe(inputs, from_dependencies, shared)

    def _may_put_off(self, current: WatchedPlan) -> bool:
        """While its own run writes thousands of objects, a console lists the approved plan. To
        plan beside it would dry-run each of them again. A plan that says "in sync" never waits."""
        plan = self.proposal.plan if self.proposal and current.planned else None
        large = plan and sum(plan.counts[action] for action in DIFFERING) > _LARGE_RUN
        return bool(large and self._is_writing() and current.is_being_written)

    async def _describe_commits(self, head: str | None, unfinished: SharedRun | None) -> None:
        wanted = set(
            filter(None, (head, *(run.commit for run in (unfinished, *self._history) if run)))
        )
        if self._for_a_person and wanted != self._described:
            self._described = wanted
            with contextlib.suppress(GitopsError):
                self._publish(commits=await asyncio.to_thread(self._reader.source.commits, wanted))

    async def _drop(self) -> None:
        current, self._current = self._current, None
        look, self._first_look = self._first_look, None
        recorded, self._recorded = self._recorded, None
        await stop(filter(None, [look]))
        for watched in filter(None, (current, recorded.watched if recorded else None)):
            await watched.close()


def _since_last_success(history: tuple[SyncRecord, ...]) -> tuple[SyncRecord, ...]:
    """All that a watcher goes by."""
    succeeded = (n for n, run in enumerate(history) if run.outcome is Outcome.SUCCEEDED)
    return tuple(
        replace(run, details=run.details and SyncDetails(run.details.content), recipe=None)
        for run in history[: next(succeeded, len(history)) + 1]
    )
