"""Whether a live object is doing its job, and if not, why."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class HealthState(StrEnum):
    """From best to worst."""

    HEALTHY = "healthy"
    SUSPENDED = "suspended"
    PROGRESSING = "progressing"
    MISSING = "missing"
    DEGRADED = "degraded"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Health:
    state: HealthState
    message: str = ""

    @property
    def settled(self) -> bool:
        """True when the object holds up no wave."""
        return self.state in (HealthState.HEALTHY, HealthState.SUSPENDED)


HEALTHY = Health(HealthState.HEALTHY)
