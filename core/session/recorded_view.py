"""What runs, by the inventory or the controller alone, for as long as Git gives no build."""

from __future__ import annotations

from collections.abc import Callable

from core.approval.store import FREEZE, read_cluster_freeze, read_freeze
from core.approval.values import Freeze, Gate
from core.model.keys import Json
from core.model.structs import replace
from core.observe.observer import Observer
from core.plan.desired.from_dependencies import NO_DEPENDENCIES
from core.plan.values import Action, Options, Plan, Task
from core.records.history import read_history
from core.records.values import SyncRecord
from core.session.reader import Reader
from core.session.watched_plan import WatchedPlan
from core.source.values import Revision


class RecordedView:
    """It makes no plan: with nothing built, one would prune everything."""

    def __init__(
        self,
        observer: Observer,
        reader: Reader,
        wake: Callable[[], None],
        publish: Callable[..., None],
    ) -> None:
        self._observer = observer
        self._head = self._record("inventory")
        inputs, own = observer.desired.inputs, observer.control.own
        self._listing = Plan(
            inputs.identity.name,
            observer.client.transport.target.context,
            Revision(own.revision) if own else inputs.snapshot.revision,
            Options(),
            tuple(Task(key, Action.UNKNOWN) for key in sorted(observer.live.objects)),
            digest="",
        )
        self.watched = WatchedPlan(observer, reader, Options(), wake)
        self.watched.watch_pods_and_events(publish)

    @classmethod
    async def open(
        cls, reader: Reader, wake: Callable[[], None], publish: Callable[..., None]
    ) -> RecordedView:
        observer = await reader.observe(lambda _: reader.inputs_to_retire(), NO_DEPENDENCIES)
        return cls(observer, reader, wake, publish)

    def _record(self, part: str) -> Json | None:
        inventory_ref = self._observer.inventory_ref
        key = inventory_ref.inventory_key if part == "inventory" else inventory_ref.key(part)
        return self._observer.records.found(key)

    @property
    def is_outdated(self) -> bool:
        """A run has changed which objects there are."""
        return self._record("inventory") is not self._head

    def history(self) -> tuple[SyncRecord, ...]:
        return read_history(self._record("history"))

    def _freeze(self) -> Freeze | None:
        """One that was set by hand, and still holds."""
        record, now = self._record(FREEZE), self._observer.client.transport.server_time()
        freezes = filter(None, (read_freeze(record), read_cluster_freeze(record)))
        return next((each for each in freezes if each.holds_at(now)), None)

    async def fields(self) -> dict[str, object]:
        """Of the project's view."""
        await self.watched.keep_health_current()
        self.watched.planned = True
        if (freeze := self._freeze()) != self._listing.gate.freeze:
            self._listing = replace(self._listing, gate=Gate(freeze=freeze))
        unfinished, ended = self._observer.watched_run()
        return {
            "on_record": self._listing if self._head or self._observer.control.own else None,
            "health": self.watched.health,
            "images": self.watched.images(),
            "other_run": unfinished,
            "last_run": ended,
        }
