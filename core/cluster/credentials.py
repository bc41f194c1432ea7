"""Turns a kubeconfig user into headers and TLS settings, and renews them when they expire."""

from __future__ import annotations

import asyncio
import base64
import math
import ssl
import time
from functools import partial
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from core.cluster.errors import LoginError
from core.cluster.exec_plugin import LendTerminal, run_plugin
from core.cluster.kubeconfig import Target, material
from core.cluster.oidc import OidcTokens
from core.cluster.tls import tls_context
from core.model.errors import ClusterError
from core.model.keys import Json, dig
from core.model.structs import Hidden, RedactedRepr
from core.model.times import parse_time

# A failed login is not tried again by each of the requests that were waiting for it.
_FAILURE_SECONDS = 2.0
# A plugin that keeps failing must not keep taking the terminal from the console.
_LENDING_GAP_SECONDS = 60.0


class Login(RedactedRepr, Struct, frozen=True, eq=False):
    headers: Hidden[tuple[tuple[str, str], ...]]
    tls: ssl.SSLContext
    expires: float = math.inf


class Credentials:
    def __init__(self, target: Target, lend_terminal: LendTerminal | None = None) -> None:
        self.target = target
        self.lend_terminal = lend_terminal
        self._login: Login | None = None
        self._failure: tuple[float, LoginError] | None = None
        self._contexts: dict[bytes | None, ssl.SSLContext] = {}
        self._lend_again = 0.0
        self._file_token = ""
        self._oidc = OidcTokens()
        self._renewing = asyncio.Lock()

    async def current(self) -> Login:
        async with self._renewing:
            if self._login is None or self._login.expires <= time.time():
                if self._failure and time.monotonic() - self._failure[0] < _FAILURE_SECONDS:
                    raise self._failure[1]
                try:
                    self._login = await self._log_in()
                except LoginError as error:
                    self._failure = (time.monotonic(), error)
                    raise
            return self._login

    def reject(self, login: Login) -> None:
        """The server answered 401 to this login."""
        if self._login is login:
            self._login = None
            self.target = self.target.renewed()

    async def _ask_plugin(self) -> Json:
        if self.lend_terminal is None:
            return await run_plugin(self.target, None, may_print=True)
        lend = self.lend_terminal if time.monotonic() >= self._lend_again else None
        try:
            return await run_plugin(self.target, lend)
        except LoginError:
            if lend is not None:
                self._lend_again = time.monotonic() + _LENDING_GAP_SECONDS
            raise

    async def _log_in(self) -> Login:
        # Like kubectl, use no credentials over plain HTTP.
        user = self.target.user if self.target.server.startswith("https:") else {}
        token, expires = user.get("token"), math.inf
        certificate, key = material(user, "client-certificate"), material(user, "client-key")
        if user.get("tokenFile"):
            token, expires = self._read_token(user["tokenFile"], token), time.time() + 60
        elif token or user.get("username"):
            pass
        elif user.get("exec") and not certificate:
            status = await self._ask_plugin()
            token = status.get("token")
            certificate = str(status.get("clientCertificateData") or "").encode()
            key = str(status.get("clientKeyData") or "").encode()
            expires = parse_time(status.get("expirationTimestamp")) or math.inf
            # A plugin that hands out stale dates is not run for every request.
            expires = max(expires - 1, time.time() + 1)
        elif dig(user, "auth-provider", "name") == "oidc":
            # A thread is not cancelled: a refresh token that was spent must have its heir stored.
            asking = partial(self._oidc.current, self.target)
            token, expires = await asyncio.to_thread(lambda: asyncio.run(asking()))
        elif user.get("auth-provider"):
            token = await asyncio.to_thread(_provider_token, self.target)
        if certificate and not key and not _authorization(user, token):
            raise LoginError(f'context "{self.target.context}": its client certificate has no key')
        pem = certificate + b"\n" + key if certificate and key else None
        if pem not in self._contexts:
            self._contexts = {pem: tls_context(self.target, pem)}
        headers = (*_authorization(user, token), *_impersonation(self.target.user))
        if not all(value.isprintable() for _, value in headers):
            raise ClusterError(f'context "{self.target.context}": its token has a line break')
        return Login(headers, self._contexts[pem], expires)

    def _read_token(self, path: str, inline: object) -> object:
        """While the file is missing or empty, as when it is rotated, the last token serves."""
        try:
            self._file_token = Path(path).read_text(errors="replace").strip() or self._file_token
            trouble: str | None = "it is empty"
        except OSError as error:
            trouble = error.strerror
        if not (token := self._file_token or inline):
            raise LoginError(f"cannot read the token file {path}: {trouble}")
        return token


def _authorization(user: Json, token: object) -> list[tuple[str, str]]:
    if token:
        return [("Authorization", f"Bearer {str(token).strip()}")]
    if user.get("username"):
        pair = f"{user['username']}:{user.get('password', '')}".encode()
        return [("Authorization", f"Basic {base64.b64encode(pair).decode()}")]
    return []


def _impersonation(user: Json) -> list[tuple[str, str]]:
    headers = [("Impersonate-Group", str(group)) for group in user.get("as-groups") or ()]
    for name, header in (("as", "Impersonate-User"), ("as-uid", "Impersonate-Uid")):
        if user.get(name):
            headers.append((header, str(user[name])))
    for name, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Impersonate-Extra-{quote(name, safe='')}", str(v)) for v in values]
    return headers


def _provider_token(target: Target) -> str:
    """The other `auth-provider` logins, such as gcp, are left to the kubernetes library."""
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    single = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "http://unused"}}],
        "users": [{"name": "u", "user": {"auth-provider": target.user["auth-provider"]}}],
    }
    settings = Configuration()
    try:
        KubeConfigLoader(single).load_and_set(settings)
        return str(next(iter(settings.api_key.values()))).removeprefix("Bearer ")
    except Exception as error:  # the library raises whatever its own dependencies do
        raise LoginError(
            f'context "{target.context}": its auth-provider gave no token '
            f"({type(error).__name__}); log in again"
        ) from None
