"""One look at one controller: read, ask, check, remember."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from core.cluster.client import Client
from core.jenkins.access import Access
from core.jenkins.checks import CHECKS, run_check
from core.jenkins.controller import JENKINSES, STATEFUL_SETS, Controller
from core.jenkins.facts import Facts
from core.jenkins.loops import LOOP, Memory, restart_loop
from core.jenkins.probe import Probe
from core.jenkins.reading import Reader
from core.model.config import Config, JenkinsConfig, Selection
from core.model.jenkins import CheckResult
from core.model.keys import ObjectKey
from core.model.kinds import uid_of


@dataclass(frozen=True)
class Examination:
    facts: Facts
    checks: dict[str, CheckResult]
    memory: Memory


class Examiner:
    def __init__(
        self, client: Client, config: Config, selection: Selection, namespace: str
    ) -> None:
        self.client = client
        self.read_only = selection.read_only or client.transport.read_only
        self.reader = Reader(client)
        self.access = Access(client, self.reader, config, selection, namespace)
        self.probe = Probe(self.access)
        self._memories: dict[str, tuple[Memory, asyncio.Lock]] = {}

    async def read(self, key: ObjectKey, entry: JenkinsConfig | None) -> Controller | None:
        """The controller as it is now, or None if it has gone."""
        resource = JENKINSES if key.kind == JENKINSES.kind else STATEFUL_SETS
        body = await self.client.get(resource, key.namespace, key.name)
        return Controller(key.name, key.namespace, body, entry) if body else None

    async def examine(self, controller: Controller, since: float = 0.0) -> Examination:
        """Restarts before `since` are not held against it."""
        identity = uid_of(controller.body) or controller.name
        memory, turn = self._memories.setdefault(identity, (Memory(), asyncio.Lock()))
        # The pane and a sync both look. Out of order, their pods would pass for restarts.
        async with turn:
            facts = await self.reader.facts(controller)
            facts.pod_last_seen = memory.pod_last_seen
            facts.api = await self.probe.ask(facts)
            checks = {
                name: run_check(name, check, facts, may_repair=not self.read_only)
                for name, check in CHECKS.items()
            }
            memory.note(facts, checks)
        checks[LOOP] = run_check(LOOP, lambda seen: restart_loop(seen, memory, since), facts)
        return Examination(facts, checks, memory)
