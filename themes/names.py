"""What to say of a name that no theme, role, action or key has."""

from __future__ import annotations

from collections.abc import Collection

from core.model.text import did_you_mean


def unknown(what: str, name: str, allowed: Collection[str]) -> str:
    hint = did_you_mean(name, allowed) or f"choose from {', '.join(allowed)}"
    return f'unknown {what} "{name}"; {hint}'
