"""Rows and rules: pane titles, keys, badges and progress."""

from __future__ import annotations

from collections.abc import Sequence

from tui.presentation.lines import Line, Span, crop, fit, joined, width_of


def rule(label: Line, width: int, role: str = "border") -> Line:
    lead = [("─ ", role), *fit(label, min(width_of(label), max(0, width - 3))), (" ", "")]
    return crop([*(lead if label else ()), ("─" * width, role)], 0, width)


def badge(text: str, role: str) -> Line:
    return [(f" {text} ", f"{role} badge")]


def progress_bar(done: int, total: int, cells: int, role: str) -> Line:
    full = cells * min(done, total) // total if total else cells
    return [("━" * full, role), ("╌" * (cells - full), "border")]


def tabs_width(tabs: Sequence[tuple[str, str]]) -> int:
    return sum(len(key) + len(title) + 3 for key, title in tabs)


def tab_row(
    tabs: Sequence[tuple[str, str]], active: int, focused: bool, width: int
) -> tuple[Line, list[int]]:
    """Each tab's key and title, and the tab under each cell. Names give way, keys never."""
    line: list[Span] = []
    owners: list[int] = []
    for pad, letters in ((" ", 99), ("", 99), ("", 4), ("", 0)):
        line, owners = [], []
        for n, (key, title) in enumerate(tabs):
            if n == active:
                spans = [
                    (" " * (not pad), ""),
                    (f" {key} {title} ", "tab" if focused else "cursor"),
                ]
            else:
                spans = [(f" {key}", "key"), (f" {title[:letters]}".rstrip() + pad, "dim")]
            line += spans
            owners += [n] * width_of(spans)
        if len(owners) <= width:
            break
    filler = [(" ", ""), ("─" * width, "accent" if focused else "border")]
    return crop([*fit(line, len(owners)), *filler], 0, width), owners


def hints(pairs: Sequence[tuple[str, str]], width: int, keep: int = 0) -> Line:
    """Keys with their labels. Those that do not fit go from the end, except the last `keep`."""
    parts = [[(key, "key"), (f" {label}", "")] for key, label in pairs]
    excess = width_of(joined(parts)) - width
    while len(parts) > keep and excess > 0:
        excess -= width_of(parts.pop(-keep - 1)) + 2
    return joined(parts)
