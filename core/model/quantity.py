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
