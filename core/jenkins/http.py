"""Requests to Jenkins, and the ways in which they fail."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Mapping
from enum import Enum, auto

import aiohttp
from msgspec import Struct
from yarl import URL

from core.cluster.network import why_no_answer
from core.model import fast_json
from core.model.errors import GitopsError
from core.model.keys import Json
from core.model.structs import Hidden, RedactedRepr

_LARGEST_REPLY = 16 << 20


class Failure(Enum):
    NO_ROUTE = auto()  # our side: says nothing about Jenkins
    UNREACHABLE = auto()
    TIMEOUT = auto()
    TLS = auto()
    STARTING = auto()
    UNAUTHORIZED = auto()
    FORBIDDEN = auto()
    NOT_FOUND = auto()
    LOGIN_PAGE = auto()
    REDIRECT = auto()
    ODD_REPLY = auto()


_BY_STATUS = {
    401: (Failure.UNAUTHORIZED, "the credentials are refused (401)"),
    403: (Failure.FORBIDDEN, "permission is denied (403)"),
    404: (Failure.NOT_FOUND, "there is no Jenkins API at this path (404)"),
    503: (Failure.STARTING, "Jenkins is starting (503)"),
}


class JenkinsError(GitopsError):
    def __init__(self, kind: Failure, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class LoginKind(Enum):
    """Whose credentials a login holds."""

    OPERATOR_TOKEN = auto()
    OPERATOR_PASSWORD = auto()
    POD = auto()
    CHART = auto()
    CONFIG = auto()


class Login(RedactedRepr, Struct, frozen=True):
    kind: LoginKind
    label: str  # says which credentials these are, without showing them
    header: Hidden[str]

    @classmethod
    def basic(cls, kind: LoginKind, label: str, user: bytes, secret: bytes) -> Login:
        return cls(kind, label, f"Basic {base64.b64encode(user + b':' + secret).decode()}")


class JenkinsHttp(Struct):
    """One session with one Jenkins. It follows no redirect, so credentials go nowhere else."""

    session: aiohttp.ClientSession
    base: URL
    seconds: float
    proxy: str | None = None
    version: str = ""

    async def get(self, path: str, login: Login | None, **query: str) -> Json:
        return await self.request("GET", path, login, query, {})

    async def request(
        self,
        method: str,
        path: str,
        login: Login | None,
        query: Mapping[str, str],
        headers: Mapping[str, str],
    ) -> Json:
        url = self.base.with_path(self.base.raw_path.rstrip("/") + path, encoded=True)
        sent = {"Accept": "application/json", **headers}
        sent |= {"Authorization": login.header} if login else {}
        try:
            async with (
                asyncio.timeout(self.seconds),
                self.session.request(
                    method, url, params=query, headers=sent, allow_redirects=False, proxy=self.proxy
                ) as reply,
            ):
                self.version = reply.headers.get("X-Jenkins", self.version)
                return self._parse(reply, await _read(reply))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise self._no_answer(error) from None

    def _parse(self, reply: aiohttp.ClientResponse, content: bytes) -> Json:
        if reply.status in _BY_STATUS:
            raise JenkinsError(*_BY_STATUS[reply.status])
        if 300 <= reply.status < 400:
            raise self._redirect(reply.headers.get("Location", ""))
        if reply.status != 200:
            raise JenkinsError(Failure.ODD_REPLY, f"the answer was HTTP {reply.status}")
        try:
            if isinstance(parsed := fast_json.loads(content), dict):
                return parsed
        except ValueError:
            if content.lstrip().startswith(b"<"):
                message = "a login page or other HTML came in place of JSON"
                raise JenkinsError(Failure.LOGIN_PAGE, message) from None
        raise JenkinsError(Failure.ODD_REPLY, "the answer is not Jenkins' JSON")

    def _redirect(self, location: str) -> JenkinsError:
        target = URL(location)
        # The query is left out: single sign-on puts tokens there.
        place = f"{target.scheme}://{target.host}{target.path}" if target.host else target.path
        if any(word in place.lower() for word in ("login", "auth", "sso", "saml", "signin")):
            message = f"it redirects to a login page, {place}, which is not followed"
            return JenkinsError(Failure.LOGIN_PAGE, message)
        return JenkinsError(Failure.REDIRECT, f"it redirects to {place}, which is not followed")

    def _no_answer(self, error: Exception) -> JenkinsError:
        if isinstance(error, TimeoutError):
            return JenkinsError(Failure.TIMEOUT, f"timed out: no answer in {self.seconds:g} s")
        if isinstance(error, aiohttp.ClientSSLError):
            return JenkinsError(Failure.TLS, why_no_answer(error))
        garbled = isinstance(error, aiohttp.ClientResponseError | ValueError)
        if garbled and not isinstance(error, aiohttp.ClientHttpProxyError):
            return JenkinsError(Failure.ODD_REPLY, "the answer is not valid HTTP")
        return JenkinsError(Failure.UNREACHABLE, why_no_answer(error))


async def _read(reply: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for chunk in reply.content.iter_any():
        content += chunk
        if len(content) > _LARGEST_REPLY:
            raise JenkinsError(Failure.ODD_REPLY, "the answer is too large to be Jenkins'")
    return bytes(content)
