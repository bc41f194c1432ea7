"""A loopback proxy before the real API server, which breaks the requests that it is told to."""

import asyncio
import contextlib
import json
import ssl
import threading
from collections import Counter

import aiohttp
from aiohttp import web
from yarl import URL

BODY = web.RequestKey("body", bytes)
_FORWARDED = ("accept", "authorization", "content-type", "impersonate-")
_GONE = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}}


def is_write(request):
    harmless = "dryRun" in request.query or "selfsubject" in request.path
    return request.method != "GET" and not harmless


def is_watch(request):
    return "watch" in request.query


def first(count, fault, when):
    """A rule that breaks the first requests for which `when` holds."""
    left = [count]

    def rule(request):
        if left[0] and when(request):
            left[0] -= 1
            return fault
        return None

    return rule


class FaultProxy:
    """`rule(request)` gives None, an HTTP status, a whole web.Response, or a fault's name.

    reset-before, reset-after: the connection dies before or after the request took effect.
    hang: no reply. silent: headers, then nothing. gone: a watch that reports 410.
    plain-accept: the Accept header is dropped. `after(request)` runs once it took effect.
    """

    def __init__(self, sandbox, folder):
        self.rule = self.after = lambda request: None
        self.faults = Counter()
        self.most_at_once = self._at_once = 0
        self.kubeconfig = folder / "proxy.kubeconfig"
        self._sandbox = sandbox
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        port = self._call(self._start())
        content = json.loads(self._sandbox.kubeconfig.read_text())
        content["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{port}"
        self.kubeconfig.write_text(json.dumps(content))
        return self

    def __exit__(self, *_):
        self._call(self._runner.cleanup())
        self._call(self._session.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def cut_connections(self):
        for handler in self._runner.server.connections:
            if handler.transport:
                self._loop.call_soon_threadsafe(handler.transport.abort)

    def _call(self, job):
        return asyncio.run_coroutine_threadsafe(job, self._loop).result()

    async def _start(self):
        upstream = ssl.create_default_context(cafile=self._sandbox.ca_file)
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=upstream, limit=0))
        serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        serving.load_cert_chain(self._sandbox.folder / "apiserver.pem")
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=serving).start()
        return self._runner.addresses[0][1]

    async def _handle(self, request):
        body = request[BODY] = await request.content.read()
        fault = self.rule(request)
        if isinstance(fault, web.Response):
            self.faults[fault.status] += 1
            return fault
        self.faults[fault] += 1
        if isinstance(fault, int):
            headers = {"Retry-After": "1"} if fault == 429 else {}
            return web.Response(status=fault, text="try later", headers=headers)
        if fault == "gone":
            return web.Response(text=json.dumps(_GONE) + "\n")
        if fault == "silent":
            await web.StreamResponse().prepare(request)
        if fault in ("hang", "silent"):
            await asyncio.sleep(300)
        if fault != "reset-before":
            self._at_once += not is_watch(request)
            self.most_at_once = max(self.most_at_once, self._at_once)
            try:
                with contextlib.suppress(aiohttp.ClientError, ConnectionError):
                    if (response := await self._forward(request, body, fault)) is not None:
                        return response
            finally:
                self._at_once -= not is_watch(request)
        if request.transport:
            request.transport.abort()
        return web.Response()

    async def _forward(self, request, body, fault):
        wanted = _FORWARDED[1:] if fault == "plain-accept" else _FORWARDED
        headers = [(k, v) for k, v in request.headers.items() if k.lower().startswith(wanted)]
        url = URL(self._sandbox.url + request.raw_path, encoded=True)
        async with self._session.request(
            request.method, url, data=body or None, headers=headers
        ) as reply:
            self.after(request)
            if fault == "reset-after":
                return None
            if not is_watch(request) and "follow" not in request.query:
                content = await reply.read()
                media = {"Content-Type": reply.headers.get("Content-Type", "text/plain")}
                return web.Response(status=reply.status, body=content, headers=media)
            response = web.StreamResponse(status=reply.status)
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
            return response
