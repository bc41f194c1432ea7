"""Lines of text with roles, and fitting them to a width.

All text reaches the screen through `fit`, which spells out whatever a terminal would obey. There
is no markup to escape: a role travels beside its text.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from core.model.text import one_line

# Text, and the theme's roles for it: separated by spaces, the later over the earlier.
Span = tuple[str, str]
Line = Sequence[Span]

BLANK: Line = ()


def _one_line(text: str) -> str:
    return text if len(text) < 200 and text.isprintable() else one_line(text)


def _cells(safe: str) -> int:
    return len(safe) if safe.isascii() else cell_len(safe)


def _safe(line: Line) -> list[Span]:
    return [(_one_line(text), role) for text, role in line if text]


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)


def width_of(line: Line) -> int:
    return sum([_cells(_one_line(text)) for text, _ in line])


def fit(line: Line, width: int) -> list[Span]:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spans = _safe(line)
    spare = width - sum([_cells(text) for text, _ in spans])
    if spare >= 0:
        return [*spans, (" " * spare, "")] if spare else spans
    return [*crop(spans, 0, width - 1), ("…", "dim")] if width > 0 else []


def crop(fitted: Line, start: int, end: int) -> list[Span]:
    """The cells from `start` to `end`. Half of a wide character becomes a space."""
    kept, left = [], 0
    for text, role in fitted:
        right = left + _cells(text)
        if right > start and left < end:
            if right > end:
                text = set_cell_size(text, end - left)
            if left < start:
                text = _tail(text, min(right, end) - start)
            kept.append((text, role))
        left = right
    return kept


def _tail(text: str, cells: int) -> str:
    tail = text[-cells:] if cells > 0 else ""
    while cell_len(tail) > cells:
        tail = tail[1:]
    return " " * (cells - cell_len(tail)) + tail


def shorten(text: str, width: int) -> str:
    """Drops the middle, since names tend to differ at their ends."""
    text = _one_line(text)
    if _cells(text) <= width:
        return text
    head = max(0, width // 2)
    return f"{set_cell_size(text, head)}…{_tail(text, width - head - 1)}"


def spread(left: Line, right: Line, width: int) -> list[Span]:
    """`right` at the right edge. `left` gives way."""
    taken = min(width, width_of(right))
    return [*fit(left, width - taken), *fit(right, taken)]


def over(line: Line, role: str) -> list[Span]:
    return [(text, f"{own} {role}") for text, own in line]


def under(line: Line, role: str) -> list[Span]:
    return [(text, f"{role} {own}") for text, own in line]


def joined(parts: Iterable[Line], gap: str = "  ") -> list[Span]:
    line: list[Span] = []
    for part in parts:
        if part:
            line += [(gap, ""), *part] if line else part
    return line


def packed(parts: Iterable[Line], width: int) -> list[Line]:
    """As many on each row as fit whole."""
    rows: list[Line] = []
    for part in parts:
        if rows and width_of(both := joined([rows[-1], part])) <= width:
            rows[-1] = both
        else:
            rows.append(part)
    return rows


def part_of(spans: Line, start: int, end: int) -> list[Span]:
    """The characters from `start` to `end`."""
    kept, left = [], 0
    for text, role in spans:
        if left < end and left + len(text) > start:
            kept.append((text[max(0, start - left) : end - left], role))
        left += len(text)
    return kept


def wrap(line: Line, width: int, lead: Line = BLANK, hang: Line | None = None) -> list[Line]:
    """Breaks after a space, dot or slash where it can. Later rows start with `hang`, not `lead`."""
    spans = _safe(line)
    text = plain(spans)
    indent = width_of(lead)
    if indent + _cells(text) <= width:
        return [[*lead, *spans]]
    hang = [(" " * indent, "")] if hang is None else hang
    rows: list[Line] = []
    start = 0
    while start < len(text) or not rows:
        room = max(2, width - (width_of(hang) if rows else indent))
        end = min(len(text), start + room)
        while (excess := _cells(text[start:end]) - room) > 0:
            end -= (excess + 1) // 2
        if end < len(text):
            breaks = (text.rfind(mark, start + room // 3, end) + 1 for mark in " ./,")
            end = next(filter(None, breaks), end)
        rows.append([*(hang if rows else lead), *part_of(spans, start, end)])
        start = end
    return rows


def prose(text: str, width: int, role: str = "", indent: int = 0) -> list[Line]:
    lead = [(" " * indent, "")]
    return [row for part in text.split("\n") for row in wrap([(part, role)], width, lead)]


def labelled(label: str, value: Line, width: int) -> list[Line]:
    return wrap(value, width, [(f"{label:9}", "dim")])


def sections(*parts: tuple[str, str, list[Line]]) -> list[Line]:
    lines: list[Line] = []
    for title, role, content in parts:
        if content:
            lines += [*[[(title, role)]] * bool(title), *content, BLANK]
    return lines[:-1]


def highlight(line: Line, needle: str) -> Line:
    """Marks each occurrence of a lower-case `needle`, across spans too."""
    text = plain(line)
    lowered = text.lower()
    if not needle or len(lowered) != len(text):
        return line
    marked: list[Span] = []
    done = 0
    while (found := lowered.find(needle, done)) >= 0:
        marked += part_of(line, done, found)
        done = found + len(needle)
        marked += over(part_of(line, found, done), "match")
    return [*marked, *part_of(line, done, len(text))]
