"""Makes text from Git, the cluster or Jenkins safe to put on a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import get_close_matches

# Controls, line separators, lone surrogates, and the marks that reorder what a reader sees.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Spells out every character that a terminal would obey. Newlines and tabs stay."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, limit: int = 2000) -> str:
    clipped = text if len(text) <= limit else f"{text[:limit]}... ({len(text)} characters)"
    return printable(clipped).replace("\n", "\\n").replace("\t", "\\t")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def plural_of(kind: str) -> str:
    if kind == "Endpoints":
        return kind
    if re.search("(s|x|ch|sh)$", kind):
        return f"{kind}es"
    return re.sub("(?<=[^aeiou])y$", "ie", kind) + "s"


def counted_kind(count: int, kind: str) -> str:
    return f"{count} {kind if count == 1 else plural_of(kind)}"


def some_of(names: list[str], limit: int = 3) -> str:
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a slip for, in whatever case."""
    spellings = {name[:100].lower(): name for name in known}
    close = get_close_matches(word[:100].lower(), spellings, n=1, cutoff=0.7)
    return spellings[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Empty when nothing is close."""
    return f'did you mean "{meant}"?' if (meant := closest(word, known)) else ""


def short_revision(revision: str) -> str:
    """A commit's first seven digits. A chart's version stays whole."""
    return revision[:7] if re.fullmatch("[0-9a-f]+", revision) else revision
