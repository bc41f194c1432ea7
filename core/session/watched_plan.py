"""One observer under watch, and what was worked out from it."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from core.cluster.discovery import discover
from core.concurrency import next_multiple, stop
from core.health.images import images_of
from core.health.reader import HealthReader
from core.health.rules import REACTION_SECONDS
from core.health.values import Health, HealthState
from core.model.errors import GitopsError
from core.model.keys import Json, ObjectKey
from core.model.kinds import CLAIM, JENKINS, JOB, POD, WORKLOADS, is_custom
from core.observe.observer import Observer
from core.plan.memo import Memo
from core.plan.proposal import Proposal
from core.plan.values import Action, Options
from core.session.pods_and_events import PodsAndEvents
from core.session.proposing import propose
from core.session.reader import Reader
from core.session.values import pods_in

# What no watch covers (kinds, rights, unreadable objects) is looked at this often.
_REVIEW_SECONDS = 60.0
_REVIEW_WHEN_UNSURE_SECONDS = 5.0
_QUIET_SECONDS = 1.0


class WatchedPlan:
    def __init__(
        self, observer: Observer, reader: Reader, options: Options, wake: Callable[[], None]
    ) -> None:
        self.observer = observer
        self.planned = False
        self.health: dict[ObjectKey, Health] = {}
        self._own_health: dict[ObjectKey, Health] = {}  # by each object's status alone
        self._waiting_claims: set[ObjectKey] = set()  # they depend on what no watch covers
        # A custom resource is given a while for its controller to react, which no event ends.
        self._health_due: dict[ObjectKey, float] = {}
        self._reader = reader
        self._options = options
        self._memo = Memo()
        self._wake = wake
        self._changed: set[ObjectKey] = set(observer.live.objects)
        self._put_off: set[ObjectKey] = set()
        self._changed_at = 0.0
        self._unsure = False
        self._is_settled = False
        self._gate_holds_until = math.inf
        self._reviewed = time.monotonic()
        self._jenkins_health: dict[ObjectKey, Health] = {}
        self._health = HealthReader(
            observer.client,
            observer.desired.inputs.config.health,
            partial(_last_checked, self._jenkins_health),
        )
        self._pods_and_events: PodsAndEvents | None = None
        self._tasks: list[asyncio.Task[None]] = []
        if any(key.group_kind == JENKINS for key in observer.live.objects):
            self._tasks.append(asyncio.create_task(self._check_jenkins()))
        self._joined = ExitStack()
        self._joined.enter_context(reader.connections.watching_registry(observer.client))
        observer.watch(self._note, reader.connections.shared_watches(observer.client))

    def watch_pods_and_events(self, publish: Callable[..., None]) -> None:
        def with_health(**fields: object) -> None:
            self._ask_pods()
            publish(**fields, **({"health": self.health} if self.planned else {}))

        self._pods_and_events = PodsAndEvents(self.observer, self._reader.connections, with_health)
        self._tasks.append(asyncio.create_task(self._pods_and_events.follow()))

    def images(self) -> tuple[str, ...]:
        """Of its workloads. Jobs come and go."""
        live = self.observer.live.objects
        return images_of(live[key] for key in live if key.group_kind in WORKLOADS)

    async def close(self) -> None:
        self._joined.close()
        await stop(self._tasks)
        await self.observer.close()

    @property
    def needs_plan(self) -> bool:
        changed = bool(self._changed or self._put_off)
        return not self.planned or changed or self._expires <= time.monotonic()

    @property
    def due(self) -> float:
        """When it wants a look, if nothing happens before."""
        return min(self._expires, self._review_due)

    @property
    def _expires(self) -> float:
        gate_seconds = self._gate_holds_until - self.observer.client.transport.server_time()
        gate = time.monotonic() + gate_seconds
        return min(gate, self.observer.expires, *self._health_due.values())

    @property
    def _review_due(self) -> float:
        if self.observer.awaits_kinds:
            return next_multiple(1.0, self._reviewed)
        gap = _REVIEW_WHEN_UNSURE_SECONDS if self._unsure else _REVIEW_SECONDS
        return next_multiple(gap, self._reviewed)

    @property
    def is_cut_off(self) -> bool:
        return self.observer.live.stale or self.observer.records.stale

    @property
    def is_being_written(self) -> bool:
        return time.monotonic() < self._changed_at + _QUIET_SECONDS

    async def keep_health_current(self) -> None:
        """In place of a plan, which then still has all of these changes to take in."""
        changed, self._changed = self._changed, set()
        self._put_off |= changed
        await self._read_health(changed)
        self._ask_pods()

    @property
    def is_behind(self) -> bool:
        return bool(self._put_off)

    async def plan(self, progress: Callable[[str], None]) -> Proposal:
        changed, self._changed = self._changed, set()
        many = len(changed) + len(self._put_off) > 50
        proposal = await propose(
            self.observer,
            self._options,
            self._memo,
            progress if many else lambda _: None,
        )
        due = {key for key, at in self._health_due.items() if at < time.monotonic()}
        await self._read_health(changed | self._changed | self._waiting_claims | due)
        for key in due - changed - self._changed:
            self._health_due.pop(key, None)
        self.planned, self._put_off = True, set()
        self._ask_pods()
        self._gate_holds_until = proposal.plan.gate.holds_until or math.inf
        self._is_settled = proposal.is_settled
        self._unsure = (
            bool(proposal.plan.counts[Action.UNKNOWN])
            or not proposal.observed.inventory_namespace_exists
        )
        if self._pods_and_events is not None:
            self._pods_and_events.objects_changed()
        return proposal

    async def is_outdated(self) -> bool:
        """Whether it must be made anew, since something that no watch covers has changed."""
        if time.monotonic() < self._review_due:
            return False
        observer, shared = self.observer, self._reader.connections.reviews
        self._reviewed = time.monotonic()
        reading = partial(discover, observer.client.transport)
        kinds = await shared.request(("discovery", observer.client), reading, seconds=0.5)
        if not kinds.same_as(observer.discovery):
            return True
        if not observer.awaits_kinds and (
            await observer.look_again(shared) or not self._is_settled
        ):
            self._changed.add(observer.inventory_ref.inventory_key)
        return False

    async def _read_health(self, keys: set[ObjectKey]) -> None:
        desired, objects = self.observer.desired.objects, self.observer.live.objects
        read: dict[ObjectKey, Health | None] = {}
        for count, key in enumerate(key for key in keys if key in objects):
            unwanted = objects[key] is None and (key not in desired or desired[key].is_hook)
            health = None if unwanted else await self._health.read(objects[key])
            self._health_due.pop(key, None)
            if health and not health.settled and is_custom(key):
                self._health_due[key] = time.monotonic() + REACTION_SECONDS + 1
            if health != self._own_health.get(key):
                read[key] = health
            if count % 100 == 99:
                await asyncio.sleep(0)  # a console shares this loop
        if read:  # or else it stays the same object, and nothing is worked out from it again
            self._own_health = own = dict(self._own_health)
            for key, health in read.items():
                if health is None:
                    del own[key]
                else:
                    own[key] = health
            claims = self._waiting_claims | {key for key in read if key.group_kind == CLAIM}
            self._waiting_claims = {key for key in claims if key in own and not own[key].settled}

    def _ask_pods(self) -> None:
        own, worse = self._own_health, {}
        for key, below in self._pods_and_events.dependants.items() if self._pods_and_events else ():
            if key in own and key.group_kind not in (JOB, POD):  # a Job replaces a pod that fails
                health = own[key].given_pods({pod.key.name: pod.health for pod in pods_in(below)})
                if health is not own[key]:
                    worse[key] = health
        self.health = own | worse if worse else own

    def _note(self, key: ObjectKey | None) -> None:
        if key is not None and key != self.observer.inventory_ref.key("run"):
            self._changed.add(key)
            self._changed_at = time.monotonic()
        self._wake()

    async def _check_jenkins(self) -> None:
        """Jenkins may be slow to answer, and must not hold up the rest of the view."""
        keys = [key for key in self.observer.live.objects if key.group_kind == JENKINS]
        while True:
            for key in keys:
                if live := self.observer.live.found(key):
                    try:
                        health = await self._reader.jenkins.health(live)
                    except GitopsError as error:
                        health = Health(HealthState.UNKNOWN, str(error))
                    if health != self._jenkins_health.get(key):
                        self._jenkins_health[key] = health
                        self._note(key)
            await asyncio.sleep(_REVIEW_WHEN_UNSURE_SECONDS)


async def _last_checked(known: dict[ObjectKey, Health], jenkins: Json) -> Health:
    return known.get(ObjectKey.of(jenkins), Health(HealthState.PROGRESSING, "being checked"))
