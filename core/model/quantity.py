"""Kubernetes quantities, such as 500m and 1Gi."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?)([numkMGTPE]|[KMGTPE]i)?")
_POWERS = {"n": -3, "u": -2, "m": -1, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5, "E": 6}


def quantity(value: Any) -> Decimal | None:
    if not (found := _QUANTITY.fullmatch(str(value))):
        return None
    if not (suffix := found[2]):
        return Decimal(found[1])
    return Decimal(found[1]) * Decimal(1024 if suffix[1:] else 1000) ** _POWERS[suffix[0]]


def amount_text(resource: str, amount: Decimal) -> str:
    """Such as "250m CPU" or "1.5Gi memory"."""
    if resource == "cpu":
        return f"{float(amount * 1000):g}m CPU" if abs(amount) < 1 else f"{float(amount):g} CPU"
    if "/" in resource:
        return f"{float(amount):g} {resource}"
    power = next((n for n in (4, 3, 2, 1) if abs(amount) >= 1024**n), 0)
    unit = ("", "Ki", "Mi", "Gi", "Ti")[power]
    return f"{round(float(amount) / 1024**power, 2):g}{unit} {resource}"
