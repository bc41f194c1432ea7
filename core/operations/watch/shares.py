"""Replicas of a watcher divide many projects among them, in each cluster.

That only saves work. Each run still takes its project's lock, and a replica that cannot tell
who else there is takes all.
"""

from __future__ import annotations

import asyncio
import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from core.concurrency import first_of, together, wait_for_event
from core.config.urls import hide_credentials, is_url
from core.fleet.order import Order
from core.fleet.shares import DIVIDED_FROM, replica_for
from core.model.errors import ClusterError
from core.model.structs import replace
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.plan.values import Options
from core.records.replicas import Replicas
from core.records.run_record import LEASE_SECONDS

_RENEW_SECONDS = 4.0


class Shares:
    def __init__(self, workspace: Workspace, options: Options, say: Callable[[str], None]) -> None:
        self._workspace, self._say = workspace, say
        selection = replace(workspace.selection, kubeconfig=None, context=None, signing_key=None)
        source = selection.source
        source = hide_credentials(source) if is_url(source) else os.path.realpath(source)
        self._group = _hash((replace(selection, source=source), options))
        self._replicas: dict[tuple[str | None, str], Replicas] = {}
        self._alive: dict[str | None, tuple[str, frozenset[str]]] = {}  # this one, and all
        self._divided: tuple[Order, object] | None = None
        self._others: set[Project] = set()  # those that fall to another replica
        self._needed: set[Project] = set()  # of those, the ones that its own come after
        self._moved: dict[Project, asyncio.Event] = {}
        self._has_looked = asyncio.Event()

    def is_ours(self, project: Project) -> bool:
        self._divide()
        return project not in self._others

    def _is_followed(self, project: Project) -> bool:
        return self.is_ours(project) or project in self._needed

    async def while_needed(self, project: Project, work: Callable[[], Awaitable[None]]) -> None:
        """A run that is under way is finished first."""
        moved = self._moved[project] = asyncio.Event()

        async def until_followed() -> None:
            while not self._is_followed(project):
                moved.clear()
                await moved.wait()

        async def until_given_up() -> None:
            while (is_followed := self._is_followed(project)) or project.running:
                moved.clear()
                await wait_for_event(moved, math.inf if is_followed else 1.0)

        try:
            await self._has_looked.wait()
            while True:
                await until_followed()
                await first_of(work(), until_given_up())
                project.forget()
        finally:
            del self._moved[project]

    async def run(self) -> None:
        while True:
            await self._renew_all()
            self._has_looked.set()
            self._divide()
            await asyncio.sleep(_RENEW_SECONDS)

    async def leave(self) -> None:
        await together(*(each.leave() for each in self._replicas.values()))

    async def _renew_all(self) -> None:
        by_context: dict[str | None, list[Project]] = defaultdict(list)
        workspace = self._workspace
        # One that cannot read the config leaves its share to those that may.
        if len(workspace.projects) >= DIVIDED_FROM and workspace.config_error is None:
            for project in workspace.projects:
                if not ((found := project.reader.project.found) and found.no_cluster):
                    by_context[project.reader.project.context].append(project)
        answers = await together(*map(self._renew, by_context.values()))
        self._alive = {
            context: each for context, each in zip(by_context, answers, strict=True) if each
        }

    async def _renew(self, projects: list[Project]) -> tuple[str, frozenset[str]] | None:
        with suppress(ClusterError, TimeoutError):
            readers = [each.reader for each in projects]
            namespace = min(
                each.project.inventory_namespace or each.project.default_namespace or "default"
                for each in readers
            )
            key = readers[0].project.context, namespace
            if key not in self._replicas:
                client = readers[0].connections.get(key[0])
                self._replicas[key] = Replicas(client, namespace, self._group)
            replicas = self._replicas[key]
            async with asyncio.timeout(LEASE_SECONDS):
                return replicas.own, await replicas.renew(_hash(sorted(p.label for p in projects)))
        return None

    def _divide(self) -> None:
        workspace, order = self._workspace, self._workspace.order
        if self._divided == (order, self._alive):
            return
        self._divided, before = (order, self._alive), (self._others, self._needed)
        self._others = {
            project
            for project in workspace.projects
            if (known := self._alive.get(project.reader.project.context))
            and replica_for(project.label, known[1]) != known[0]
        }
        own = [turn for turn, project in workspace.turns.items() if project not in self._others]
        awaited = (
            {other for turn in own for other in order.bearing_on(turn)} if self._others else ()
        )
        self._needed = {workspace.turns[turn] for turn in awaited}
        for project in (before[0] ^ self._others) | (before[1] ^ self._needed):
            project.published.set()
            if moved := self._moved.get(project):
                moved.set()
        if len(before[0]) != len(self._others):
            total = len(workspace.projects)
            self._say(f"this replica now syncs {total - len(self._others)} of {total} projects")


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
