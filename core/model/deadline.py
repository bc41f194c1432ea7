"""The moment by which a wait must end, and the setting that chose it."""

from __future__ import annotations

import math
import time

from msgspec import Struct

from core.model.errors import RunFailed


class Deadline(Struct, frozen=True, order=True):
    at: float
    setting: str

    @classmethod
    def after(cls, seconds: float | None, setting: str) -> Deadline:
        return cls(time.monotonic() + (seconds or math.inf), f"{setting} of {seconds or 0:g}s")

    @property
    def left(self) -> float:
        return self.at - time.monotonic()

    def missed(self, reason: str) -> RunFailed:
        return RunFailed(f"timed out ({self.setting}): {reason}")
