"""One look at one controller: read, ask, check, remember."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from msgspec import Struct

from core.cluster.client import Client
from core.config.values import Config, JenkinsConfig, Selection
from core.jenkins.api_access import ApiAccess
from core.jenkins.api_probe import Probe
from core.jenkins.checks import CHECKS, run_check
from core.jenkins.controller import JENKINSES, STATEFUL_SETS, Controller
from core.jenkins.observed import ObservedJenkins
from core.jenkins.observer import Observer
from core.jenkins.restart_loop import LOOP, RestartTracker, restart_loop
from core.jenkins.values import CheckResult
from core.model.keys import ObjectKey
from core.model.kinds import uid_of


class Inspection(Struct, frozen=True):
    observed: ObservedJenkins
    checks: dict[str, CheckResult]
    tracker: RestartTracker


class Inspector:
    def __init__(
        self, client: Client, config: Config, selection: Selection, namespace: Callable[[], str]
    ) -> None:
        self.client = client
        self.observer = Observer(client)
        self.access = ApiAccess(client, self.observer, config, selection, namespace)
        self.read_only = self.access.read_only
        self.probe = Probe(self.access)
        self._trackers: dict[str, tuple[RestartTracker, asyncio.Lock]] = {}

    async def read(self, key: ObjectKey, entry: JenkinsConfig | None) -> Controller | None:
        """The controller as it is now, or None if it has gone."""
        resource = JENKINSES if key.kind == JENKINSES.kind else STATEFUL_SETS
        body = await self.client.get(resource, key.namespace, key.name)
        return Controller(key.name, key.namespace, body, entry) if body else None

    async def inspect(self, controller: Controller, since: float = 0.0) -> Inspection:
        """Restarts before `since` are not held against it."""
        identity = uid_of(controller.body) or controller.name
        tracker, turn = self._trackers.setdefault(identity, (RestartTracker(), asyncio.Lock()))
        # The pane and a sync both look. Out of order, their pods would pass for restarts.
        async with turn:
            observed = await self.observer.observe(controller)
            observed.pod_last_seen = tracker.pod_last_seen
            observed.api = await self.probe.ask(observed)
            checks = {
                name: run_check(name, check, observed, may_repair=not self.read_only)
                for name, check in CHECKS.items()
            }
            tracker.note(observed, checks)
        checks[LOOP] = run_check(LOOP, lambda seen: restart_loop(seen, tracker, since), observed)
        return Inspection(observed, checks, tracker)
