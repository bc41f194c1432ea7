"""Hears of changes in folders. That only hastens a look: over NFS, for one, nothing is heard."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

_STEP_MILLISECONDS = 50  # a burst of changes has ended after so much quiet
_LONGEST_BURST_MILLISECONDS = 500
_RESTART_SECONDS = 0.5


class FileEvents:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._wanted: dict[object, frozenset[str]] = {}
        self._moved = asyncio.Event()

    def watch(self, asker: object, folders: Iterable[str]) -> None:
        """In place of those that it asked for before. Their subfolders are not watched."""
        if (wanted := frozenset(folders)) != self._wanted.get(asker):
            self._wanted[asker] = wanted
            self._moved.set()

    def forget(self, asker: object) -> None:
        self._wanted.pop(asker, None)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def tell() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._on_change)

        while True:
            self._moved.clear()
            folders, ending = set[str]().union(*self._wanted.values()), threading.Event()
            threading.Thread(target=_listen, args=(folders, ending, tell), daemon=True).start()
            try:
                await asyncio.sleep(_RESTART_SECONDS)  # projects start in droves
                self._on_change()  # for what happened before it listened
                await self._moved.wait()
            finally:
                ending.set()


def _listen(folders: set[str], ending: threading.Event, tell: Callable[[], None]) -> None:
    from watchfiles import watch  # slow to import, and most commands follow nothing

    # A folder may have just gone, or the user's quota of watches be used up.
    with suppress(OSError, RuntimeError):
        for _ in watch(
            *filter(os.path.isdir, folders),
            watch_filter=None,
            debounce=_LONGEST_BURST_MILLISECONDS,
            step=_STEP_MILLISECONDS,
            stop_event=ending,
            rust_timeout=0,
            recursive=False,
            ignore_permission_denied=True,
        ):
            tell()
