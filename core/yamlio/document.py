"""One parsed document, and the line on which each of its fields was written."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import yaml
from msgspec import Struct

from core.model.errors import Problem
from core.model.keys import FieldPath
from core.model.structs import Hidden, RedactedRepr
from core.yamlio.excerpt import excerpt
from core.yamlio.scalars import BadScalar, Dialect, key_text, resolve

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def problem_at(message: str, file: str, line: int, text: str) -> Problem:
    return Problem(message, file, line, excerpt(text, line))


class Document(RedactedRepr, Struct, eq=False):
    """Documents are cached, so nobody may change `value`."""

    value: Hidden[Any]
    line: int
    text: Hidden[str]  # of the whole file
    span: tuple[int, int]  # this document's part of `text`
    span_line: int  # the line on which the span begins
    dialect: Dialect
    size: int = 0  # about how many keys and values it holds, with aliases written out
    secret_values: Hidden[frozenset[str]] = frozenset()  # that were decrypted
    _root: Hidden[yaml.Node | None] = None

    def line_of(self, path: FieldPath) -> int:
        """The line of a field's key or list item; of its nearest parent when it is not there."""
        line = self.line
        for mark, _ in self._walk(path):
            line = self.span_line + mark.start_mark.line
        return line

    def is_quoted_key(self, path: FieldPath) -> bool:
        return any(getattr(key, "style", None) for key, _ in self._walk(path)[-1:])

    def problem(self, message: str, file: str, path: FieldPath = ()) -> Problem:
        return problem_at(message, file, self.line_of(path), self.text)

    def _walk(self, path: FieldPath) -> list[tuple[yaml.Node, yaml.Node]]:
        if path and self._root is None:
            # Parsed again on demand: keeping positions would triple the memory of every build.
            source = _SURROGATE_ESCAPE.sub(r"\\u00", self.text[self.span[0] : self.span[1]])
            with suppress(yaml.YAMLError):  # some JSON is not YAML
                self._root = yaml.compose(source, yaml.CBaseLoader)
        steps = []
        node = self._root
        for step in path:
            found = self._child(node, step)
            if found is None:
                break
            steps.append(found)
            node = found[1]
        return steps

    def _child(self, node: yaml.Node | None, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            return (node.value[step],) * 2 if 0 <= step < len(node.value) else None
        if not isinstance(node, yaml.MappingNode):
            return None
        merged: list[yaml.Node] = []
        for key, value in node.value:
            if key.value == "<<":
                merged += value.value if isinstance(value, yaml.SequenceNode) else [value]
            elif key.value == step or self._key_of(key) == step:
                return key, value
        return next(filter(None, (self._child(source, step) for source in merged)), None)

    def _key_of(self, key: yaml.ScalarNode) -> str | None:
        with suppress(BadScalar):
            if not key.style:
                return key_text(resolve(key.value, self.dialect), key.value, self.dialect)
        return None
