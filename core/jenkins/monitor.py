"""Jenkins health, restarts and repairs, for the console, the command line and the sync."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from core.cluster.client import Client, for_each
from core.config.values import Config, Selection
from core.health.values import Health, HealthState
from core.jenkins.controller import Controller
from core.jenkins.discovery import Found, find_controllers
from core.jenkins.inspector import Inspection, Inspector
from core.jenkins.repairs import propose_repair, repair
from core.jenkins.report import report_of
from core.jenkins.restart import Restart, propose_restart
from core.jenkins.sync_health import health_of
from core.jenkins.values import ControllerReport, JenkinsAction, JenkinsView
from core.model.errors import ClusterError, Refused
from core.model.keys import Json, ObjectKey
from core.model.text import one_line, some_of


class JenkinsMonitor:
    """Keep one for as long as the connection: it recognises restart loops by what it has seen.

    `namespaces` are searched when the whole cluster may not be. They change with each build.
    """

    def __init__(
        self,
        client: Client,
        config: Config,
        selection: Selection,
        namespaces: Sequence[str] | Callable[[], Sequence[str]],
    ) -> None:
        self._client, self._entries, self._only = client, config.jenkins, selection.namespace
        self._build_namespaces = namespaces if callable(namespaces) else lambda: namespaces
        self._inspector = Inspector(
            client, config, selection, lambda: self._only or self._namespaces()[0]
        )

    async def inspect(self, name: str | None = None) -> JenkinsView:
        """`name` may be NAMESPACE/NAME. Raises ClusterError when there is nothing to report."""
        found = await self._find()
        chosen = [each for each in found.controllers if name is None or each.answers_to(name)]
        messages = found.messages
        if found.controllers and not chosen:
            known = some_of([each.title for each in found.controllers], 8)
            messages = [f"No Jenkins controller is named {name} (found: {known}).", *messages]
        seen = await for_each(chosen, self._inspector.inspect)
        reports = tuple(report_of(each.observed, each.checks) for each in seen)
        return JenkinsView(reports, tuple(map(one_line, messages)), found.complete)

    async def health(self, live: Json) -> Health:
        try:
            # Read afresh: the status must be no older than the pod that it is compared with.
            controller = await self._current(ObjectKey.of(live))
            if controller is None or controller.jenkins is None:
                return Health(HealthState.MISSING, "the Jenkins resource does not exist")
            if controller.jenkins.body["metadata"].get("deletionTimestamp"):
                return Health(HealthState.PROGRESSING, "the Jenkins resource is being deleted")
            seen = await self._inspector.inspect(controller, controller.jenkins.changed_at)
        except ClusterError as error:
            return Health(HealthState.UNKNOWN, one_line(str(error)))
        return health_of(seen.observed, seen.checks, seen.tracker)

    async def propose(self, controller: ControllerReport, action: str) -> JenkinsAction:
        """`action` is "restart", or the id of a repairable check. Writes nothing."""
        seen = await self._inspect_for_action(controller)
        if action == "restart":
            return await propose_restart(self._inspector, seen)
        return propose_repair(self._inspector, seen, action)

    async def perform(
        self,
        action: JenkinsAction,
        report: Callable[[str], None],
        *,
        wait_for_builds: bool,
        timeout: float,
    ) -> str:
        """`timeout` bounds the wait for builds, and again the wait for health. 0 is no bound."""
        if action.context != self._client.transport.target.context:
            raise Refused(f"this was proposed for another context, {one_line(action.context)}")
        seen = await self._inspect_for_action(action.controller)
        if action.action != "restart":
            return await repair(self._inspector, seen, action, report)
        restart = Restart(self._inspector, action, report, timeout)
        return await restart.run(seen, wait_for_builds=wait_for_builds)

    def _namespaces(self) -> list[str]:
        named = *self._build_namespaces(), self._client.transport.target.namespace
        return list(dict.fromkeys(filter(None, named))) or ["default"]

    async def _find(self) -> Found:
        return await find_controllers(self._client, self._entries, self._only, self._namespaces())

    async def _current(self, key: ObjectKey) -> Controller | None:
        entry = None
        # Whether a bare name in the config means this controller depends on the others.
        if any(Controller(key.name, key.namespace).answers_to(e.name) for e in self._entries):
            entry = {each.key: each.entry for each in (await self._find()).controllers}.get(key)
        return await self._inspector.read(key, entry)

    async def _inspect_for_action(self, report: ControllerReport) -> Inspection:
        if self._inspector.read_only:
            raise Refused("read-only mode: Jenkins is neither restarted nor repaired")
        if (key := report.key) is None:
            raise Refused(
                f"Jenkins {report.name} is known by its URL alone: restart it where it runs"
            )
        if (controller := await self._current(key)) is None:
            raise Refused(f"{key} no longer exists")
        self._inspector.observer.forget_operators()
        return await self._inspector.inspect(controller)
