"""Rows and rules: keys, badges and progress."""

from __future__ import annotations

from collections.abc import Sequence

from tui.presentation.lines import Line, crop, fit, joined, width_of

SMALLEST = (40, 12)


def rule(label: Line, width: int, role: str = "border") -> Line:
    lead = [("─ ", role), *fit(label, min(width_of(label), max(0, width - 3))), (" ", "")]
    return crop([*(lead if label else ()), ("─" * width, role)], 0, width)


def badge(text: str, role: str) -> Line:
    return [(f" {text} ", f"{role} badge")]


def progress_bar(done: int, total: int, cells: int, role: str) -> Line:
    full = cells * min(done, total) // total if total else cells
    return [("━" * full, role), ("╌" * (cells - full), "border")]


def hints(pairs: Sequence[tuple[str, str]], width: int) -> Line:
    """Keys with their labels. Those that do not fit go from the end."""
    parts = [[(key, "key"), (f" {label}", "")] for key, label in pairs]
    excess = width_of(joined(parts)) - width
    while parts and excess > 0:
        excess -= width_of(parts.pop()) + 2
    return joined(parts)


def too_small(width: int, height: int) -> list[Line]:
    """What to show in place of everything else, if anything."""
    fits = width >= SMALLEST[0] and height >= SMALLEST[1]
    return [] if fits else [[(f"Too small: needs {SMALLEST[0]}x{SMALLEST[1]}", "warning")]]
