"""The one place where requests leave: read-only mode, logins, deadlines and retries."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from core.cluster.credentials import Credentials, Login
from core.cluster.errors import (
    ApiError,
    LoginError,
    ReadOnlyError,
    Unreachable,
    parse_failure,
    parse_warnings,
)
from core.cluster.exec_plugin import LendTerminal
from core.cluster.kubeconfig import Target
from core.cluster.network import why_no_answer
from core.cluster.proxy import route_to
from core.cluster.read_only import changes_nothing
from core.cluster.redirects import MOST_REDIRECTS, REDIRECTS, redirected
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json
from core.secrets.outside_text import shown
from core.secrets.redactor import Redactor

# Awaited before each attempt at a write. It raises when the writer has lost its lock.
Fence = Callable[[], Awaitable[None]]

CONCURRENCY = 24
_FIRST_CONTACT_SECONDS = 8.0
_FIRST_CONTACT_PATIENCE = 1.5
_SERVER_ERROR_RETRIES = 6
_INVITED_RETRIES = 10  # by Retry-After, as in kubectl
_log = logging.getLogger(__name__)


def request_timeout() -> float:
    """How long one attempt may go without an answer. Retries go on for twice as long."""
    with contextlib.suppress(ValueError):
        if (seconds := float(os.environ.get("GITOPS_TUI_REQUEST_TIMEOUT", ""))) > 0:
            return seconds
    return 30.0


def _retry_after(reply: aiohttp.ClientResponse) -> float:
    asked = reply.headers.get("Retry-After", "")
    return min(int(asked), 30) if asked.isdecimal() else 0


class Transport:
    def __init__(
        self, target: Target, *, read_only: bool = False, lend_terminal: LendTerminal | None = None
    ) -> None:
        self.target = target
        self.read_only = read_only
        self.credentials = Credentials(target, lend_terminal)
        self.redactor = Redactor()
        self.timeout = request_timeout()
        self.last_contact: float | None = None
        self._clock_offset = 0.0
        self._date = ""
        self._quiet_until = 0.0
        self._slots = asyncio.Semaphore(CONCURRENCY)
        self._route = route_to(target)
        encoding = "identity" if target.cluster.get("disable-compression") else "gzip"
        self._session = aiohttp.ClientSession(
            connector=self._route.connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "gitops-tui", "Accept-Encoding": encoding},
        )

    async def close(self) -> None:
        await self._session.close()

    def server_time(self) -> float:
        """The server's clock, to about a second: bastions' own clocks disagree."""
        return time.time() + self._clock_offset

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        fence: Fence | None = None,
        urgent: float | None = None,
        warnings: list[str] | None = None,
    ) -> Json:
        """Retries, so every write must be safe to repeat.

        `urgent` is a short deadline for a heartbeat, which also skips the queue.
        `warnings` gains the server's, masked and once each, whether it accepts or refuses.
        """
        began, attempt, server_errors = time.monotonic(), 0, 0
        while True:
            attempt += 1
            try:
                async with contextlib.nullcontext() if urgent else self._slots:
                    if attempt == 1:
                        began = time.monotonic()
                    if not urgent and (pause := self._quiet_until - time.monotonic()) > 0:
                        await asyncio.sleep(pause)
                    if fence is not None:
                        await fence()
                    deadline = urgent or self._deadline()
                    sending = self.open(method, path, query, body, headers, deadline, warnings)
                    async with sending as reply:
                        return self._parse(await reply.read())
            except Unreachable:
                if time.monotonic() - began > (urgent or self.patience):
                    raise
                asked = 0.0
            except ApiError as error:
                server_errors += error.status != 429
                asked = error.retry_after
                # A server that says when to come back is there, even at first contact.
                patience = urgent or (self._longest_outage if asked else self.patience)
                if (
                    not error.passing
                    or server_errors > (_INVITED_RETRIES if asked else _SERVER_ERROR_RETRIES)
                    or time.monotonic() - began > patience
                ):
                    raise
            backoff = min(0.05 * 2 ** min(attempt, 8), 2.0) * random.uniform(0.5, 1)
            await asyncio.sleep(backoff if urgent else max(backoff, asked))

    @contextlib.asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        body: Any,
        headers: Mapping[str, str] | None,
        silence: float | None,
        warnings: list[str] | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """One attempt, whose reply may be a stream that is quiet for up to `silence` seconds."""
        url = self._checked_url(method, path, query or {})
        data = None if body is None else fast_json.dumps_as_yaml(body)
        wanted = {"Accept": "application/json", "Content-Type": "application/json"}
        wanted.update(headers or {})
        limits = aiohttp.ClientTimeout(connect=self._deadline(), sock_read=silence)
        for renewed in (False, True):
            login = await self.credentials.current()
            try:
                async with asyncio.timeout(silence or self.timeout):
                    options = self._options(login, wanted) | {"data": data, "timeout": limits}
                    reply = await self._send(method, url, options)
                async with reply:
                    _log.debug("%s %s: %s", method, url.path_qs, reply.status)
                    if warnings is not None and "Warning" in reply.headers:
                        self._note_warnings(reply, body, warnings)
                    if reply.status == 401:
                        self.credentials.reject(login)
                        if renewed:
                            raise self._expired()
                        continue
                    if reply.status >= 300:
                        raise self._refusal(reply, await reply.read(), body)
                    self._heard(reply)
                    yield reply
                    return
            except self._route.failures as error:
                _log.debug("%s %s: %s", method, url.path_qs, type(error).__name__)
                raise self._no_answer(error) from None

    @contextlib.asynccontextmanager
    async def websocket(
        self, path: str, query: list[tuple[str, str]], protocol: str
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse[Any]]:
        """A port-forward or an exec. Failures inside the block are the caller's to name."""
        url = self._checked_url("GET", path, {}).with_query(query)
        login = await self.credentials.current()
        try:
            async with asyncio.timeout(self.timeout):
                socket = await self._session.ws_connect(
                    url, protocols=(protocol,), max_msg_size=0, **self._options(login, {})
                )
        except aiohttp.WSServerHandshakeError as error:
            if error.status == 401:
                self.credentials.reject(login)
                raise self._expired() from None
            raise ApiError(error.status, f"HTTP {error.status} from {path}") from None
        except self._route.failures as error:
            raise self._no_answer(error) from None
        async with socket:
            yield socket

    async def _send(self, method: str, asked: URL, options: Json) -> aiohttp.ClientResponse:
        url = asked
        for _ in range(MOST_REDIRECTS):
            reply = await self._session.request(method, url, allow_redirects=False, **options)
            if reply.status not in REDIRECTS or "Location" not in reply.headers:
                return reply
            reply.release()
            url = redirected(self.target, asked, reply)
        raise ApiError(reply.status, f"{self._where()} redirects without end")

    def _checked_url(self, method: str, path: str, query: Mapping[str, str]) -> URL:
        if self.read_only and not changes_nothing(method, path, query):
            raise ReadOnlyError(f"read-only mode: {method} {path} was not sent")
        tail = f"?{urlencode(query)}" if query else ""
        return URL(f"{self.target.server}{path}{tail}", encoded=True)

    def _options(self, login: Login, headers: Mapping[str, str]) -> dict[str, Any]:
        secure = self.target.server.startswith("https:")
        return {
            "headers": [*login.headers, *headers.items()],
            "ssl": login.tls,
            "proxy": self._route.http_proxy,
            "server_hostname": self.target.cluster.get("tls-server-name") if secure else None,
        }

    def _deadline(self) -> float:
        return self.timeout if self.last_contact else min(self.timeout, _FIRST_CONTACT_SECONDS)

    @property
    def patience(self) -> float:
        """How long an outage may last before a request gives up."""
        return self._longest_outage if self.last_contact else _FIRST_CONTACT_PATIENCE

    @property
    def _longest_outage(self) -> float:
        return max(2 * self.timeout, 20)

    def _heard(self, reply: aiohttp.ClientResponse) -> None:
        self.last_contact = time.time()
        if (date := reply.headers.get("Date", "")) != self._date:
            self._date = date
            with contextlib.suppress(ValueError):
                offset = parsedate_to_datetime(date).timestamp() + 0.5 - self.last_contact
                self._clock_offset = offset if abs(offset) > 1.5 else 0.0

    def _note_warnings(self, reply: aiohttp.ClientResponse, sent: Any, found: list[str]) -> None:
        texts = self._masker(sent)(parse_warnings(reply.headers.getall("Warning")))
        found += (text for text in dict.fromkeys(texts) if text not in found)

    def _masker(self, sent: Any) -> Callable[[Any], Any]:
        return partial(
            shown, redactor=self.redactor, about=sent if isinstance(sent, dict) else None
        )

    def _parse(self, content: bytes) -> Json:
        with contextlib.suppress(ValueError):
            if isinstance(parsed := fast_json.loads(content), dict):
                return parsed
        raise ApiError(502, f"{self._where()} did not answer as a Kubernetes API server does")

    def _refusal(self, reply: aiohttp.ClientResponse, content: bytes, sent: Any) -> ApiError:
        if reply.status < 500:
            self._heard(reply)
        if reply.status == 429:
            # Every request waits, not just this one: the server asked the client to slow down.
            seconds = _retry_after(reply) or 0.2
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)
        message, causes = parse_failure(reply.status, content)
        refusal = ApiError(reply.status, message, causes, self._masker(sent))
        refusal.retry_after = _retry_after(reply)
        return refusal

    def _where(self) -> str:
        return f'context "{self.target.context}" ({URL(self.target.server).with_user(None)})'

    def _expired(self) -> LoginError:
        return LoginError(
            f"{self._where()} refused the credentials (401 Unauthorized): "
            "the login has expired or is wrong; log in again"
        )

    def _no_answer(self, error: Exception) -> ClusterError:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", "")
            return ClusterError(f"the certificate of {self._where()} is not trusted: {reason}")
        return Unreachable(f"cannot reach the cluster of {self._where()}: {why_no_answer(error)}")
