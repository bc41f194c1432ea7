"""Fetch one conda-forge package. A child of programs.py, to which it writes JSON lines."""

from __future__ import annotations

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import rattler
from rattler.install import InstallerReporter
from rattler.networking.middleware import RetryMiddleware

_INDEX_SECONDS = 180
_DOWNLOAD_SECONDS = 1800


def _tell(**message: Any) -> None:
    try:
        os.write(1, json.dumps(message).encode() + b"\n")
    except BrokenPipeError:
        os._exit(1)


class _Reporter(InstallerReporter):
    def __init__(self, total: int) -> None:
        self.total = total
        self.told = 0

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        if progress == self.total or abs(progress - self.told) >= self.total / 100:
            self.told = progress
            _tell(done=progress, total=total or self.total)


async def _fetch(spec: str, staging: Path, programs: list[str]) -> None:
    client = rattler.Client([RetryMiddleware(3)], timeout=_DOWNLOAD_SECONDS)
    gateway = rattler.Gateway(cache_dir=staging / "index", client=client)
    # The programs need no shared library of conda's, so there are no dependencies to solve.
    query = gateway.query(["conda-forge"], [rattler.Subdir.current()], [spec], recursive=False)
    try:
        found = await asyncio.wait_for(query, _INDEX_SECONDS)
    except TimeoutError:
        raise TimeoutError(f"its index did not arrive in {_INDEX_SECONDS} s") from None
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"there is no build for {rattler.Subdir.current()}")
    record = max(records, key=lambda record: record.build_number)
    await rattler.install(
        [record],
        staging / "package",
        cache_dir=staging / "cache",
        execute_link_scripts=False,
        show_progress=False,
        client=client,
        reporter=_Reporter(record.size or 0),  # type: ignore[abstract]  # the rest are no-ops
    )
    kept = staging / "prefix" / "bin"
    kept.mkdir(parents=True)
    for program in programs:
        (staging / "package" / "bin" / program).rename(kept / program)
        with (kept / program).open("rb") as file:
            os.fsync(file.fileno())


def main() -> None:
    spec, staging, *programs = sys.argv[1:]
    status = 0
    try:
        asyncio.run(_fetch(spec, Path(staging), programs))
    except Exception as error:  # rattler's errors share no base class
        lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [repr(error)]
        _tell(error="; ".join(dict.fromkeys([lines[0], lines[-1]])))
        status = 1
    # rattler's threads may still call into Python while the interpreter shuts down.
    os._exit(status)


if __name__ == "__main__":
    main()
