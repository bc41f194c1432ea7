"""Where a port-forward leads. The sandbox's owner decides that; a manifest never does."""

from __future__ import annotations

import asyncio
import json
from fnmatch import fnmatchcase
from pathlib import Path

from core.sandbox.configuration import FORWARDS_FILE


async def connect(
    namespace: str, pod: str, port: int
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Raises ConnectionError, with a message for the client."""
    failure = f"error forwarding port {port} to pod {pod}: connection refused"
    forwards: dict[str, int] = json.loads(Path(FORWARDS_FILE).read_text())
    for pattern, local_port in reversed(forwards.items()):
        if fnmatchcase(f"{namespace}/{pod}/{port}", pattern):
            try:
                return await asyncio.open_connection("127.0.0.1", local_port)
            except OSError as error:
                raise ConnectionError(failure) from error
    raise ConnectionError(f"{failure} (no container runs in the sandbox)")
