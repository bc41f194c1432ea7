"""Two texts compared by line and by word."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from msgspec import Struct

from tui.presentation.lines import Line, Span, part_of, plain, under
from tui.presentation.syntax import Text

_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
_LONG_LINE = 600  # beyond it, words are not matched one by one
_PIECE = 1000
_LONGEST = 20_000
_MOST_PAIRED = 2500  # removed times added lines; beyond it, they pair in order
_ALIKE = 0.5


class Equal(NamedTuple):
    lines: list[Line]


class Folded(NamedTuple):
    lines: int
    within: str  # the keys above the next line, in YAML

    def __str__(self) -> str:
        return f"… {self.lines:,} equal lines"


class Changed(NamedTuple):
    """Each removed line with the added line that took its place. Either may be missing."""

    pairs: list[tuple[Line | None, Line | None]]

    def signed(self) -> list[tuple[str, Line]]:
        removed = [("-", old) for old, _ in self.pairs if old is not None]
        return removed + [("+", new) for _, new in self.pairs if new is not None]


Stretch = Equal | Folded | Changed


class Hunk(Struct, frozen=True):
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


def _whole(line: Line) -> list[Span]:
    """In pieces, since a span is clipped: what is to be approved must be there to read."""
    size = sum(len(text) for text, _ in line)
    if size <= _PIECE:
        return list(line)
    starts = range(0, min(size, _LONGEST), _PIECE)
    spans = [span for n in starts for span in part_of(line, n, n + _PIECE)]
    if size > _LONGEST:
        spans.append((f" … {size - _LONGEST:,} more characters", "dim"))
    return spans


def _abridged(line: Line, start: int, end: int) -> list[Span]:
    if end - start < 200:
        return part_of(line, start, end)
    skipped = (f" … {end - start - 120:,} equal characters … ", "dim")
    return [*part_of(line, start, start + 60), skipped, *part_of(line, end - 60, end)]


def word_marks(old: Line, new: Line) -> tuple[Line, Line]:
    """Both lines with what differs marked. Of a long line, what is equal is cut short."""
    was, now = plain(old), plain(new)
    if max(len(was), len(now)) > _LONG_LINE:
        head, tail = _common_ends(was, now)

        def marked(line: Line, text: str, role: str) -> Line:
            end = len(text) - tail
            middle = _whole([(text[head:end], role)])
            return [*_abridged(line, 0, head), *middle, *_abridged(line, end, len(text))]

        return marked(old, was, "removed_word"), marked(new, now, "added_word")
    words = _WORD.findall(was), _WORD.findall(now)
    matcher = SequenceMatcher(None, *words, autojunk=False)
    if was == now or matcher.ratio() < 0.4:  # marks on nearly everything would tell nothing
        return old, new

    def side(line: Line, which: int, role: str) -> Line:
        spans, start = [], 0
        for tag, *ends in matcher.get_opcodes():
            text = "".join(words[which][ends[2 * which] : ends[2 * which + 1]])
            spans += part_of(line, start, start + len(text)) if tag == "equal" else [(text, role)]
            start += len(text)
        return spans

    return side(old, 0, "removed_word"), side(new, 1, "added_word")


def _partners(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Which added line each removed line became. One added in between must not shift the rest."""
    if len(old) == len(new) or len(old) * len(new) > _MOST_PAIRED:
        return {n: n for n in range(min(len(old), len(new)))}
    partners, first = {}, 0
    words = [_WORD.findall(text.strip()[:_LONG_LINE]) for text in new]
    for n, text in enumerate(old):
        matcher = SequenceMatcher(None, b=_WORD.findall(text.strip()[:_LONG_LINE]))
        best, found = _ALIKE, None
        for m in range(first, len(new)):
            matcher.set_seq1(words[m])
            if matcher.quick_ratio() > best:
                best, found = matcher.quick_ratio(), m
        if found is not None:
            partners[n], first = found, found + 1
    return partners


def changed(old: Sequence[Line], new: Sequence[Line]) -> Changed:
    partners = _partners([plain(line) for line in old], [plain(line) for line in new])
    old, new = [under(x, "removed_line") for x in old], [under(x, "added_line") for x in new]
    pairs: list[tuple[Line | None, Line | None]] = []
    done = 0
    for n, line in enumerate(old):
        if n not in partners:
            pairs.append((_whole(line), None))
            continue
        pairs += [(None, _whole(added)) for added in new[done : partners[n]]]
        pairs.append(word_marks(line, new[partners[n]]))
        done = partners[n] + 1
    return Changed(pairs + [(None, _whole(added)) for added in new[done:]])


def _keys_above(lines: Sequence[str], place: int) -> str:
    keys: list[str] = []
    depth = len(lines[place]) - len(lines[place].lstrip(" -"))
    for line in reversed(lines[:place]):
        text = line.lstrip(" -")
        if text and len(line) - len(text) < depth:
            depth = len(line) - len(text)
            keys.append(text.partition(":")[0])
    return ".".join(reversed(keys))


def compare(old: Text, new: Text, context: int | None, *, colour: bool = True) -> list[Stretch]:
    """`context` equal lines stay around each change; None folds nothing."""

    def drawn(text: Text) -> list[Line]:
        return text.coloured() if colour else [[(line, "")] for line in text.lines]

    now = drawn(new)
    was = now if old is new else drawn(old)
    parts, a, b = list(hunks(old.lines, new.lines)), 0, 0
    stretches: list[Stretch] = []
    for n, hunk in enumerate(parts):
        removed, added = was[a : a + len(hunk.old)], now[b : b + len(hunk.new)]
        a, b = a + len(removed), b + len(added)
        last = n == len(parts) - 1
        after, before = (context or 0) * (n > 0), (context or 0) * (not last)
        skipped = len(added) - after - before
        if not hunk.same:
            stretches.append(changed(removed, added))
        elif context is None or skipped < 2 or len(parts) == 1:
            stretches.append(Equal([*map(_whole, added)]))
        else:
            named = new.language == "yaml" and before
            stretches += [
                Equal([*map(_whole, added[:after])]),
                Folded(skipped, _keys_above(new.lines, b - before) if named else ""),
                Equal([*map(_whole, added[after + skipped :])]),
            ]
    return stretches
