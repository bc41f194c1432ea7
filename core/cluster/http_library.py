"""aiohttp, imported without the certificates that it would read for its own two TLS contexts.

Reading them takes 60 ms, a tenth of a plan, and every request here brings a context of its own.
One that did not would trust nobody.
"""

from __future__ import annotations

import ssl
import threading

_load = ssl.SSLContext.set_default_verify_paths
_importer = threading.current_thread()


def _load_for_others(context: ssl.SSLContext) -> None:
    if threading.current_thread() is not _importer:
        _load(context)


ssl.SSLContext.set_default_verify_paths = _load_for_others  # type: ignore[assignment]
try:
    import aiohttp
finally:
    del ssl.SSLContext.set_default_verify_paths  # it is inherited

__all__ = ["aiohttp"]
