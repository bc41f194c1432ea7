"""Two texts compared by line and by word, laid out in one column or two."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import compress, count, zip_longest
from operator import ne

from tui.widgets.lines import BLANK, Line, Span, fit, plain, wrap

_WORD = re.compile(r"\w+|\s+|.")
_LONG_LINE = 600  # beyond it, words are not matched one by one
_PIECE = 1000
_LONGEST = 20_000


@dataclass
class Page:
    lines: list[Line] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)  # where changes begin

    def stop(self) -> None:
        self.stops.append(len(self.lines))


@dataclass(frozen=True)
class Hunk:
    old: Sequence[str]
    new: Sequence[str]
    same: bool = False


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    head = _common_start(old, new)
    return head, _common_start(old[head:][::-1], new[head:][::-1])


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    head, tail = _common_ends(old, new)
    if head:
        yield Hunk(old[:head], new[:head], same=True)
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    for tag, a, b, c, d in SequenceMatcher(None, was, now).get_opcodes():
        yield Hunk(was[a:b], now[c:d], same=tag == "equal")
    if tail:
        yield Hunk(old[-tail:], new[-tail:], same=True)


def _whole(text: str, role: str) -> list[Span]:
    """In pieces, since a span is clipped: what is to be approved must be there to read."""
    spans = [(text[n : n + _PIECE], role) for n in range(0, min(len(text), _LONGEST), _PIECE)]
    if len(text) > _LONGEST:
        spans.append((f" … {len(text) - _LONGEST:,} more characters", "dim"))
    return spans


def _abridged(text: str, role: str) -> list[Span]:
    if len(text) < 200:
        return [(text, role)]
    skipped = f" … {len(text) - 120:,} equal characters … "
    return [(text[:60], role), (skipped, "dim"), (text[-60:], role)]


def word_marks(old: str, new: str) -> tuple[Line, Line]:
    if max(len(old), len(new)) > _LONG_LINE:
        head, tail = _common_ends(old, new)

        def marked(text: str, role: str) -> Line:
            end = len(text) - tail
            middle = _whole(text[head:end], f"{role}_word")
            return [*_abridged(text[:head], role), *middle, *_abridged(text[end:], role)]

        return marked(old, "removed"), marked(new, "added")
    was, now = _WORD.findall(old), _WORD.findall(new)
    matcher = SequenceMatcher(None, was, now, autojunk=False)
    if matcher.ratio() < 0.4:  # marks on nearly everything would tell nothing
        return [(old, "removed")], [(new, "added")]
    left: list[Span] = []
    right: list[Span] = []
    for tag, a, b, c, d in matcher.get_opcodes():
        suffix = "" if tag == "equal" else "_word"
        left.append(("".join(was[a:b]), f"removed{suffix}"))
        right.append(("".join(now[c:d]), f"added{suffix}"))
    return left, right


def _sides(hunk: Hunk) -> tuple[list[Line], list[Line]]:
    pairs = [word_marks(old, new) for old, new in zip(hunk.old, hunk.new, strict=False)]
    return (
        [*(old for old, _ in pairs), *(_whole(t, "removed") for t in hunk.old[len(pairs) :])],
        [*(new for _, new in pairs), *(_whole(t, "added") for t in hunk.new[len(pairs) :])],
    )


def _signed(line: Line, sign: str, width: int) -> list[Line]:
    role = {"-": "removed", "+": "added", " ": ""}[sign]
    text = plain(line[:3])
    # The rest of a long line goes deeper than its start, or it would read as another key.
    indent = min(len(text) - len(text.lstrip(" ")), width // 3)
    return wrap(line, width, [(f"{sign} ", role)], [(" " * (indent + 4), "")])


def changed(hunk: Hunk, width: int) -> list[Line]:
    return [
        row
        for sign, side in zip("-+", _sides(hunk), strict=True)
        for line in side
        for row in _signed(line, sign, width)
    ]


def _equal(texts: Sequence[str], width: int) -> list[Line]:
    return [row for text in texts for row in _signed(_whole(text, ""), " ", width)]


def unified(
    page: Page, old: Sequence[str], new: Sequence[str], width: int, context: int | None = None
) -> None:
    parts = list(hunks(old, new))
    for n, hunk in enumerate(parts):
        if not hunk.same:
            page.stop()
            page.lines += changed(hunk, width)
            continue
        after, before = (context or 0) * (n > 0), (context or 0) * (n < len(parts) - 1)
        skipped = len(hunk.old) - after - before
        if context is None or skipped < 2:
            page.lines += _equal(hunk.old, width)
        else:
            page.lines += _equal(hunk.old[:after], width)
            page.lines.append([(f"  … {skipped:,} equal lines", "dim")])
            page.lines += _equal(hunk.old[after + skipped :], width)


def side_by_side(page: Page, old: Sequence[str], new: Sequence[str], width: int) -> None:
    half = (width - 1) // 2

    def add(left: Sequence[Line], right: Sequence[Line]) -> None:
        for was, now in zip_longest(left, right, fillvalue=BLANK):
            page.lines.append([*fit(was, half), ("│", "border"), *now])

    add([[("  Cluster", "title")]], [[("  Git", "title")]])
    for hunk in hunks(old, new):
        if hunk.same:
            rows = _equal(hunk.old, half)
            add(rows, rows)
            continue
        page.stop()
        for was, now in zip_longest(*_sides(hunk)):
            add(
                [] if was is None else _signed(was, "-", half),
                [] if now is None else _signed(now, "+", half),
            )
