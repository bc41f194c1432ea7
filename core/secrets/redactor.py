"""Finds secret values in text and in objects, and hides them.

A distinctive value is hidden wherever it is. An ordinary one (short, a common word, or part of an
object's name) is hidden only where it is known to have been put, or where it stands as a
credential, as in `password=word`. Hiding it everywhere would make errors unreadable, and tell the
reader what it is.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from core.build.values import Build
from core.model import fast_json
from core.model.errors import Problem
from core.model.keys import Json, dig
from core.model.structs import replace
from core.secrets.fields import (
    CREDENTIAL_NAME,
    MASK,
    SHORTEST_DISTINCTIVE,
    is_secret,
    masked,
    scalars_in,
    secret_values,
)
from core.secrets.ordinary_words import is_common_word, is_word
from core.secrets.spellings import (
    NO_SECRET,
    SHORTEST_TELLING,
    encodings_of,
    is_code,
    is_ordinary,
    is_telling,
    parts_of,
)
from core.secrets.substrings import Substrings

_SHORTEST_INSIDE_A_WORD = 9
_SHORTEST_SOUGHT = 3
_VERDICT = re.compile(r"denied (?:the )?request:")


class Redactor:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._unindexed: list[str] = []
        self._spellings = Substrings()
        self._lock = threading.Lock()  # a plan is made off the event loop
        self._base: Redactor | None = None
        self._name_set: set[str] = set()
        self._names = ""  # the same, to search for a part of one
        # Builders put these somewhere, so a field that equals one is hidden even if it is ordinary.
        self._declared: set[str] = set()
        self._short: set[str] = set()  # of those, the short ones that are no common word
        self._copies: dict[tuple[str, str], frozenset[str]] = {}
        self.add(values)

    @classmethod
    def of(cls, *builds: Build) -> Redactor:
        self = cls()
        for build in builds:
            self.learn_build(build)
        return self

    def extended(self, values: Iterable[str]) -> Redactor:
        """Another that knows these values too. This one stays as it is."""
        if not (new := set(values) - self._values):
            return self
        other = Redactor(new)
        other._base, other._names = self, self._names
        other._declared, other._short, other._copies = self._declared, self._short, self._copies
        return other

    def is_exactly(self, text: str) -> bool:
        """Whether a whole field spells a secret value that is more than a flag or a name."""
        if text in self._values:
            return is_telling(text) and not self._is_name(text)
        return self._base is not None and self._base.is_exactly(text)

    def add(self, values: Iterable[str]) -> None:
        if new := set(values) - self._values:
            with self._lock:
                self._values |= new
                self._unindexed += new

    def learn_names(self, names: Iterable[str]) -> None:
        """They are shown wherever their objects are, so no part of one can be kept secret."""
        if new := set(names) - self._name_set:
            self._name_set |= new
            self._names = " ".join((self._names, *new))

    def learn(self, body: Json) -> None:
        self.add(secret_values(body))

    def learn_build(self, build: Build) -> None:
        names: set[str] = set()
        self.add(declared := set(build.secret_values | build.reshaped_values))
        for manifest in build.manifests:
            self.add(own := set(secret_values(manifest.body)))
            if not build.releases:  # nothing but a chart copies from a Secret without saying so
                declared -= own
            names.update(label := _label(manifest.body))
            names.add(str(dig(manifest.body, "metadata", "namespace") or ""))
            if manifest.secret_values:
                self.add(manifest.secret_values)
                self._copies[label] = manifest.secret_values.union(self._copies.get(label, ()))
        self._declared.update(filter(is_telling, map(str.strip, declared)))
        short = (each for each in self._declared if len(each) < SHORTEST_DISTINCTIVE)
        self._short.update(each for each in short if not is_common_word(each))
        self.learn_names(names)

    def text(self, text: str, about: Json | None = None) -> str:
        """For an error, event or log. `about` is the object that the server is answering about."""
        if about is None:
            return _without(self._spans(text), text)
        held = {*secret_values(about), *self.copies_in(about)}
        own = {part for value in held for part in (*parts_of(value), *encodings_of(value))}
        sent = "\n".join(scalars_in(about))
        # A word that was never sent is the server's own.
        spans = [
            (start, end)
            for start, end in self._spans(text)
            if not is_word(text[start:end]) or text[start:end] in sent
        ]
        verdict = _VERDICT.search(text)  # after it, a policy's author words things as they like
        for value in filter(None, own):
            for start, end in _places(value, text):
                in_prose = verdict is not None and start >= verdict.end()
                if value in _label(about):
                    continue
                if not is_common_word(value) or in_prose or _stands_as_value(text, start, end):
                    spans.append((start, end))
        return _without(spans, text)

    def outside_text(self, text: str, about: Json | None = None) -> str:
        """As `text`. A program may print a short value with nothing to say what it is."""
        text = self.text(text, about)
        short = (each for each in self._found_in(text) if is_code(each) or each in self._short)
        unnamed = (each for each in short if not any(_places(each, self._names)))
        return _without((span for each in unnamed for span in _places(each, text)), text)

    def problem(self, problem: Problem) -> Problem:
        excerpt = tuple((number, self.source_line(line)) for number, line in problem.excerpt)
        return replace(problem, message=self.text(problem.message), excerpt=excerpt)

    def source_line(self, line: str) -> str:
        """A word that somebody typed in a harmless line did not come from a Secret."""
        spans = self._spans(line)
        return _without(
            (s for s in spans if not is_word(line[slice(*s)]) or _is_assigned(line, *s)), line
        )

    def copies_in(self, body: Json) -> frozenset[str]:
        """The secret values that are known to have been put in this object, ordinary ones too."""
        copies = self._copies.get(_label(body), frozenset()) if self._copies else frozenset()
        if not self._declared:
            return copies
        scalars = set(scalars_in(body))
        copies = copies.union(each for each in self._declared & scalars if not self._is_name(each))
        # Nothing else finds a short value inside a longer text, such as a PIN in an argument.
        text = "\n".join(scalars) if self._short else ""
        inside = (each for each in self._short if any(_places(each, text)))
        return copies.union(each for each in inside if not any(_places(each, self._names)))

    def holds(self, body: Json) -> bool:
        """Whether a secret value is in an object that is no Secret."""
        return bool(self._values) and not is_secret(body) and self.object(body) != body

    def object(self, body: Json, copies: Collection[str] = ()) -> Json:
        """For display. It keeps its shape and its identity."""
        shown, copies = masked(body), self.copies_in(body).union(copies)
        text = fast_json.dumps(shown).decode()
        nests_a_secret = shown is body and '"kind":"Secret"' in text
        if not (copies or nests_a_secret or self._found_in(text)):
            return shown
        hidden: Json = {name: self.value(item, copies) for name, item in shown.items()}
        hidden |= {name: body[name] for name in ("apiVersion", "kind") if name in body}
        for name in ("name", "namespace"):
            if identity := dig(body, "metadata", name):
                hidden["metadata"][name] = identity
        return hidden

    def value(self, value: Any, copies: Collection[str] = ()) -> Any:
        """A field, or any part of an object. `copies` are hidden even if they are ordinary."""
        if isinstance(value, dict):
            if value.get("kind") == "Secret" and value.keys() & {"data", "stringData"}:
                value = masked(value)  # a template for one, inside another object
            return {self.text(name): self.value(item, copies) for name, item in value.items()}
        if isinstance(value, list):
            return [self.value(item, copies) for item in value]
        if not isinstance(value, str):
            if value is None or isinstance(value, bool):
                return value
            return MASK if str(value) in copies or self.text(str(value)) == MASK else value
        spans = list(self._spans(value))
        for copy in filter(None, map(str.strip, copies)):
            spans += _places(copy, value)
        return _without(spans, value)

    def _is_name(self, value: str) -> bool:
        return value in self._names

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for spelling in self._found_in(text):
            # Any long name holds some short value by chance.
            if len(spelling) < SHORTEST_DISTINCTIVE or not self._is_name(spelling):
                ordinary = is_ordinary(spelling)
                for start, end in _places(spelling, text):
                    if not ordinary or _is_assigned(text, start, end):
                        yield start, end

    def _found_in(self, text: str) -> list[str]:
        with self._lock:
            while self._unindexed:
                self._index(self._unindexed.pop())
            found = self._spellings.found_in(text)
        return found + self._base._found_in(text) if self._base else found

    def _index(self, value: str) -> None:
        for part in {value, *parts_of(value)}:
            if len(bare := part.strip()) >= _SHORTEST_SOUGHT and bare.lower() not in NO_SECRET:
                self._spellings.add(bare)
            for spelling in set(encodings_of(part)) if len(part) >= SHORTEST_TELLING else ():
                if len(spelling) >= SHORTEST_DISTINCTIVE:
                    self._spellings.add(spelling)


def _label(body: Json) -> tuple[str, str]:
    """Without the namespace, which a build may leave open."""
    name = dig(body, "metadata", "generateName") or dig(body, "metadata", "name")
    return str(body.get("kind")), str(name)


def _places(value: str, text: str) -> Iterator[tuple[int, int]]:
    """A short value or word counts only where it is not a piece of a longer one."""
    if value not in text:
        return
    pattern = re.escape(value)
    if len(value) < SHORTEST_DISTINCTIVE:
        pattern = rf"(?<![\w.-]){pattern}(?![\w-])"
    elif is_common_word(value) or (is_word(value) and len(value) < _SHORTEST_INSIDE_A_WORD):
        pattern = rf"(?:(?<![A-Za-z])|(?<=\\[nt])){pattern}(?![A-Za-z])"
    yield from (found.span() for found in re.finditer(pattern, text))


def _is_assigned(text: str, start: int, end: int) -> bool:
    """As in `password=word`, or in `user:word@host`."""
    before = text[max(start - 80, 0) : start]
    if before.endswith(":") and text.startswith("@", end):
        return True
    setting = re.search(r"""([\w.-]+)["']?(?:=|: ?)["']?$""", before)
    return setting is not None and CREDENTIAL_NAME.search(setting[1]) is not None


def _stands_as_value(text: str, start: int, end: int) -> bool:
    return start > 0 and text[start - 1] in "\"'`=" and not text[end : end + 1].isalnum()


def _without(spans: Iterable[tuple[int, int]], text: str) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join((*pieces, text[done:]))
