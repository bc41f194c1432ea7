"""Keeps one project's view current, through outages on either side."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.concurrency import stop, together
from core.model.errors import ClusterError, GitopsError, InputError, as_failure
from core.observe.observer import Observer
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.proposal import Proposal
from core.plan.reasons import Cause
from core.plan.values import DIFFERING, Options
from core.records.history import read_history
from core.records.values import SharedRun, SyncRecord
from core.session.reader import BeforeBuild, Reader
from core.session.recorded_view import RecordedView
from core.session.values import Link
from core.session.watched_plan import WatchedPlan

_PROBE_SECONDS = 2.0
_STALE_SECONDS = 2.5
_RETRY_SECONDS = 2.0
_CHART_SECONDS = 10.0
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
        self.inputs: Inputs | None = None
        self.proposal: Proposal | None = None  # to look at, never to run
        self.cannot_write: str | None = None
        self._reader = reader
        self._options = options
        self._publish = publish
        self._for_a_person = for_a_person
        self._wake = asyncio.Event()
        self._poll_now = asyncio.Event()
        self._waiters: list[asyncio.Future[None]] = []
        self._polled: list[asyncio.Future[None]] = []
        self._source_error: GitopsError | None = None
        self._cluster_error: GitopsError | None = None
        self._link = Link.CONNECTING
        self._current: WatchedPlan | None = None
        self._recorded: RecordedView | None = None  # in its place, while nothing has been built
        self._first_look: asyncio.Task[Observer] | None = None
        self._start_over = False
        self._chart_checked = time.monotonic()
        self._history: tuple[SyncRecord, ...] = ()
        self._described: set[str] = set()

    async def run(self) -> None:
        try:
            await together(self._poll_source(), self._probe(), self._keep_planning())
        finally:
            await self._drop()
            _resolve(self._waiters, self._polled)

    def refresh(self) -> None:
        self._start_over = True
        self._poll_now.set()
        self._wake.set()

    def run_ended(self) -> None:
        self._show_state()
        self._wake.set()

    async def caught_up(self) -> None:
        """Returns once Git was asked again and the view shows what it said."""
        self._waiters.append(waiter := asyncio.get_running_loop().create_future())
        self._poll_now.set()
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
            error=self._source_error or self._cluster_error,
            only_git_fails=self._source_error is not None and self._cluster_error is None,
            **more,
        )

    async def _poll_source(self) -> None:
        source, known = self._reader.source, None
        while True:
            self._poll_now.clear()
            asking, self._waiters = self._waiters, []
            try:
                fingerprint = await asyncio.to_thread(source.fingerprint)
                if fingerprint != known or await self._chart_moved(now=bool(asking)):
                    known, first = fingerprint, self.inputs is None and self._source_error is None
                    building = self._first_build() if first else self._reader.inputs()
                    self.inputs, self._source_error = await building, None
                    self._wake.set()
            except Exception as error:
                self._source_error = as_failure(error)
                known = known if isinstance(error, InputError) else None
                self._show_state(activity="")
                self._wake.set()
            if asking:
                self._polled += asking
                self._wake.set()
            pause = source.poll_interval if known else min(source.poll_interval, 10.0)
            await _wait(self._poll_now, pause)

    async def _first_build(self) -> Inputs:
        """The cluster is read meanwhile. It may hang or fail, and the build is still wanted."""
        self._publish(activity="building")
        unbuilt: asyncio.Future[Inputs] = asyncio.Future()
        building = asyncio.create_task(self._reader.inputs(before_build=unbuilt.set_result))

        def join(before_build: BeforeBuild) -> Awaitable[Inputs]:
            unbuilt.add_done_callback(lambda _: before_build(unbuilt.result()))
            return asyncio.shield(building)

        self._first_look = asyncio.create_task(
            self._reader.observe(join, self._from_dependencies())
        )
        try:
            return await building
        except Exception:
            await self._drop()
            raise

    async def _chart_moved(self, *, now: bool) -> bool:
        """What a chart reads from the cluster is under no watch, and nor is what it lacks."""
        if not now and time.monotonic() < self._chart_checked + _CHART_SECONDS:
            return False
        self._chart_checked = time.monotonic()
        if self._source_error is not None:
            return self._reader.source.has_chart
        return self.inputs is not None and not await self._reader.still_holds(self.inputs)

    async def _probe(self) -> None:
        while True:
            client: Client | None = None
            try:
                client = self._reader.client
                self._publish(context=client.transport.target.context)
                await self._ask_server(client)
                if self._link is Link.DISCONNECTED:
                    self.refresh()
                self._link = Link.LIVE
            except ClusterError as error:
                self._link, self._cluster_error = Link.DISCONNECTED, error
                with contextlib.suppress(ClusterError):
                    if client is not None:
                        self._reader.connections.reconsider(client)
            self._show_state()
            await asyncio.sleep(_PROBE_SECONDS)

    async def _ask_server(self, client: Client) -> None:
        asking = self._reader.connections.probe(client, 2 * _STALE_SECONDS)
        try:
            await asyncio.wait([asking], timeout=_STALE_SECONDS)
            if not asking.done() and self._link is Link.LIVE:
                self._link = Link.STALE
                self._show_state()
            await asyncio.shield(asking)
        except ApiError as error:
            if error.status >= 500:
                raise

    async def _keep_planning(self) -> None:
        while True:
            await _wait(self._wake, 1.0)
            self._wake.clear()
            asking, self._polled = self._polled, []
            began, pause = time.process_time(), 0.0
            try:
                if self._link is Link.DISCONNECTED:
                    await self._drop()
                elif self.inputs is not None:
                    await self._plan(self.inputs)
                elif self._source_error is not None and self._for_a_person:
                    await self._follow_records()
            except Exception as error:
                await self._drop()
                self._cluster_error, pause = as_failure(error), _RETRY_SECONDS
                self._show_state(activity="")
            finally:
                _resolve(asking)
            # A lone change is planned at once. Those that keep coming are planned in batches.
            took = time.process_time() - began
            await asyncio.sleep(
                pause or min(0.02 + _REST_PER_WORK * took, max(0.4, min(took, 1.0)))
            )

    async def _plan(self, inputs: Inputs) -> None:
        current, from_dependencies = self._current, self._from_dependencies()
        if (
            current is None
            or self._start_over
            or current.observer.desired.inputs is not inputs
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
        if self._may_put_off(current):
            await current.keep_health_current()
        elif current.needs_plan:
            if current.is_behind:
                self._show_state()
            self.proposal = await current.plan(lambda text: self._publish(activity=text))
            obstacles = self.proposal.plan.obstacles
            forbidden = (str(each) for each in obstacles if each.cause is Cause.RECORDS_FORBIDDEN)
            self.cannot_write = next(forbidden, None)
            self._cluster_error = None
            self._history = read_history(self.proposal.observed.history_record)
            self._show_state(
                name=inputs.identity.name,
                revision=inputs.snapshot.revision,
                plan=self.proposal.plan,
                request=self.proposal.observed.approval_state.request,
                health=current.health,
                images=current.images(),
                on_record=None,
                history=self._history,
                activity="",
            )
        unfinished, ended = current.observer.watched_run()
        self._show_state(health=current.health, other_run=unfinished, last_run=ended)
        await self._describe_commits(inputs.snapshot.revision.commit, unfinished)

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
        return await self._reader.observe(lambda _: asyncio.sleep(0, inputs), from_dependencies)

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


def _resolve(*groups: list[asyncio.Future[None]]) -> None:
    for waiter in (waiter for group in groups for waiter in group):
        if not waiter.done():
            waiter.set_result(None)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
