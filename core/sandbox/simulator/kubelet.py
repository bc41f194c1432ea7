"""The part of the kubelet's API that serves logs and WebSocket port-forwards."""

from __future__ import annotations

import asyncio
import contextlib
import time

from aiohttp import WSMsgType, web

from core.model.keys import Json
from core.model.times import parse_time
from core.sandbox.simulator import forwards
from core.sandbox.simulator.api import key, timestamp
from core.sandbox.simulator.pods import Pods, start_time
from core.sandbox.simulator.script import log_lines, read_script

_POLL_SECONDS = 0.1


class Kubelet:
    def __init__(self, pods: Pods) -> None:
        self._pods = pods

    def application(self) -> web.Application:
        application = web.Application()
        application.router.add_get("/containerLogs/{namespace}/{pod}/{container}", self._logs)
        application.router.add_get("/portForward/{namespace}/{pod}", self._port_forward)
        application.router.add_route("*", "/{rest:.*}", _no_container)
        return application

    async def _pod(self, request: web.Request) -> Json:
        # Read afresh, since the client may have seen a status that the watch has yet to bring.
        collection, names = self._pods.collection, request.match_info
        path = collection.path(
            {"metadata": {"namespace": names["namespace"], "name": names["pod"]}}
        )
        if pod := await collection.api.send("GET", path):
            return pod
        raise web.HTTPNotFound(text=f'pod "{names["pod"]}" does not exist')

    async def _logs(self, request: web.Request) -> web.StreamResponse:
        pod, container = await self._pod(request), request.match_info["container"]
        follow, previous, stamped = (
            request.query.get(name) == "true" for name in ("follow", "previous", "timestamps")
        )
        _require_log(pod, container, previous)
        lines, delay = log_lines(pod, container), read_script(pod).delay
        since = self._pods.delayed_since.get(pod["metadata"]["uid"])
        crash = _container_status(pod, container).get("lastState", {}).get("terminated", {})
        crashed_at = parse_time(crash.get("startedAt"))
        began, delay = (crashed_at, 0) if crashed_at else (since or start_time(pod), delay)
        times = [began + delay * i / len(lines) for i in range(len(lines))]
        written = sum(since is None or moment <= time.time() for moment in times)
        first = max(0, written - int(request.query.get("tailLines", written)))
        room = int(request.query.get("limitBytes", 2**62))

        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        for index in range(first, len(lines) if follow else written):
            while index >= written and time.time() < times[index]:
                if not self._is_running(pod, container):
                    return response
                await asyncio.sleep(_POLL_SECONDS)
            stamp = f"{timestamp(times[index])} " if stamped else ""
            data = f"{stamp}{lines[index]}\n".encode()[:room]
            await response.write(data)
            if not (room := room - len(data)):
                return response
        while follow and not previous and self._is_running(pod, container):
            await asyncio.sleep(_POLL_SECONDS)
        return response

    def _is_running(self, pod: Json, container: str) -> bool:
        known = self._pods.collection.items.get(key(pod))
        if known is None or known["metadata"]["uid"] != pod["metadata"]["uid"]:
            return False
        newest = max(pod, known, key=lambda each: int(each["metadata"]["resourceVersion"]))
        return "running" in _container_status(newest, container).get("state", {})

    async def _port_forward(self, request: web.Request) -> web.StreamResponse:
        """Each port has a data channel and an error channel; both open with the port's number."""
        pod = await self._pod(request)
        ports = [int(p) for each in request.query.getall("port", []) for p in each.split(",")]
        if not ports:
            raise web.HTTPBadRequest(text='query parameter "port" is required')
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"], compress=False)
        await socket.prepare(request)
        for channel in range(2 * len(ports)):
            await socket.send_bytes(bytes([channel]) + ports[channel // 2].to_bytes(2, "little"))

        readers: dict[int, asyncio.StreamReader] = {}
        writers: dict[int, asyncio.StreamWriter] = {}
        for index, port in enumerate(ports):
            try:
                readers[2 * index], writers[2 * index] = await forwards.connect(*key(pod), port)
            except ConnectionError as error:
                await socket.send_bytes(bytes([2 * index + 1]) + str(error).encode())

        async def relay(channel: int) -> None:
            with contextlib.suppress(OSError):
                while data := await readers[channel].read(32768):
                    await socket.send_bytes(bytes([channel]) + data)

        async def relay_all() -> None:
            await asyncio.gather(*map(relay, readers))
            await socket.close()

        replies = asyncio.create_task(relay_all())
        try:
            async for message in socket:
                has_data = message.type is WSMsgType.BINARY and message.data
                if has_data and (writer := writers.get(message.data[0])):
                    writer.write(message.data[1:])
                    with contextlib.suppress(OSError):
                        await writer.drain()
            for writer in writers.values():
                writer.close()
            await replies
        finally:
            replies.cancel()
            for writer in writers.values():
                writer.close()
        return socket


def _container_status(pod: Json, container: str) -> Json:
    status = pod["status"]
    every = status.get("containerStatuses", []) + status.get("initContainerStatuses", [])
    return next((each for each in every if each["name"] == container), {})


def _require_log(pod: Json, container: str, previous: bool) -> None:
    status = _container_status(pod, container)
    subject = f'container "{container}" in pod "{key(pod)[1]}"'
    if status.get("lastState"):
        return
    if previous:
        raise web.HTTPBadRequest(text=f"previous terminated {subject} not found")
    state = status.get("state") or {"waiting": {}}
    if "waiting" in state:
        reason = state["waiting"].get("reason", "ContainerCreating")
        raise web.HTTPBadRequest(text=f"{subject} is waiting to start: {reason}")


async def _no_container(_: web.Request) -> web.Response:
    raise web.HTTPNotImplemented(text="no container runs in the sandbox")
