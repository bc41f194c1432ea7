"""Words for a request that got no answer, whoever was asked."""

from __future__ import annotations

import os

import aiohttp


def why_no_answer(error: Exception) -> str:
    """An exception's own text may quote the request, so none of it is passed on."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "")
        return f"its TLS certificate is not trusted: {reason}"
    if isinstance(error, aiohttp.ClientSSLError):
        reason = getattr(error.os_error, "reason", None) or "handshake failure"
        return f"TLS failed: {reason.lower().replace('_', ' ')}"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name is not known"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "the connection was closed"
