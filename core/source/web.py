"""A file on the web, fetched under the Trust rules at every redirect."""

from __future__ import annotations

import base64
import http.client
import netrc
import urllib.request
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from core.folders import cache_folder
from core.model.errors import SourceError
from core.source.access import stored_login
from core.source.trust import Trust
from core.yamlio.limits import MAX_FILE_BYTES

_SECONDS = 60


class _Guard(urllib.request.BaseHandler):
    def __init__(self, trust: Trust) -> None:
        self._trust = trust

    def default_open(self, request: urllib.request.Request) -> None:
        if not request.full_url.lower().startswith(("http://", "https://")):
            raise SourceError("it redirects to an address that is not on the web")
        self._trust.allows_login(request.full_url)

    def http_error_401(self, request: urllib.request.Request, *_: object) -> Any:
        url = request.full_url
        host = urlsplit(url).hostname or ""
        if not self._trust.allows_login(url):
            raise SourceError(f"it wants a login; pass --trust-host {host} to send yours")
        if request.has_header("Authorization") or not (login := _login_for(url, host)):
            raise SourceError(f"it wants a login; check what Git or ~/.netrc has for {host}")
        token = base64.b64encode(":".join(login).encode(errors="surrogateescape")).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
        return self.parent.open(request, timeout=_SECONDS)


def _login_for(url: str, host: str) -> tuple[str, str] | None:
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        if found := netrc.netrc().authenticators(host):
            return found[0], found[2]
    return stored_login(url.partition("?")[0], "", cache_folder())


def download(url: str, trust: Trust) -> bytes:
    """The SourceError that it raises does not quote the address, which may hold a token."""
    try:
        with urllib.request.build_opener(_Guard(trust)).open(url, timeout=_SECONDS) as response:
            data: bytes = response.read(MAX_FILE_BYTES + 1)
            cut_short = bool(response.length) and len(data) <= MAX_FILE_BYTES
    except OSError as error:
        raise SourceError(str(getattr(error, "reason", error))) from None
    except (ValueError, http.client.HTTPException):  # their text may quote a password
        raise SourceError("a bad address, or a broken answer") from None
    if cut_short:
        raise SourceError("the answer ended early")
    if len(data) > MAX_FILE_BYTES:
        raise SourceError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data
