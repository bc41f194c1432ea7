"""Finds which of thousands of strings a text holds, without searching it once for each."""

from __future__ import annotations

import ahocorasick

# The automaton takes some 40 bytes a character, so it holds only the middle of a long string.
# The ends are less telling: all certificates begin and end alike.
_SAMPLE = 24


class Substrings:
    def __init__(self) -> None:
        self._automaton = ahocorasick.Automaton()

    def add(self, string: str) -> None:
        sample = string[max(0, len(string) - _SAMPLE) // 2 :][:_SAMPLE]
        alike = self._automaton.get(sample, None) or set()
        alike.add(string)
        self._automaton.add_word(sample, alike)

    def found_in(self, text: str) -> list[str]:
        if self._automaton.kind == ahocorasick.EMPTY:
            return []
        if self._automaton.kind == ahocorasick.TRIE:
            self._automaton.make_automaton()
        likely = {id(alike): alike for _, alike in self._automaton.iter(text)}
        return [each for alike in likely.values() for each in alike if each in text]
