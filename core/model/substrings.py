"""Finds which of thousands of strings a text holds, without searching it once for each."""

from __future__ import annotations

from collections import defaultdict

_WORD = 4  # bytes
# However it is aligned, a run of this many bytes covers one whole word of the text.
_RUN = 2 * _WORD - 1
_LATEST_START = 40  # past a heading that many values share, such as that of a certificate


class Substrings:
    """The text is read as machine words, so that one set operation names the few worth a search."""

    def __init__(self) -> None:
        self._by_word: dict[int, set[str]] = defaultdict(set)
        self._short: set[str] = set()

    def add(self, string: str) -> None:
        data = _bytes_of(string)
        if len(data) < _RUN:
            self._short.add(string)
            return
        start = min(len(data) - _RUN, _LATEST_START)
        for shift in range(_WORD):
            self._by_word[_words_of(data[start + shift :][:_WORD])[0]].add(string)

    def found_in(self, text: str) -> list[str]:
        words = self._by_word.keys() & _words_of(_bytes_of(text)) if self._by_word else ()
        likely = self._short.union(*(self._by_word[word] for word in words))
        return [string for string in likely if string in text]


def _bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _words_of(data: bytes) -> memoryview:
    return memoryview(data)[: len(data) - len(data) % _WORD].cast("I")
