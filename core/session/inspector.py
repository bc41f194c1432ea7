"""What the console reads on demand: logs, a live object, and what earlier syncs built."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

from core.build.values import Origin
from core.model.errors import GitopsError
from core.model.keys import Json, ObjectKey, dig
from core.model.structs import replace
from core.plan.desired.objects import Desired
from core.plan.desired.placing import place_objects
from core.plan.masking import hide_secrets_in_plan, with_object
from core.plan.proposal import Proposal
from core.plan.values import Action, Task
from core.records.past_syncs import last_to_touch, one_before
from core.records.values import SyncRecord
from core.secrets.fields import LAST_APPLIED
from core.session.pod_logs import PodLogs
from core.session.reader import Reader
from core.session.revisions import tasks_between
from core.session.values import Dependant, LogLine, ProjectView


def _masked(key: ObjectKey, live: Json, proposal: Proposal) -> Json:
    """As the live side of a diff is."""
    task = Task(key, Action.UPDATE, before=live, after=proposal.desired.bodies.get(key))
    return hide_secrets_in_plan([task], proposal.desired, proposal.observed)[0].before or {}


def _pod_spec_in(key: ObjectKey) -> tuple[str, ...]:
    template = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}
    return (*template.get(key.kind, ("spec", "template")), "spec")


def _with(body: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    fields = body if isinstance(body, dict) else {}
    return fields | {path[0]: _with(fields.get(path[0]), path[1:], value)}


class Inspector:
    def __init__(
        self,
        reader: Reader,
        view: Callable[[], ProjectView],
        proposal: Callable[[], Proposal | None],
    ) -> None:
        self._reader, self._view, self._latest = reader, view, proposal
        self._built: Desired | None = None
        self._building = asyncio.Lock()

    async def logs(
        self, key: ObjectKey, *, container: str | None = None, tail: int = 200, since: float = 0.0
    ) -> AsyncGenerator[LogLine, None]:
        """Of the object's pods, those that come later too. Pods older than `since` are left out."""

        def pods() -> list[Dependant]:
            return [pod for pod in self._view().pods_of(key) if pod.created >= int(since)]

        lines = PodLogs(self._reader.client, pods, container, tail).follow()
        async with aclosing(lines):
            async for line in lines:
                yield line

    async def live_object(self, key: ObjectKey) -> Json | None:
        """With its status, and with secret values masked. None if it does not exist."""
        proposal, client = self._proposal(), self._reader.client
        resource = proposal.desired.resource_of(key, proposal.observed.discovery)
        live = await client.get(resource, key.namespace, key.name) if resource else None
        if live is None:
            return None
        live["metadata"].pop("managedFields", None)
        (live["metadata"].get("annotations") or {}).pop(LAST_APPLIED, None)
        shown = _masked(key, live, proposal)
        owner = self._view().owner_of(key)
        if owner in proposal.desired.objects and owner != key:
            # A pod holds copies of the values in its owner's template, older ones too.
            body, place = proposal.desired.bodies[owner], _pod_spec_in(owner)
            grafted = _with(body, place, dig(live, *_pod_spec_in(key)))
            spec = dig(_masked(owner, grafted, proposal), *place)
            shown = _with(shown, _pod_spec_in(key), spec)
        return shown

    async def changes_of(self, record: SyncRecord) -> tuple[SyncRecord | None, tuple[Task, ...]]:
        """The run before this one, and how their commits' objects differ."""
        if record.commit is None:
            raise GitopsError("its files were not in Git")
        before = one_before(self._view().history, record)
        old = await self._built_at(before.commit) if before and before.commit else None
        new = await self._built_at(record.commit)
        return before, await asyncio.to_thread(tasks_between, old, new)

    def file_of(self, origin: Origin) -> Path:
        """In the work tree. Raises for one that was read from a commit, or another repository."""
        snapshot = self._proposal().desired.inputs.snapshot
        file = (snapshot.root / origin.file).absolute()
        if snapshot.confined or not file.is_file():
            raise GitopsError(
                f"{origin} is not in a work tree; open the console on a clone to edit it"
            )
        return file

    def with_object(self, task: Task) -> Task:
        """A plan leaves out the content of unchanged objects, until one is looked at."""
        proposal = self._latest()
        return with_object(task, proposal.desired, proposal.observed) if proposal else task

    async def explain(self, task: Task) -> Task:
        """With the origin of each change; for a hook, with what changed since it last ran."""
        if (proposal := self._latest()) is None:
            return task
        if task.action is Action.HOOK and not task.changes:
            task = await self._hook_since_last_run(task)
        return await asyncio.to_thread(self._reader.origins(proposal).added_to, task)

    async def _hook_since_last_run(self, task: Task) -> Task:
        """With the changes to its manifest since the commit that last ran it."""
        last, _ = last_to_touch(self._view().history, task.key) or (None, False)
        if last is None or last.commit is None or not last.restorable:
            return task
        return await self.hook_since(task, last.commit)

    async def hook_since(self, task: Task, commit: str) -> Task:
        """With the changes to its manifest since that commit."""
        desired, old = self._proposal().desired, await self._built_at(commit)
        if task.key not in old.objects or task.key not in desired.objects:
            return task
        for found in await asyncio.to_thread(tasks_between, old, desired, [task.key]):
            return replace(task, changes=found.changes, before=found.before, after=found.after)
        return task

    def _proposal(self) -> Proposal:
        if (proposal := self._latest()) is None:
            raise GitopsError(
                "there is no plan, and without a build it is not known what is secret"
            )
        return proposal

    async def _built_at(self, commit: str) -> Desired:
        proposal = self._proposal()
        async with self._building:
            for known in filter(None, (proposal.desired, self._built)):
                revision = known.inputs.snapshot.revision
                if revision.commit == commit and not revision.dirty:
                    return known
            inputs, observed = await self._reader.inputs(commit), proposal.observed
            self._built = await asyncio.to_thread(
                place_objects,
                inputs,
                proposal.desired.inventory_ref,
                observed.cluster,
                observed.discovery,
            )
            return self._built
