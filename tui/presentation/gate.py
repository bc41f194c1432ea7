"""Signatures and freezes, in words."""

from __future__ import annotations

from collections.abc import Callable

from core.approval.values import Freeze, Gate
from core.records.values import SyncDetails


def frozen(freeze: Freeze, when: Callable[[float], str]) -> str:
    end = f" until {when(freeze.until)}" if freeze.until else ""
    return f"FROZEN{' for --watch' * freeze.manual_passes}{end}: {freeze.reason}"


def signed(gate: Gate) -> str:
    names = f": {', '.join(gate.signers)}" if gate.signers else ""
    return f"{len(gate.signers)} of {gate.needed}{names}"


def how_it_passed(details: SyncDetails | None) -> list[str]:
    said = [f"signed by {', '.join(details.signers)}"] if details and details.signers else []
    return said + (
        [f"broke glass: {details.break_glass}"] if details and details.break_glass else []
    )
