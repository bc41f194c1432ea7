"""Lets code that blocks, such as a build, read the cluster through the event loop."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from concurrent.futures import wait
from typing import Any, TypeVar

from core.model.errors import ClusterError

Result = TypeVar("Result")


def read_in_loop(read: Coroutine[Any, Any, Result], loop: asyncio.AbstractEventLoop) -> Result:
    """It blocks, but not past the loop's end: the program could then never exit."""
    answer = asyncio.run_coroutine_threadsafe(read, loop)
    while not wait([answer], timeout=0.5).done:
        if answer.cancelled() or loop.is_closed():
            raise ClusterError("the connection to the cluster was closed")
    return answer.result()
