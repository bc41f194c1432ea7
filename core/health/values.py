"""Whether a live object is doing its job, and if not, why."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct


class HealthState(StrEnum):
    """From best to worst."""

    HEALTHY = "healthy"
    SUSPENDED = "suspended"
    PROGRESSING = "progressing"
    MISSING = "missing"
    DEGRADED = "degraded"
    UNKNOWN = "unknown"


class Health(Struct, frozen=True):
    state: HealthState
    message: str = ""
    may_recover: bool = False  # degraded, but its controller keeps trying
    holds_no_wave: bool = False  # unknown, and waiting would not make it known

    @property
    def settled(self) -> bool:
        """True when the object holds up no wave."""
        return self.holds_no_wave or self.state in (HealthState.HEALTHY, HealthState.SUSPENDED)

    @property
    def failed(self) -> bool:
        """True when waiting will not help, which ends a sync."""
        return self.state is HealthState.DEGRADED and not self.may_recover

    def given_pods(self, pods: Mapping[str, Health]) -> Health:
        """A workload's own status calls a crash loop progress. Its pods, by name, know better."""
        for name, pod in pods.items() if self.state is HealthState.PROGRESSING else ():
            if pod.state is HealthState.DEGRADED:
                message = f"{self.message}; pod {name}: {pod.message}"
                return Health(HealthState.DEGRADED, message, may_recover=True)
        return self


HEALTHY = Health(HealthState.HEALTHY)
UNSEEN = Health(HealthState.PROGRESSING, "its controller has not seen the change yet")


def progressing(message: str) -> Health:
    return Health(HealthState.PROGRESSING, message)


def degraded(message: str, *, may_recover: bool = False) -> Health:
    return Health(HealthState.DEGRADED, message, may_recover)
