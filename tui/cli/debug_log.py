"""`--debug`: requests and internal errors, in a private file. No body is ever logged."""

from __future__ import annotations

import logging
import os
import traceback
from pathlib import Path
from typing import Any

from core.folders import state_folder

_LARGEST_BYTES = 10 << 20


class _WithoutValues(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        # An exception's text might quote a Secret; where it happened is enough.
        return "".join((*traceback.format_tb(ei[2]), ei[0].__name__))


def start_logging() -> Path:
    path = state_folder() / "debug.log"
    if path.exists() and path.stat().st_size > _LARGEST_BYTES:
        path.replace(path.with_suffix(".log.1"))
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(_WithoutValues("%(asctime)s %(process)d %(name)s: %(message)s"))
    for name in ("core", "tui"):
        logger = logging.getLogger(name)
        logger.addHandler(handler)
        logger.setLevel(logging.DEBUG)
        logger.propagate = False
    return path
