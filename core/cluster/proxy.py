"""Chooses the way to the server: direct, or through an HTTP or SOCKS proxy."""

from __future__ import annotations

import contextlib
import ipaddress
import os

import aiohttp
from msgspec import Struct
from yarl import URL

from core.cluster.kubeconfig import Target
from core.model.errors import ClusterError

_FAILURES = (aiohttp.ClientError, OSError)


class Route(Struct, frozen=True):
    connector: aiohttp.BaseConnector
    http_proxy: str | None = None
    failures: tuple[type[Exception], ...] = _FAILURES  # what is raised when this way is broken


def route_to(target: Target) -> Route:
    proxy = str(target.cluster.get("proxy-url") or "") or _proxy_from_environment(target)
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    if not proxy.startswith("socks5"):
        return Route(aiohttp.TCPConnector(limit=0), proxy or None)
    import aiohttp_socks as socks  # slow to import, and seldom needed

    try:
        connector = socks.ProxyConnector.from_url(
            proxy.replace("socks5h:", "socks5:"), rdns=True, limit=0
        )
    except ValueError:
        raise ClusterError(f'context "{target.context}": its proxy address is not valid') from None
    its_own = (socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError, EOFError)
    return Route(connector, None, (*_FAILURES, *its_own))


def _proxy_from_environment(target: Target) -> str:
    """As Go reads it: loopback is never proxied, and NO_PROXY may hold address ranges."""
    url = URL(target.server)
    proxy = os.environ.get(f"{url.scheme.upper()}_PROXY") or os.environ.get(f"{url.scheme}_proxy")
    host = url.host or ""
    if not proxy or host == "localhost":
        return ""
    exempt = os.environ.get("NO_PROXY") or os.environ.get("no_proxy") or ""
    for rule in ("127.0.0.0/8", "::1", *exempt.replace(" ", "").lower().split(",")):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False):
                return ""
        domain = rule.removesuffix(f":{url.port}").lstrip("*")
        if rule == "*" or (domain and f".{host}".endswith(f".{domain.lstrip('.')}")):
            return ""
    return proxy
