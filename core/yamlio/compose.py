"""Plain data from the events of libyaml.

One flat loop: it is several times faster than PyYAML's constructor, and unlike the C composer
it cannot overflow the stack on deep input.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml
from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from core.yamlio import limits
from core.yamlio.document import Document
from core.yamlio.scalars import (
    NUMBER_STARTS,
    WORDS,
    BadScalar,
    Dialect,
    key_text,
    resolve,
    resolve_tagged,
)

# In place of a pending map key: the next value is a key, a list item, or a map to merge.
_KEY, _ITEM, _MERGE = object(), object(), object()
_MAX_DUPLICATES = 20
TOO_DEEP = f"values are nested more than {limits.MAX_NESTING} levels deep"


class Fault(Exception):
    def __init__(self, message: str, line: int) -> None:
        self.message = message
        self.line = line


class Composer:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._text = text
        self._dialect: Dialect = dialect
        self._next_event: Any = yaml.CBaseLoader(text).get_event
        self._strings: dict[str, str] = {}  # one copy of each repeated key and value
        self._values_left = limits.MAX_VALUES
        self._aliased_values = 0
        self._aliased_characters = 0
        self.duplicates: list[Fault] = []

    def documents(self) -> Iterator[Document]:
        self._next_event()  # the start of the stream
        count = 0
        while type(start := self._next_event()) is DocumentStartEvent:
            if (count := count + 1) > limits.MAX_DOCUMENTS:
                raise _fault(f"more than {limits.MAX_DOCUMENTS:,} documents; split the file", start)
            first = self._next_event()
            before = self._aliased_values - self._values_left
            value = self._compose(first)
            size = self._aliased_values - self._values_left - before
            end = self._next_event().end_mark.index
            mark: Any = start.start_mark
            if value is not None:
                line, span = first.start_mark.line + 1, (mark.index - mark.column, end)
                yield Document(value, line, self._text, span, mark.line + 1, self._dialect, size)

    def _compose(self, event: Any) -> Any:
        next_event, dialect, shared = self._next_event, self._dialect, self._strings.setdefault
        words = WORDS[dialect]
        anchors: dict[str, Any] = {}
        stack: list[tuple[Any, Any, str | None, set[str] | None]] = []
        root: list[Any] = []
        holder: Any = root
        key: Any = _ITEM
        merged: set[str] | None = None  # keys of `holder` that only a merge has set
        value: Any
        for count in range(self._values_left):
            kind = type(event)
            if kind is ScalarEvent:
                value = written = event.value
                if event.tag is not None or (
                    not event.style and (written in words or written[0] in NUMBER_STARTS)
                ):
                    value = self._scalar(event, key is _KEY)
                    if dialect == "kustomize" and value is not None and _in_annotations(stack):
                        value = written
                else:
                    value = shared(written, written)
                if event.anchor is not None:
                    anchors[event.anchor] = value
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                if key is _KEY:
                    raise _fault("a key is itself a map or a list", event)
                if len(stack) >= limits.MAX_NESTING:
                    raise _fault(TOO_DEEP, event)
                stack.append((holder, key, event.anchor, merged))
                holder, key = ({}, _KEY) if kind is MappingStartEvent else ([], _ITEM)
                merged = None
                event = next_event()
                continue
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                value = holder
                holder, key, anchor, merged = stack.pop()
                if anchor is not None:
                    anchors[anchor] = value
            else:
                value = self._alias(event, anchors, len(stack), key is _KEY)

            if key is _KEY:
                key = value
                if key in holder:
                    if merged and key in merged:
                        merged.discard(key)
                    elif len(self.duplicates) < _MAX_DUPLICATES:
                        self.duplicates.append(_fault(f'duplicate key "{key[:100]}"', event))
                elif key == "<<" and kind is ScalarEvent and not event.style:
                    key = _MERGE
            elif key is _ITEM:
                if holder is root:
                    self._values_left -= count + 1
                    return value
                holder.append(value)
            elif key is _MERGE:
                merged = self._merge(holder, value, merged or set(), event)
                key = _KEY
            else:
                holder[key] = value
                key = _KEY
            event = next_event()
        raise _fault(f"the file holds more than {limits.MAX_VALUES:,} values; split it", event)

    def _scalar(self, event: Any, is_key: bool) -> Any:
        try:
            if event.tag is None:
                value = resolve(event.value, self._dialect)
            else:
                value = resolve_tagged(event.tag, event.value, self._dialect)
            return key_text(value, event.value, self._dialect) if is_key else value
        except BadScalar as error:
            raise _fault(str(error), event) from None

    def _merge(self, holder: dict[str, Any], value: Any, merged: set[str], event: Any) -> set[str]:
        incoming: dict[str, Any] = {}
        for source in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                raise _fault('"<<" takes a map, or a list of maps', event)
            incoming.update(source)
        added = incoming.keys() - holder.keys()
        # For kubectl a merge overrides the keys above it. For kustomize it never does.
        overriding = self._dialect == "kubectl"
        holder.update({k: v for k, v in incoming.items() if overriding or k in added})
        merged |= added
        return merged

    def _alias(self, event: AliasEvent, anchors: dict[str, Any], depth: int, is_key: bool) -> Any:
        if event.anchor not in anchors:
            message = 'an alias names no anchor above it; quote a value that begins with "*"'
            raise _fault(message, event)
        value = anchors[event.anchor]
        if is_key and not isinstance(value, str):
            raise _fault("an alias that is used as a key must stand for a string", event)
        return self._copy(value, depth, event)

    def _copy(self, value: Any, depth: int, event: AliasEvent) -> Any:
        self._aliased_values += 1
        if isinstance(value, str):
            self._aliased_characters += len(value)
        if (
            self._aliased_values > limits.MAX_ALIASED_VALUES
            or self._aliased_characters > limits.MAX_ALIASED_CHARACTERS
        ):
            raise _fault("aliases expand to more than the limit allows", event)
        if not isinstance(value, dict | list):
            return value
        if depth >= limits.MAX_NESTING:
            raise _fault(TOO_DEEP, event)
        if isinstance(value, list):
            return [self._copy(item, depth + 1, event) for item in value]
        self._aliased_characters += sum(map(len, value))
        return {key: self._copy(item, depth + 1, event) for key, item in value.items()}


def _in_annotations(stack: list[Any]) -> bool:
    """kustomize keeps an object's own annotations as they were written: 1.10 stays "1.10"."""
    return len(stack) == 3 and (stack[1][1], stack[2][1]) == ("metadata", "annotations")


def _fault(message: str, event: Any) -> Fault:
    return Fault(message, event.start_mark.line + 1)
