"""Gives a YAML document another value, and leaves all else in its file as it was."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
import yaml_edit

from core.edit.goals import ABSENT
from core.model.errors import InputError
from core.model.fast_json import canonical
from core.model.keys import FieldPath
from core.plan.compare.diff import follow, merge_key, same
from core.yamlio import Document, dump_documents, load_documents
from core.yamlio.compose import Composer, Fault

_VERSION = re.compile(r"\d+\.\d+\.\d[\w.+-]*", re.ASCII)


class _Step(NamedTuple):
    path: FieldPath
    value: Any  # ABSENT removes the field
    inserts: bool = False


@lru_cache(maxsize=256)
def documents_in(text: str) -> list[Document]:
    """With keys as they are spelt, and none if it is no YAML. Helm allows repeated keys."""
    try:
        return list(Composer(text, "kustomize").documents())
    except (Fault, yaml.YAMLError, UnicodeError):
        return []


def rewritten(text: str, index: int, value: Any) -> str | None:
    """None if the document cannot be edited in place."""
    documents = documents_in(text)
    if not documents:
        return _first_document(text, value)
    start, end = documents[index].span
    part, old = text[start:end], documents[index].value
    try:
        for step in _steps(old, value, ()):
            part = _taken(part, step, value, is_json=text.lstrip().startswith(("{", "[")))
    except (yaml_edit.YamlError, LookupError):
        return None
    # The editing library has a parser of its own. What counts is how a build reads the result.
    result = text[:start] + part + text[end:]
    found = documents_in(result)
    if len(found) == len(documents) and _agrees(found[index].value, value, old):
        return result
    return None


def _first_document(text: str, value: Any) -> str | None:
    try:
        load_documents(text, "")
    except InputError:
        return None
    return text + dump_documents([value])


def _agrees(found: Any, wanted: Any, old: Any) -> bool:
    """An alias follows its anchor. The build then tells whether that was wanted."""
    changed = {
        canonical(step.value) for step in _steps(old, wanted, ()) if step.value is not ABSENT
    }
    return all(
        step.value is not ABSENT and not step.inserts and canonical(step.value) in changed
        for step in _steps(wanted, found, ())
    )


def _steps(old: Any, new: Any, path: FieldPath) -> Iterator[_Step]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        for name, item in new.items():
            if name in old:
                yield from _steps(old[name], item, (*path, name))
            else:
                yield _Step((*path, name), item)
        yield from (_Step((*path, name), ABSENT) for name in old if name not in new)
    elif isinstance(old, list) and isinstance(new, list) and old and new:
        yield from _list_steps(old, new, path)
    else:
        yield _Step(path, new)


def _list_steps(old: list[Any], new: list[Any], path: FieldPath) -> Iterator[_Step]:
    """From the end, so that each position is still the one that it was."""
    field = merge_key(old, new)
    was, now = ([canonical(item[field] if field else item) for item in each] for each in (old, new))
    for _, a, b, c, d in reversed(SequenceMatcher(None, was, now, autojunk=False).get_opcodes()):
        paired = min(b - a, d - c)
        for n in reversed(range(a + paired, b)):
            yield _Step((*path, n), ABSENT)
        for n in range(paired, d - c):
            yield _Step((*path, a + n), new[c + n], inserts=True)
        for n in range(paired):
            yield from _steps(old[a + n], new[c + n], (*path, a + n))


def _taken(text: str, step: _Step, whole: Any, *, is_json: bool) -> str:
    if not step.path:
        raise LookupError
    file = yaml_edit.YamlFile.parse(text)
    holder = _collection(file[0].root())
    for depth, name in enumerate(step.path[:-1], 1):
        inner = _collection(holder.get(_as_spelt(holder, name)))
        if inner is None:  # an alias or a merge brings it, so it is written out here
            step = _Step(step.path[:depth], follow(whole, step.path[:depth])[1])
            break
        holder = inner
    last = _as_spelt(holder, step.path[-1])
    node = None if step.inserts else holder.get(last)
    scalar = node.as_scalar() if node is not None else None
    style = "double-quoted" if is_json else "plain" if scalar is None else scalar.style()
    if step.value is ABSENT:
        del holder[last]
    elif step.inserts:
        holder.insert(last, _written(step.value, style))
    elif scalar is not None and (edited := _in_literal_block(text, scalar, step.value)):
        return edited
    else:
        key = _key(last, style) if node is None and isinstance(last, str) else last
        holder[key] = _written(step.value, style)
    return str(file)


def _collection(node: yaml_edit.Node | None) -> Any:
    if node is None:
        return None
    return node.as_mapping() if node.is_mapping() else node.as_sequence()


def _as_spelt(holder: Any, name: str | int) -> Any:
    """To the library, the key of `8080: web` is a number."""
    if holder is None:
        raise LookupError
    keys = (entry.key() for entry in holder.entries()) if isinstance(name, str) else ()
    return next((key for key in keys if str(key) == name), name)


def _written(value: Any, style: str = "plain") -> Any:
    """Go reads more words as numbers and booleans than the library quotes."""
    if isinstance(value, dict):
        return {_key(name, style): _written(item, style) for name, item in value.items()}
    if isinstance(value, list):
        return [_written(item, style) for item in value]
    if not isinstance(value, str):
        return value
    if style == "single-quoted" and value.isprintable():
        return yaml_edit.ScalarValue(value, "single-quoted")
    if style == "double-quoted" or not _is_plain(value):
        return yaml_edit.ScalarValue(value, "double-quoted")
    return value


def _key(name: str, style: str) -> Any:
    is_bare = _is_plain(name) and style != "double-quoted"
    return name if is_bare else yaml_edit.ScalarValue(name, "double-quoted")


def _is_plain(text: str) -> bool:
    """A version such as 1.2.3 is a string to every reader, though it begins like a number."""
    return bool(_VERSION.fullmatch(text)) or not dump_documents([[text]]).startswith('- "')


def _in_literal_block(text: str, scalar: yaml_edit.Scalar, value: Any) -> str | None:
    """The library would indent the whole block anew, though one line of it changes."""
    old = scalar.as_string()
    if scalar.style() != "literal" or not isinstance(value, str):
        return None
    was, now = old.rstrip("\n"), value.rstrip("\n")
    if not (was and now) or old[len(was) :] != value[len(now) :]:
        return None
    lines, old_lines = text.split("\n"), was.split("\n")
    first = text.encode()[: scalar.byte_range()[0]].count(b"\n") + 1
    block = lines[first : first + len(old_lines)]
    indent = next(
        raw[: len(raw) - len(line)] for raw, line in zip(block, old_lines, strict=False) if line
    )
    spelt = dict(zip(old_lines, block, strict=False))
    lines[first : first + len(block)] = [
        spelt.get(line, line and indent + line) for line in now.split("\n")
    ]
    return "\n".join(lines)
