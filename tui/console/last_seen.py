"""Spares a redraw the work whose inputs are as they were."""

from __future__ import annotations


class LastSeen:
    """Tells when any of some frozen values was replaced, without comparing their content."""

    def __init__(self) -> None:
        self._seen: tuple[object, ...] | None = None

    def changed(self, *values: object) -> bool:
        seen, self._seen = self._seen, values
        return seen is None or not all(
            old is new or (isinstance(new, str | int) and old == new)
            for old, new in zip(seen, values, strict=True)
        )
