"""What one check says."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from core.jenkins.observed import ObservedJenkins
from core.jenkins.values import Verdict

OPERATOR_MENDS = "The operator mends this when it runs; if it does not, read its log."


class Finding(NamedTuple):
    verdict: Verdict
    evidence: str
    remedy: str = ""
    repairable: bool = False
    survives_restart: bool = False


# Raises Skip when it cannot run.
Check = Callable[[ObservedJenkins], Finding]


def ok(evidence: str, remedy: str = "") -> Finding:
    return Finding(Verdict.OK, evidence, remedy)


def wait(evidence: str, remedy: str = "", *, repairable: bool = False) -> Finding:
    return Finding(Verdict.WAIT, evidence, remedy, repairable)


def warn(evidence: str, remedy: str, *, repairable: bool = False) -> Finding:
    return Finding(Verdict.WARN, evidence, remedy, repairable)


def fail(evidence: str, remedy: str, *, repairable: bool = False) -> Finding:
    return Finding(Verdict.FAIL, evidence, remedy, repairable)


def joined(parts: list[str], limit: int = 6) -> str:
    rest = [f"and {len(parts) - limit} more"] if len(parts) > limit else []
    return "; ".join(parts[:limit] + rest)
