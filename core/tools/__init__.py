"""The programs that gitops-tui runs: from PATH, else fetched on first use."""

from __future__ import annotations

from collections.abc import Callable

# Hears a line that says how far a download is, and an empty one at its end. From any thread.
DownloadListener = Callable[[str], None]

_listeners: list[DownloadListener] = []


def report_downloads_to(listener: DownloadListener) -> None:
    """In place of the last one. A download may start deep in any build, so there is one for all."""
    _listeners[:] = [listener]


def report_download(label: str, done: int = 0, total: int = 0) -> None:
    bar = f" [{'#' * (20 * done // total):<20}] {100 * done // total}%" if total else ""
    for listener in _listeners:
        listener(label + bar)
