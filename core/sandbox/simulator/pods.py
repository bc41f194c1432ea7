"""Schedule pods, and take them through their lives. No container runs."""

from __future__ import annotations

import asyncio
import itertools
import time
from functools import partial
from typing import Any

from core.model.keys import Json, annotations_of
from core.model.times import parse_time
from core.sandbox.simulator.api import PREFIX, Api, Collection, condition, timestamp
from core.sandbox.simulator.config_maps import first_missing
from core.sandbox.simulator.node import NODE
from core.sandbox.simulator.pod_status import pod_status, running, terminated, waiting
from core.sandbox.simulator.script import Script, read_script

_EVENT_BACKLOG = 1000
_MOMENT_SECONDS = 0.5  # how long a container that exits at once is seen to run


def is_finished(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def _what_matters(pod: Json) -> object:
    """What decides a pod's life. The simulator's own writes change none of it."""
    return (
        "deletionTimestamp" in pod["metadata"],
        bool(pod["spec"].get("schedulingGates")),
        [container["image"] for container in pod["spec"]["containers"]],
        {name: value for name, value in annotations_of(pod).items() if name.startswith(PREFIX)},
    )


def _is_probed(pod: Json) -> bool:
    return any(
        each.keys() & {"readinessProbe", "startupProbe"} for each in pod["spec"]["containers"]
    )


def start_time(pod: Json) -> float:
    text = pod["status"].get("startTime") or pod["metadata"]["creationTimestamp"]
    return parse_time(text) or 0.0


class Pods:
    def __init__(self, api: Api) -> None:
        self.collection = Collection(api, "/api/v1", "pods")
        self.collection.what_matters = _what_matters
        # When each pod that is within its delay began it; status keeps whole seconds only.
        self.delayed_since: dict[str, float] = {}
        self._api = api
        self._events: asyncio.Queue[Json] = asyncio.Queue()

    async def live(self, pod: Json) -> None:
        if "deletionTimestamp" in pod["metadata"]:
            await self._finish_deletion(pod)
        elif not is_finished(pod) and not pod["spec"].get("schedulingGates"):
            script = read_script(pod)
            if pod["spec"].get("nodeName") or await self._schedule(pod, script):
                await self._run(pod, script)

    async def send_events(self) -> None:
        """One at a time, so that events never slow the pods down."""
        while True:
            event = await self._events.get()
            namespace = event["involvedObject"]["namespace"]
            await self._api.send("POST", f"/api/v1/namespaces/{namespace}/events", event)

    async def _schedule(self, pod: Json, script: Script) -> bool:
        metadata = pod["metadata"]
        if script.outcome == "pending":
            message = "0/1 nodes are available: 1 Insufficient cpu."
            refusal = condition("PodScheduled", False, "Unschedulable", message)
            await self.collection.set_status(pod, {"conditions": [refusal]})
            self._event(pod, "FailedScheduling", message, "Warning")
            return False
        binding = {
            "metadata": {"name": metadata["name"], "uid": metadata["uid"]},
            "target": {"name": NODE},
        }
        if await self._api.send("POST", self.collection.path(pod) + "/binding", binding):
            message = f"Successfully assigned {metadata['namespace']}/{metadata['name']} to {NODE}"
            self._event(pod, "Scheduled", message)
        return True

    async def _run(self, pod: Json, script: Script) -> None:
        await self._await_config_maps(pod)
        started = time.time()
        name, image = (pod["spec"]["containers"][0][field] for field in ("name", "image"))
        policy = pod["spec"]["restartPolicy"]
        report = partial(self._report, pod, started)
        if script.problem:
            self._event(pod, "Failed", f"Error: {script.problem}", "Warning")
            return await report("Pending", waiting("CreateContainerConfigError", script.problem))
        if script.outcome == "image-pull":
            if script.delay:
                await report("Pending", waiting("ContainerCreating", ""))
                await asyncio.sleep(script.delay)
            self._event(pod, "Failed", f'Failed to pull image "{image}": not found', "Warning")
            message = f'Back-off pulling image "{image}"'
            return await report("Pending", waiting("ImagePullBackOff", message))

        self._event(pod, "Pulled", f'Container image "{image}" already present on machine')
        self._event(pod, "Created", f"Created container: {name}")
        if script.outcome == "no-program":
            message = "exec: no such file or directory"
            self._event(pod, "Failed", f"Error: {message}", "Warning")
            if policy != "Never":
                ending = terminated(started, script.exit_code)
                await report("Running", waiting("RunContainerError", message), last_state=ending)
                await asyncio.sleep(_MOMENT_SECONDS)
            return await self._end(pod, script, started, ready_for=0)

        self._event(pod, "Started", f"Started container {name}")
        # Without a probe, a container is Ready until it ends. If it stays, its delay is its probe.
        ends = policy != "Always" or script.outcome in ("crash", "fail")
        is_ready = ends and not _is_probed(pod) and script.outcome != "unready"
        ready_for = (script.delay or _MOMENT_SECONDS) if is_ready and policy == "Always" else 0
        if delay := script.delay or ready_for:
            self.delayed_since[pod["metadata"]["uid"]] = started
            try:
                await report("Running", running(started), ready=is_ready)
                await asyncio.sleep(started + delay - time.time())
            finally:
                self.delayed_since.pop(pod["metadata"]["uid"], None)

        stays_unready = script.outcome in ("unready", "pending")
        if stays_unready or (script.outcome == "crash" and script.delay and _is_probed(pod)):
            self._event(pod, "Unhealthy", "Readiness probe failed: connection refused", "Warning")
        if stays_unready:
            return await report("Running", running(started), ready=False)
        if script.outcome is None and policy == "Always":
            return await report("Running", running(started), ready=True)
        return await self._end(pod, script, started, ready_for)

    async def _report(
        self, pod: Json, started: float, phase: str, state: Json, **details: Any
    ) -> None:
        await self.collection.set_status(pod, pod_status(pod, started, phase, state, **details))

    async def _await_config_maps(self, pod: Json) -> None:
        told = None
        while missing := await first_missing(self._api, pod):
            if missing != told:
                told, reason = missing, "FailedMount" if missing.is_volume else "Failed"
                self._event(pod, reason, f"Error: {missing.message}", "Warning")
                state = waiting("CreateContainerConfigError", missing.message)
                state = waiting("ContainerCreating", "") if missing.is_volume else state
                await self._report(pod, time.time(), "Pending", state)
            await asyncio.sleep(1)

    async def _end(self, pod: Json, script: Script, started: float, ready_for: float) -> None:
        """`ready_for` is how long the container is Ready after each restart."""
        name, policy = pod["spec"]["containers"][0]["name"], pod["spec"]["restartPolicy"]
        report = partial(self._report, pod, started)
        ending = terminated(started, code := script.exit_code)
        if script.outcome is None or policy == "Never":
            return await report("Failed" if script.outcome else "Succeeded", ending)

        self._event(pod, "BackOff", f"Back-off restarting failed container {name}", "Warning")
        for restarts in itertools.count(1):
            # A Job counts restarts against its backoffLimit, and `fail` should get there soon.
            hurry = script.outcome == "fail" and policy == "OnFailure" and restarts < 20
            pause = 0.2 if hurry else min(2**restarts, 300)
            message = f"back-off {pause}s restarting failed container={name}"
            state, ending = waiting("CrashLoopBackOff", message), terminated(time.time(), code)
            await report("Running", state, restarts=restarts, last_state=ending)
            await asyncio.sleep(pause)
            if ready_for:
                state = running(time.time())
                await report("Running", state, ready=True, restarts=restarts + 1, last_state=ending)
                await asyncio.sleep(ready_for)
        return None

    async def _finish_deletion(self, pod: Json) -> None:
        if pod["spec"].get("nodeName") and not is_finished(pod):
            self._event(
                pod, "Killing", f"Stopping container {pod['spec']['containers'][0]['name']}"
            )
            if pod["metadata"].get("finalizers"):  # a Job waits to see how its pod ended
                started = start_time(pod)
                status = pod_status(pod, started, "Failed", terminated(started, 143))
                await self.collection.set_status(pod, status)
        await self.collection.delete(pod)

    def _event(self, pod: Json, reason: str, message: str, kind: str = "Normal") -> None:
        if kind == "Normal" and self._events.qsize() >= _EVENT_BACKLOG:
            return  # a real kubelet sheds events under load too
        metadata, now = pod["metadata"], timestamp()
        identity = {field: metadata[field] for field in ("name", "namespace", "uid")}
        source = "default-scheduler" if "Schedul" in reason else "kubelet"
        self._events.put_nowait(
            {
                "metadata": {"name": f"{metadata['name'][:200]}.{time.time_ns():x}"},
                "involvedObject": {"apiVersion": "v1", "kind": "Pod", **identity},
                "reason": reason,
                "message": message,
                "type": kind,
                "count": 1,
                "firstTimestamp": now,
                "lastTimestamp": now,
                "source": {"component": source, "host": NODE},
            }
        )
