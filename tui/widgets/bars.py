"""The row of pane titles, and a row of keys."""

from __future__ import annotations

from collections.abc import Sequence

from tui.widgets.lines import Line, fit, joined, width_of


def tab_row(
    titles: Sequence[str], active: int, focused: bool, width: int
) -> tuple[Line, list[int]]:
    """The tabs that fit around the active one, and the tab under each cell."""
    pad = " " if sum(len(title) + 2 for title in titles) <= width else ""
    first = 0
    while sum(len(title + pad) + 1 for title in titles[first : active + 1]) > width - 3:
        if first == active:
            break
        first += 1
    line = [("<", "dim")] if first else []
    owners = [first - 1] if first else []
    for n in range(first, len(titles)):
        text = f" {titles[n]}{pad}"
        if n > active and len(owners) + len(text) > width - 2 * (n < len(titles) - 1):
            line.append((" >", "dim"))
            owners += [n, n]
            break
        role = "dim" if n != active else "tab" if focused else "cursor"
        line += [(text, role)] if pad else [(" ", ""), (titles[n], role)]
        owners += [n] * len(text)
    return fit(line, width), owners


def hints(pairs: Sequence[tuple[str, str]], width: int, keep: int = 0) -> Line:
    """Keys with their labels. Those that do not fit go from the end, except the last `keep`."""
    parts = [[(key, "key"), (f" {label}", "")] for key, label in pairs]
    while len(parts) > keep and width_of(joined(parts)) > width:
        del parts[-keep - 1]
    return joined(parts)
