"""Finds which of thousands of strings a text holds, without searching it once for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from sys import byteorder

_WORD = 4  # bytes
# However it is aligned, a run of this many bytes covers one whole word of the text.
_RUN = 2 * _WORD - 1
_LATEST_START = 40  # past a heading that many values share, such as that of a certificate
_FEW = 16  # strings with one word


class Substrings:
    """The text is read as machine words, so that one set operation names the few worth a search."""

    def __init__(self) -> None:
        self._strings: dict[bytes, str] = {}
        self._by_word: dict[int, list[bytes]] = defaultdict(list)
        # For a word of many strings: where it stands in them, and how long they are.
        self._shapes: dict[int, set[tuple[int, int]]] = {}
        self._alignments = 1

    def add(self, string: str) -> None:
        """Of at least four bytes."""
        data = _bytes_of(string)
        self._strings[data] = string
        self._shapes.clear()
        if len(data) < _RUN:
            self._alignments = _WORD
        start = max(0, min(len(data) - _RUN, _LATEST_START))
        for at in range(start, min(start + _WORD, len(data) - _WORD + 1)):
            self._by_word[int.from_bytes(data[at : at + _WORD], byteorder)].append(data)

    def found_in(self, text: str) -> list[str]:
        data = _bytes_of(text)
        likely: set[bytes] = set()
        for shift in range(self._alignments if self._strings else 0):
            for word in self._by_word.keys() & _words_of(data[shift:]):
                alike = self._by_word[word]
                likely.update(alike if len(alike) <= _FEW else self._around(word, data))
        return [self._strings[each] for each in likely if each in data]

    def _around(self, word: int, data: bytes) -> Iterator[bytes]:
        """Strings that begin alike cost a lookup for each length, not a search for each."""
        spelt, place = word.to_bytes(_WORD, byteorder), -1
        if word not in self._shapes:
            self._shapes[word] = {(each.find(spelt), len(each)) for each in self._by_word[word]}
        while (place := data.find(spelt, place + 1)) >= 0:
            for at, size in self._shapes[word]:
                if (run := data[place - at : place - at + size]) in self._strings:
                    yield run


def _bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _words_of(data: bytes) -> memoryview:
    return memoryview(data)[: len(data) - len(data) % _WORD].cast("I")
