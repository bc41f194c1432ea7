"""The `oidc` auth-provider: refreshes the ID token, and stores the new tokens as kubectl does."""

from __future__ import annotations

import base64
import contextlib
import logging
import math
import time
from typing import Any
from urllib.parse import quote_plus

import aiohttp
from yarl import URL

from core.cluster.errors import LoginError
from core.cluster.kubeconfig import Target
from core.cluster.network import why_no_answer
from core.cluster.proxy import route_to
from core.cluster.tls import tls_context
from core.cluster.token_store import store_tokens, turn_to_refresh
from core.model import fast_json
from core.model.keys import Json, dig
from core.model.text import one_line

_EARLY_SECONDS = 10.0
_ANSWER_SECONDS = 20.0
_log = logging.getLogger(__name__)


class OidcTokens:
    def __init__(self) -> None:
        # Tokens that the kubeconfig could not take, by the spent refresh token that it still holds.
        self._unstored: dict[object, Json] = {}

    async def current(self, target: Target) -> tuple[str, float]:
        """The ID token, and when to ask again. It blocks, so give it a thread."""
        settings = self._settings(target)
        if _good_until(settings) <= time.time():
            with turn_to_refresh(target):
                target = target.renewed()  # another program may have spent the refresh token
                settings = self._settings(target)
                if _good_until(settings) <= time.time():
                    settings |= await _refresh(target, settings)
                    self._store(target, settings)
        # A provider whose clock is behind ours is not asked for every request.
        return settings["id-token"], max(_good_until(settings), time.time() + 5)

    def _settings(self, target: Target) -> Json:
        stored = _stored_settings(target)
        return stored | self._unstored.get(str(stored.get("refresh-token")), {})

    def _store(self, target: Target, settings: Json) -> None:
        tokens = {name: str(settings[name]) for name in ("id-token", "refresh-token")}
        held = str(_stored_settings(target).get("refresh-token"))
        try:
            store_tokens(target, tokens)
            self._unstored = {}
        except OSError as error:
            self._unstored = {held: tokens}
            if tokens["refresh-token"] != held:
                message = "the new refresh token was not stored in %s (%s): log in again after this"
                _log.warning(message, target.user_file, error.strerror)


def _stored_settings(target: Target) -> Json:
    settings = dig(target.user, "auth-provider", "config")
    return settings if isinstance(settings, dict) else {}


def _good_until(settings: Json) -> float:
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        _, claims, _ = settings.get("id-token", "").split(".")
        expiry = fast_json.loads(base64.urlsafe_b64decode(claims + "==")).get("exp", math.inf)
        return float(expiry) - _EARLY_SECONDS
    return 0.0


async def _refresh(target: Target, settings: Json) -> Json:
    who = f'context "{target.context}"'
    for name in ("refresh-token", "idp-issuer-url", "client-id"):
        if not settings.get(name):
            raise LoginError(f"{who} has no valid id-token, and no {name}; log in again")
    issuer = str(settings["idp-issuer-url"]).rstrip("/")
    if not (scheme := _scheme_of(issuer)):
        raise LoginError(f"{who}: its idp-issuer-url is not a valid address")
    trust = {name.removeprefix("idp-"): v for name, v in settings.items() if "authority" in name}
    provider = Target(target.context, issuer, None, trust, {})
    who = f"{who}: the OIDC provider {issuer}"
    _, found = await _ask(who, provider, "GET", f"{issuer}/.well-known/openid-configuration")
    endpoint = str(found.get("token_endpoint"))
    if _scheme_of(endpoint) not in ("https", scheme):
        raise LoginError(f"{who} names no secure token_endpoint")
    refusals = []
    for request in _token_requests(settings):
        status, reply = await _ask(who, provider, "POST", endpoint, **request)
        if status == 200:
            break
        refusals.append(one_line(str(reply.get("error") or f"HTTP {status}"), 80))
    else:
        cause = min(refusals, key="invalid_client".__eq__)  # which the wrong place always earns
        raise LoginError(f"{who} refused the refresh token ({cause}); log in again")
    if not isinstance(reply.get("id_token"), str):
        raise LoginError(f"{who} sent no id_token; log in again, with the scope openid")
    rotated = reply.get("refresh_token") or settings["refresh-token"]
    return {"id-token": reply["id_token"], "refresh-token": rotated}


def _scheme_of(address: str) -> str | None:
    with contextlib.suppress(ValueError):
        if (url := URL(address)).host and url.scheme in ("http", "https"):
            return url.scheme
    return None


def _token_requests(settings: Json) -> list[Json]:
    """Providers differ in where they want the client's name, so kubectl tries both places."""
    client, secret = str(settings["client-id"]), str(settings.get("client-secret") or "")
    grant = {"grant_type": "refresh_token", "refresh_token": str(settings["refresh-token"])}
    pair = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
    in_header = {"data": grant, "headers": {"Authorization": f"Basic {pair}"}}
    named = grant | {"client_id": client}
    if secret:
        return [in_header, {"data": named | {"client_secret": secret}}]
    return [{"data": named}, in_header]


async def _ask(who: str, provider: Target, method: str, url: str, **sent: Any) -> tuple[int, Json]:
    tls, route = tls_context(provider, None), route_to(provider)
    limit = aiohttp.ClientTimeout(total=_ANSWER_SECONDS)
    try:
        async with (
            aiohttp.ClientSession(connector=route.connector, timeout=limit) as session,
            session.request(
                method, url, ssl=tls, proxy=route.http_proxy, allow_redirects=not sent, **sent
            ) as reply,
        ):
            content = await reply.read()
    except route.failures as error:
        raise LoginError(f"{who} cannot be reached: {why_no_answer(error)}") from None
    with contextlib.suppress(ValueError):
        if isinstance(parsed := fast_json.loads(content), dict):
            return reply.status, parsed
    return reply.status, {}
