"""Health, with what only other objects can tell: storage classes, pods, Jenkins."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.pod_secrets import has_last_words, redactor_with, secrets_of
from core.cluster.values import Live, Unreadable
from core.config.values import HealthRule
from core.health.pods import pod_trouble
from core.health.rules import configured_rule, health_of
from core.health.status import has_report, status_of
from core.health.uptime import RUN_PODS, may_be_new, settles_at
from core.health.values import Health, HealthState
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.kinds import CLAIM, JENKINS, JOB, POD, is_custom, is_terminating, uid_of
from core.model.resources import EVENTS, PODS, STORAGE_CLASSES
from core.model.structs import replace
from core.model.times import created_at, event_time
from core.plan.proposal import Proposal
from core.plan.values import Action, Task
from core.secrets.outside_text import shown

Value = TypeVar("Value")


class HealthReader:
    def __init__(
        self,
        client: Client,
        rules: tuple[HealthRule, ...],
        jenkins: Callable[[Json], Awaitable[Health]],
    ) -> None:
        self._client = client
        self._rules = rules
        self._jenkins = jenkins
        self._binds_late: dict[str, bool] = {}
        self._old_statuses: dict[str | None, Json] = {}
        self._kinds_with_status: dict[str, set[str]] = {}  # by apiVersion
        self._asking_kinds = asyncio.Lock()
        self._settling: dict[str | None, float] = {}  # by UID: before then, its pods are not asked

    def note_write(self, before: Json, after: Json) -> None:
        """Until the status changes, it is about the object as it was."""
        if before["metadata"].get("generation") != after["metadata"].get("generation"):
            self._old_statuses[uid_of(after)] = status_of(after)

    async def read(self, live: Live) -> Health:
        if live is None:
            return Health(HealthState.MISSING, "it does not exist")
        if isinstance(live, Unreadable):
            return Health(HealthState.UNKNOWN, live.reason)
        kind, now = ObjectKey.of(live).group_kind, self._client.transport.server_time()
        is_old = self._old_statuses.get(uid_of(live)) == status_of(live)
        expected = await self._expects_status(live)
        health = health_of(live, self._rules, now, old_status=is_old, expects_status=expected)
        if not (is_terminating(live) or configured_rule(live, self._rules)):
            if kind == JENKINS:  # its operator may yet act
                health = replace(await self._jenkins(live), may_recover=True)
            elif kind == CLAIM and not health.settled and await self._awaits_consumer(live):
                health = Health(HealthState.SUSPENDED, "waits for its first consumer")
        return await self._shown(health, [live]) if health.message else health

    async def read_with_cause(self, live: Live) -> Health:
        health = await self.earned(live)
        if isinstance(live, dict) and not health.settled:
            return await self._explained(live, health)
        return health

    async def earned(self, live: Live) -> Health:
        """As `read`, but a new container without a probe counts only once it has stayed up."""
        health, now = await self.read(live), self._client.transport.server_time()
        is_healthy = health.state is HealthState.HEALTHY
        if not (isinstance(live, dict) and is_healthy and may_be_new(live, now)):
            return health
        if now >= self._settling.get(uid := uid_of(live), 0.0):
            self._settling[uid] = settles_at(live, (await self._pods(live)).values(), now)
        if now >= self._settling[uid]:
            return health
        return Health(HealthState.PROGRESSING, f"{health.message}, but only just started")

    async def read_all(self, proposal: Proposal) -> dict[ObjectKey, Health]:
        """Of every planned object that is in Git, hooks aside, each with its cause."""

        async def read(task: Task) -> tuple[ObjectKey, Health]:
            live = proposal.observed.live.objects.get(task.key)
            if live is None and task.action is Action.UNKNOWN:
                live = Unreadable(str(task.reason))
            return task.key, await self.read_with_cause(live)

        wanted = proposal.desired.objects
        tasks = [t for t in proposal.plan.tasks if t.key in wanted and not wanted[t.key].is_hook]
        return dict(await for_each(tasks, read))

    async def cause(self, live: Json) -> str | None:
        """What a pod or an event says about an object that is not ready."""
        is_pod = ObjectKey.of(live).group_kind == POD
        return await self._cause(live, {} if is_pod else await self._pods(live))

    async def _explained(self, live: Json, health: Health) -> Health:
        pods = await self._pods(live)
        if ObjectKey.of(live).group_kind == POD:
            pods = {}  # its own health has said it all
        elif ObjectKey.of(live).group_kind != JOB:  # which replaces a pod that fails
            worse = health.given_pods({name: health_of(pod) for name, pod in pods.items()})
            if worse is not health:
                return await self._shown(worse, pods.values())
        cause = await self._cause(live, pods)
        return replace(health, message=f"{health.message}; {cause}") if cause else health

    async def _pods(self, live: Json) -> dict[str, Json]:
        if ObjectKey.of(live).group_kind in (*RUN_PODS, JOB):
            with contextlib.suppress(ClusterError):
                pods = await pods_of(self._client, live)
                return {pod["metadata"]["name"]: pod for pod in pods if not is_terminating(pod)}
        return {}

    async def _cause(self, live: Json, pods: dict[str, Json]) -> str | None:
        for name, pod in pods.items():
            if trouble := pod_trouble(pod):
                return await self._shown(f"pod {name}: {trouble}", [pod])
        with contextlib.suppress(ClusterError):
            if warnings := await self._events(live, "type=Warning"):
                last = max(warnings, key=event_time)
                return await self._shown(f"{last.get('reason')}: {last.get('message')}", [live])
        return None

    async def _expects_status(self, live: Json) -> bool:
        """Whether its kind has a status subresource. It matters only while nothing has reported."""
        if not is_custom(ObjectKey.of(live)) or (status_of(live) and has_report(live)):
            return True
        async with self._asking_kinds:
            if (version := live["apiVersion"]) not in self._kinds_with_status:
                try:
                    served = await self._client.transport.request("GET", f"/apis/{version}")
                except ClusterError:
                    return True
                self._kinds_with_status[version] = {
                    each["kind"] for each in served["resources"] if each["name"].endswith("/status")
                }
        return live["kind"] in self._kinds_with_status[version]

    async def _shown(self, value: Value, subjects: Iterable[Json]) -> Value:
        pods = (each for each in subjects if each["kind"] == "Pod" and has_last_words(each))
        secrets = {secret for pod in pods for secret in secrets_of(pod)}
        return shown(value, await redactor_with(self._client, secrets))

    async def _awaits_consumer(self, claim: Json) -> bool:
        name = dig(claim, "spec", "storageClassName")
        if not name or dig(claim, "status", "phase") == "Lost":
            return False
        if "volume.kubernetes.io/selected-node" in annotations_of(claim):
            return False
        if name not in self._binds_late:
            try:
                if (found := await self._client.get(STORAGE_CLASSES, "", name)) is None:
                    return False
            except ApiError:
                return bool(await self._events(claim, "reason=WaitForFirstConsumer"))
            self._binds_late[name] = found.get("volumeBindingMode") == "WaitForFirstConsumer"
        return self._binds_late[name]

    async def _events(self, live: Json, fields: str) -> list[Json]:
        metadata = live["metadata"]
        fields += f",involvedObject.uid={metadata['uid']}"
        try:
            return await self._client.list(
                EVENTS, metadata.get("namespace", "default"), fields=fields
            )
        except ApiError:
            return []


async def pods_of(client: Client, owner: Json) -> list[Json]:
    """Oldest first, and one page at most."""
    if owner["kind"] == "Pod":
        return [owner]
    labels = dig(owner, "spec", "selector", "matchLabels")
    if not isinstance(labels, dict) or not labels:
        return []
    selector = ",".join(f"{name}={value}" for name, value in labels.items())
    page = await anext(client.pages(PODS, owner["metadata"]["namespace"], labels=selector))
    return sorted(page["items"], key=created_at)
