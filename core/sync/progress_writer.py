"""A run's progress, kept in the cluster for other consoles and for the run after a kill."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import asdict, dataclass, field

from core.cluster.client import Client
from core.cluster.records import Overtaken, write_record
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.events import RunEvent, RunStarted, StepStarted, TaskProgress, TaskState
from core.model.home import Home, require_readable_format
from core.model.keys import Json, ObjectKey, dig
from core.model.plan import Phase, Step
from core.model.resources import CONFIG_MAPS
from core.model.view import SharedProgress, StepTally
from core.observe.observer import Observation
from core.sync.lock import HEARTBEAT_SECONDS, LEASE_SECONDS

_SHORTEST_GAP_SECONDS = 0.5


@dataclass
class HookRecord:
    name: str
    uid: str
    since: str  # the resourceVersion of its creation
    succeeded: bool = False


@dataclass
class RunRecord:
    id: str  # a resumed run keeps the id, and so finds its hooks
    who: str
    what: str
    commit: str | None
    content: str
    started: float
    heartbeat: float = 0.0
    finished: bool = False
    current: int | None = None
    # Phase, wave, total, done, and what is waited for.
    steps: list[tuple[str, int, int, int, str]] = field(default_factory=list)
    hooks: dict[str, HookRecord] = field(default_factory=dict)

    def shared(self, now: float) -> SharedProgress:
        steps = tuple(
            StepTally(Step(Phase(phase), wave), total, done, waiting_for)
            for phase, wave, total, done, waiting_for in self.steps
        )
        current = None if self.current is None else steps[self.current].step
        alive = now < self.heartbeat + LEASE_SECONDS
        return SharedProgress(self.who, self.what, self.commit, self.started, steps, current, alive)


def unfinished_run(live: Json | None) -> RunRecord | None:
    if live is None:
        return None
    require_readable_format(live)
    try:
        stored = fast_json.loads(dig(live, "data", "run"))
        hooks = {name: HookRecord(**hook) for name, hook in stored.pop("hooks").items()}
        record = RunRecord(**stored, hooks=hooks)
        record.shared(0)
    except (ValueError, TypeError, KeyError, IndexError, AttributeError):
        raise ClusterError(
            f"{ObjectKey.of(live)} is damaged; delete it, and the next sync runs all hooks anew"
        ) from None
    return None if record.finished else record


def other_run(seen: Observation) -> SharedProgress | None:
    record = unfinished_run(seen.record(seen.home.key("run")))
    return record.shared(seen.client.transport.server_time()) if record else None


class Journal:
    def __init__(self, client: Client, home: Home, live: Json | None, record: RunRecord) -> None:
        self.record = record
        self._client = client
        self._home = home
        self._live = live
        self._writing = asyncio.Lock()
        self._changed = asyncio.Event()
        self._totals: dict[Step, int] = {}
        self._done: dict[Step, int] = {}
        self._waits: dict[Step, dict[ObjectKey, str]] = {}

    def note(self, event: RunEvent) -> None:
        if isinstance(event, RunStarted):
            self._totals = {step: len(keys) for step, keys in event.steps}
        elif isinstance(event, StepStarted) and event.step in self._totals:
            self.record.current = list(self._totals).index(event.step)
        elif isinstance(event, TaskProgress):
            waits = self._waits.setdefault(event.step, {})
            if event.state is TaskState.WAITING:
                waits[event.key] = event.message
            else:
                waits.pop(event.key, None)
            if event.state in (TaskState.DONE, TaskState.SKIPPED):
                self._done[event.step] = self._done.get(event.step, 0) + 1
        self._changed.set()

    async def save(self) -> None:
        async with self._writing:
            self.record.heartbeat = self._client.transport.server_time()
            self.record.steps = [
                (step.phase, step.wave, total, self._done.get(step, 0), self._wait_of(step))
                for step, total in self._totals.items()
            ]
            key, data = (
                self._home.key("run"),
                {"run": fast_json.dumps(asdict(self.record)).decode()},
            )
            for last_try in (False, True):
                body = self._home.record(key, CONFIG_MAPS, self._live, data=data)
                try:
                    self._live = await write_record(self._client, CONFIG_MAPS, body, self._live)
                    return
                except Overtaken:  # by a write of ours that was cancelled: we hold the lock
                    if last_try:
                        raise
                    self._live = await self._client.get(CONFIG_MAPS, key.namespace, key.name)

    async def keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SHORTEST_GAP_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self._changed.wait()
            self._changed.clear()
            with contextlib.suppress(ClusterError):  # the run meets the same fault, and reports it
                await self.save()

    def _wait_of(self, step: Step) -> str:
        waits = self._waits.get(step, {}).items()
        return next((f"{key}: {message}"[:300] for key, message in waits), "")
