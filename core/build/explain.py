"""An object as YAML, with the origin of each line as a comment."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from core.build.values import Build, Manifest, Origin
from core.model.keys import FieldPath, Json
from core.model.text import one_line
from core.yamlio import dump_documents

_WIDEST_COLUMN = 60

# A line, and the field that it opens. The further lines of a long string open none.
_Line = tuple[str, FieldPath | None]


def explain(
    build: Build, manifest: Manifest, shown_body: Json, annotate: Callable[[Origin], str]
) -> str:
    """`shown_body` has the shape of the manifest's body; its values may be masked."""
    lines = list(_lines(shown_body, (), "", ""))
    widths = (len(text) for text, path in lines if path is not None)
    column = max((width for width in widths if width <= _WIDEST_COLUMN), default=0)
    return "".join(
        f"{text}\n"
        if path is None
        else f"{text:<{column}}  # {one_line(annotate(build.locate(manifest, path)))}\n"
        for text, path in lines
    )


def _lines(value: Any, path: FieldPath, lead: str, indent: str) -> Iterator[_Line]:
    """`lead` opens the first line, and `indent` every later one."""
    is_map = isinstance(value, dict)
    for step, item in value.items() if is_map else enumerate(value):
        here, nested = (*path, step), bool(item) and isinstance(item, dict | list)
        if nested and not is_map:
            yield from _lines(item, here, f"{lead}- ", f"{indent}  ")
        else:
            entry = {step: None if nested else item} if is_map else [item]
            text = dump_documents([entry]).removesuffix(" null\n" if nested else "\n")
            first, *rest = text.split("\n")
            yield lead + first, here
            yield from ((indent + line if line else "", None) for line in rest)
            if nested:
                inner = indent if isinstance(item, list) else f"{indent}  "
                yield from _lines(item, here, inner, inner)
        lead = indent
