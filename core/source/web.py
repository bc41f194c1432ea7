"""A file on the web, fetched under the Trust rules at every redirect."""

from __future__ import annotations

import asyncio
import base64
import netrc
from contextlib import suppress
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from core.folders import cache_folder
from core.model.errors import SourceError
from core.source.access import stored_login
from core.source.trust import Trust
from core.yamlio.limits import MAX_FILE_BYTES

_SECONDS = 60
_MOST_REQUESTS = 12


def download(url: str, trust: Trust) -> bytes:
    """It blocks. Its SourceError does not quote the address, which may hold a token."""
    return asyncio.run(_download(url, trust))


async def _download(url: str, trust: Trust) -> bytes:
    import aiohttp  # slow to import, and most builds download nothing

    limits = aiohttp.ClientTimeout(connect=_SECONDS, sock_read=_SECONDS)
    login: dict[str, str] = {}
    try:
        async with aiohttp.ClientSession(timeout=limits) as session:
            for _ in range(_MOST_REQUESTS):
                _require_allowed(url, trust)
                async with session.get(
                    url, headers=login, proxy=_proxy_for(url), allow_redirects=False
                ) as reply:
                    if reply.status == 401:
                        login = _login_for(url, trust, was_refused=bool(login))
                    elif 300 <= reply.status < 400 and "Location" in reply.headers:
                        url, login = urljoin(url, reply.headers["Location"]), {}
                    elif reply.status >= 300:
                        raise SourceError(reply.reason or f"HTTP {reply.status}")
                    else:
                        data = bytearray()
                        async for chunk in reply.content.iter_any():
                            data += chunk
                            if len(data) > MAX_FILE_BYTES:
                                limit = f"{MAX_FILE_BYTES >> 20} MiB"
                                raise SourceError(f"it is larger than the limit of {limit}")
                        return bytes(data)
    except aiohttp.ClientPayloadError:
        raise SourceError("the answer ended early") from None
    except OSError as error:
        raise SourceError(str(error) or "no answer in time") from None
    except (ValueError, aiohttp.ClientError):  # their text may quote a password
        raise SourceError("a bad address, or a broken answer") from None
    raise SourceError("it redirects without end")


def _require_allowed(url: str, trust: Trust) -> None:
    if urlsplit(url).scheme not in ("http", "https"):
        raise SourceError("it redirects to an address that is not on the web")
    trust.allows_login(url)


def _proxy_for(url: str) -> str | None:
    """aiohttp's `trust_env` would find it too, but would also send ~/.netrc's logins unasked."""
    parts = urlsplit(url)
    return None if proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)


def _login_for(url: str, trust: Trust, *, was_refused: bool) -> dict[str, str]:
    host = urlsplit(url).hostname or ""
    if not trust.allows_login(url):
        raise SourceError(f"it wants a login; pass --trust-host {host} to send yours")
    if was_refused or not (login := _stored_login(url, host)):
        raise SourceError(f"it wants a login; check what Git or ~/.netrc has for {host}")
    token = base64.b64encode(":".join(login).encode(errors="surrogateescape")).decode()
    return {"Authorization": f"Basic {token}"}


def _stored_login(url: str, host: str) -> tuple[str, str] | None:
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        if found := netrc.netrc().authenticators(host):
            return found[0], found[2]
    return stored_login(url.partition("?")[0], "", cache_folder())
