"""Decides whether a redirect is followed, with the credentials."""

from __future__ import annotations

import aiohttp
from yarl import URL

from core.cluster.errors import ApiError
from core.cluster.kubeconfig import Target

REDIRECTS = (301, 302, 303, 307, 308)
MOST_REDIRECTS = 10


def redirected(target: Target, asked: URL, reply: aiohttp.ClientResponse) -> URL:
    """Where to send the request that was first sent to `asked`. Raises ApiError if nowhere."""
    method, status = reply.method, reply.status
    try:
        url = reply.url.join(URL(reply.headers["Location"], encoded=True))
        place = f"{url.origin()}{url.path}"  # without the query: single sign-on puts tokens there
    except ValueError:
        raise ApiError(status, f"HTTP {status} with no valid address to go to") from None
    if method != "GET" and status not in (307, 308):
        reason = f"it would turn a {method} into a GET"
    elif not _is_same_request(target, asked, url):
        reason = "it is not the same request, and may be a login page"
    elif not _may_have_credentials(target, asked, url):
        reason = "the kubeconfig does not vouch for that server"
    else:
        return url.with_user(None)
    raise ApiError(status, f"a redirect (HTTP {status}) to {place} was not followed: {reason}")


def _is_same_request(target: Target, asked: URL, url: URL) -> bool:
    """A dry-run that lost its query would be a write."""
    path = asked.path.removeprefix(URL(target.server).path.rstrip("/"))
    kept = all(url.query.getall(name, []) == [value] for name, value in asked.query.items())
    return kept and url.path.rstrip("/").endswith(path.rstrip("/"))


def _may_have_credentials(target: Target, asked: URL, url: URL) -> bool:
    if url.scheme not in ("https", asked.scheme):
        return False
    # Under the cluster's own authority, the TLS handshake tells its other servers from strangers.
    pinned = any(target.cluster.get(f"certificate-authority{end}") for end in ("", "-data"))
    return url.host == asked.host or (pinned and not target.cluster.get("insecure-skip-tls-verify"))
