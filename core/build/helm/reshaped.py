"""Finds what a chart makes of secret values: a checksum, a part, another case or encoding.

A word of its output is public if the chart's own files have it, or its other values. If any words
are left, the chart is rendered once more, with stand-ins for the secret values. A word that this
render lacks too came from a secret value. If the chart refuses the stand-ins, all of them
count as secret.
"""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from core.build.helm.lenient import read_leniently
from core.model.errors import InputError
from core.model.keys import Json, dig
from core.secrets.fields import MASK, SHORTEST_DISTINCTIVE, masked, scalars_in, secret_values
from core.secrets.redactor import Redactor
from core.secrets.spellings import is_code, is_telling
from core.yamlio import decode_text, dump_documents

_WORD = re.compile(r"[^\W_]+")
# Each character gives way to the next of its sort, so that a number or a hex key still is one.
_SORTS = (
    "0",
    "123456789",
    "abcdef",
    "ABCDEF",
    string.ascii_lowercase[6:],
    string.ascii_uppercase[6:],
)
_NEXT = {old: new for sort in _SORTS for old, new in zip(sort, sort[1:] + sort[0], strict=True)}


class StandIns:
    """Replaces the secret values in a chart's inputs, and keeps their length and punctuation."""

    def __init__(self, secrets: Iterable[str], rendered: Sequence[Json]) -> None:
        self._rendered = rendered
        stored = (value for body in rendered for value in secret_values(body))
        self._secrets = set(filter(is_telling, (*secrets, *stored)))
        self._short = set(filter(is_code, self._secrets))
        self._redactor = Redactor(self._secrets)
        self._public: set[str] = set()
        self._replaced_any = False

    def text(self, text: str, *, all_secret: bool = False) -> str:
        public = set() if all_secret else set(_WORD.findall(" ".join(self._unknown_parts(text))))
        self._public.update(map(str.casefold, public))
        # A password may be a common word. That is not hidden everywhere, but its checksum must be.
        public -= self._secrets
        new = _WORD.sub(lambda word: word[0] if word[0] in public else _shifted(word[0]), text)
        self._replaced_any |= new != text
        return new

    def flag(self, flag: str) -> str:
        name, _, setting = flag.partition("=")
        sets_a_value = name.startswith("--set") and name != "--set-file"
        return f"{name}={self.text(setting)}" if sets_a_value else flag

    def values_file(self, content: bytes) -> bytes:
        if not self._secrets:
            return content
        try:
            text = decode_text(content, "values")
            old = [each.value for each in read_leniently(text, "values")[0]]
        except InputError:  # helm took it, and whatever we decrypt or fetch we have parsed
            return content
        new = self._value(old, all_secret=text in self._secrets)  # SOPS took it for binary
        return content if new == old else dump_documents(new).encode()

    def reshaped_values(
        self, render: Callable[[], Iterable[Json]], public: Iterable[bytes]
    ) -> set[str]:
        """`render` uses the stand-ins. `public` are the chart's files, and what else it is told."""
        if not self._replaced_any:
            return set()
        self._learn(each.decode(errors="replace") for each in public)
        for field in ("name", "namespace"):  # these are never hidden
            self._learn(str(dig(body, "metadata", field)) for body in self._rendered)
        texts = {text for body in self._rendered for text in _texts_in(masked(body))}
        pieces = {
            piece
            for text in filter(self._new_words, texts)
            for part in self._unknown_parts(text)
            for piece in filter(self._new_words, part.split())
        }
        if pieces:
            with suppress(InputError):
                self._learn(text for body in render() for text in _texts_in(body))
        found = set()
        for piece in pieces:
            if words := self._new_words(piece):
                # A log may print a word without what stands around it here.
                found |= {piece, *(word for word in words if len(word) >= SHORTEST_DISTINCTIVE)}
        return found

    def _value(self, value: Any, *, all_secret: bool) -> Any:
        if isinstance(value, dict):
            self._learn(map(str, value))
            return {name: self._value(item, all_secret=all_secret) for name, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, all_secret=all_secret) for item in value]
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        return type(value)(self.text(str(value), all_secret=all_secret))

    def _unknown_parts(self, text: str) -> list[str]:
        """What is left between the secret values that are recognised as they are."""
        return str(self._redactor.value(text, self._short)).split(MASK)

    def _learn(self, texts: Iterable[str]) -> None:
        self._public.update(map(str.casefold, set(_WORD.findall(" ".join(texts)))))

    def _new_words(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text) if word.casefold() not in self._public]


def _shifted(word: str) -> str:
    return "".join(_NEXT.get(character, "x") for character in word)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    else:
        yield from scalars_in(value)
