"""Collects cyclic garbage at times when no key has to wait for it.

Python's own full collections come at any moment, and walk every cached object: a fifth of a
second with 10,000 of them.
"""

from __future__ import annotations

import asyncio
import gc
import sys
import time
from collections.abc import Callable

_MOST_YOUNG = 30_000  # more than this in a second is a project being read, and stays alive
_GROWTH = 1.02
_HANDS_OFF_SECONDS = 2.0
_SHORTEST_GAP_SECONDS = 10.0
_LONGEST_GAP_SECONDS = 300.0


class Collector:
    def __init__(self, now: float) -> None:
        self._blocks = sys.getallocatedblocks()
        self._collected, self._took = now, 0.0

    def collect(self, now: float, last_key: float) -> None:
        """What is new since the last call; and all, if memory has grown and the user pauses."""
        gap = max(_SHORTEST_GAP_SECONDS, 100 * self._took)  # a hundredth of the time at most
        if now - last_key < _HANDS_OFF_SECONDS:
            gap = max(gap, _LONGEST_GAP_SECONDS)
        if now - self._collected > gap and sys.getallocatedblocks() > self._blocks * _GROWTH:
            began = time.thread_time()
            gc.unfreeze()
            gc.collect()
            self._blocks = sys.getallocatedblocks()
            self._collected, self._took = now, time.thread_time() - began
        # The count is quick to ask for, but leaves out as many objects as were freed.
        elif gc.get_count()[0] < _MOST_YOUNG and len(gc.get_objects()) < _MOST_YOUNG:
            gc.collect()
        gc.freeze()


async def keep_collecting(last_key: Callable[[], float]) -> None:
    collector = Collector(time.monotonic())
    while True:
        await asyncio.sleep(1)
        collector.collect(time.monotonic(), last_key())
