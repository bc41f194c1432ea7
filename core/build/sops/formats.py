"""An encrypted file as sops is given it: in its format, and with only the keys that it may try."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

import yaml
from msgspec import Struct

from core.build.sops import is_encrypted, is_encrypted_env
from core.build.sops.keys import Keys, entries_in, only
from core.model.errors import InputError, Problem
from core.yamlio import Document, decode_text, load_documents

_INI_SECTION = re.compile(r"^\[sops\]$", re.MULTILINE)
_YAML_OR_JSON_BLOCK = re.compile(r'^sops:|"sops"\s*:', re.MULTILINE)
# These two formats spell a key's field as age__list_0__map_recipient.
_FLAT_FIELD = re.compile(
    r"^(?P<entry>(?:sops_)?(?:key_groups__list_\d+__map_)?(?P<type>[a-z_]+?)__list_\d+)"
    r'__map_(?P<field>\w+) *= *(?P<value>"""[-+/=\s\da-zA-Z]*"""|(?!.*(?i:__list_)).*)$\n?',
    re.MULTILINE,
)


class Part(Struct, frozen=True):
    """What was encrypted in one go. A YAML file may be several such, and plain documents too."""

    text: str
    format: str = "yaml"
    keys: Keys | None = None  # None: it is not encrypted
    line: int = 1


def parts_of(data: bytes, file: str, trusted_hosts: Sequence[str]) -> list[Part]:
    """Empty unless the file is encrypted. Its content tells the format."""
    text = data.decode(errors="replace").replace("\r\n", "\n")
    if is_encrypted_env(data) or _INI_SECTION.search(text):
        return [
            _flat_part(text, "dotenv" if is_encrypted_env(data) else "ini", file, trusted_hosts)
        ]
    if not _YAML_OR_JSON_BLOCK.search(text):
        return []
    documents = load_documents(decode_text(data, file), file)
    if not any(map(is_encrypted, documents)):
        return []
    if documents[0].text.lstrip().startswith("{"):
        return [_json_part(documents, file, trusted_hosts)]
    return list(_yaml_parts(documents, file, trusted_hosts))


def damaged(why: str, file: str, line: int) -> InputError:
    return InputError([Problem(f"encrypted with SOPS, but {why}", file, line)])


def _flat_part(text: str, format_: str, file: str, trusted_hosts: Sequence[str]) -> Part:
    entries: dict[tuple[str, str], dict[str, str]] = {}
    for found in _FLAT_FIELD.finditer(text):
        entry = entries.setdefault((found["type"], found["entry"]), {})
        if entry.setdefault(found["field"], found["value"]) != found["value"]:
            raise damaged("a field of its keys is given twice", file, 1)
    if "__list_" in _FLAT_FIELD.sub("", text).casefold():
        raise damaged("its keys are not written as sops writes them", file, 1)
    keys = Keys([(kind, entry) for (kind, _), entry in entries.items()], trusted_hosts)
    kept = _FLAT_FIELD.sub(lambda found: found[0] * (found["type"] in keys.usable_types), text)
    return Part(kept, format_, keys)


def _json_part(documents: list[Document], file: str, trusted_hosts: Sequence[str]) -> Part:
    first = documents[0]
    try:
        content = json.loads(first.text)
    except ValueError:
        raise damaged("it is not one JSON object", file, first.line) from None
    keys = Keys(entries_in(_block_of(first, file)), trusted_hosts)
    content["sops"] = only(content["sops"], keys.usable_types)
    one_value = content.keys() == {"data", "sops"} and isinstance(content["data"], str)
    chosen = "binary" if one_value and not file.lower().endswith(".json") else "json"
    return Part(json.dumps(content), chosen, keys, first.line_of(("sops",)))


def _yaml_parts(
    documents: list[Document], file: str, trusted_hosts: Sequence[str]
) -> Iterator[Part]:
    def mac_of(document: Document) -> object:
        return is_encrypted(document) and str(document.value["sops"].get("mac"))

    text = documents[0].text
    groups = [list(group) for _, group in groupby(documents, mac_of)]
    cuts = [0, *(group[0].span[0] for group in groups[1:]), len(text)]
    for group, (start, end) in zip(groups, pairwise(cuts), strict=True):
        if not is_encrypted(group[0]):
            yield Part(text[start:end])
            continue
        block = _block_of(group[0], file)
        keys = Keys(entries_in(block), trusted_hosts)
        pieces = []
        for document in group:
            # Only the block is rewritten: comments and the spelling of values count for sops.
            before, after = _span_of_block(document, file)
            pieces += [text[start:before], f"sops: {json.dumps(only(block, keys.usable_types))}\n"]
            start = after
        yield Part("".join(pieces) + text[start:end], "yaml", keys, group[0].line_of(("sops",)))


def _block_of(document: Document, file: str) -> Any:
    if sum(name.casefold() == "sops" for name in document.value) > 1:
        raise damaged("it has two `sops` blocks", file, document.line)
    return document.value["sops"]


def _span_of_block(document: Document, file: str) -> tuple[int, int]:
    start, end = document.span
    root = yaml.compose(document.text[start:end], yaml.CBaseLoader)
    for key, value in root.value if root else ():
        if key.value == "sops" and value.end_mark.index > key.start_mark.index:
            return start + key.start_mark.index, start + value.end_mark.index
    raise damaged("its `sops` block is not written as sops writes it", file, document.line)
