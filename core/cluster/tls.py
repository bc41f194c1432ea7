"""The TLS settings of a kubeconfig, as an SSL context."""

from __future__ import annotations

import os
import ssl
import tempfile

from core.cluster.kubeconfig import Target, material
from core.model.errors import ClusterError


def tls_context(target: Target, certificate_and_key: bytes | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Like Go, trust the given certificate even when it is not a root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if target.cluster.get("insecure-skip-tls-verify") is True:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif authority := material(target.cluster, "certificate-authority"):
            context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        else:
            context.load_default_certs()
        if certificate_and_key:
            _load_client_certificate(context, certificate_and_key)
    except (ssl.SSLError, ValueError) as error:
        raise ClusterError(
            f'context "{target.context}": a certificate or key cannot be used: {error}'
        ) from None
    return context


def _load_client_certificate(context: ssl.SSLContext, pem: bytes) -> None:
    # OpenSSL wants a path. An unnamed file leaves no key behind, even after a kill.
    with tempfile.TemporaryFile() as file:
        file.write(pem)
        file.flush()
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        if os.path.isdir("/proc/self/fd"):
            context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password="")
            return
    # Elsewhere, opening /dev/fd shares one offset, and OpenSSL opens the file twice.
    with tempfile.NamedTemporaryFile() as named:
        named.write(pem)
        named.flush()
        context.load_cert_chain(named.name, password="")
