"""Copying an object into itself doubles it, so a short patch could fill any memory."""

from __future__ import annotations

from typing import Any

from core.build.kustomize.place import Fault
from core.yamlio.limits import MAX_NESTING

MAX_COPIED_VALUES = 200_000
MAX_COPIED_CHARACTERS = 16 * 1024 * 1024


def require_modest(value: Any) -> None:
    pending, characters = [(value, 0)], 0
    for item, depth in pending:
        if isinstance(item, str):
            characters += len(item)
        elif isinstance(item, dict | list):
            pending += [(x, depth + 1) for x in (item.values() if isinstance(item, dict) else item)]
        if (
            len(pending) > MAX_COPIED_VALUES
            or characters > MAX_COPIED_CHARACTERS
            or depth > MAX_NESTING
        ):
            raise Fault("the value is too large to be copied")
