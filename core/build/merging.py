"""The two ways in which one map is laid over another. Neither changes what it is given."""

from __future__ import annotations

from typing import Any


def merged(under: Any, over: Any) -> Any:
    """Maps are merged at any depth. Any other value replaces, a null too."""
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: merged(under.get(key), item) for key, item in over.items()}


def merge_patched(value: Any, patch: Any) -> Any:
    """A JSON merge patch, in which a null removes its key."""
    if not isinstance(patch, dict):
        return patch
    base = value if isinstance(value, dict) else {}
    patched = base | {key: merge_patched(base.get(key), item) for key, item in patch.items()}
    return {key: item for key, item in patched.items() if key not in patch or item is not None}
