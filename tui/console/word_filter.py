"""The filter of every list and log: words that must be there, and with a ! words that must not."""

from __future__ import annotations

from functools import lru_cache


@lru_cache(maxsize=8)
def _words(filter: str) -> list[tuple[str, bool]]:
    words = (word for word in filter.lower().split() if word != "!")
    return [(word.removeprefix("!"), word[0] != "!") for word in words]


def passes(filter: str, text: str) -> bool:
    text = text.lower()
    return all((word in text) is wanted for word, wanted in _words(filter))
