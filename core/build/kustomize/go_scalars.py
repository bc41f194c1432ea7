"""Scalars as text, and JSON, the way Go writes them."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from core.build.kustomize.place import Fault
from core.yamlio.scalars import BadScalar, resolve

_GO_ESCAPES = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}
# The digits that could spell a word, or a number, give way to consonants.
_HASH_ALPHABET = str.maketrans("013ae", "ghkmt")


def text_of(value: Any) -> str:
    """Empty for null, a map or a list."""
    if type(value) is str:
        return value
    return "" if value is None or isinstance(value, dict | list) else json.dumps(value)


def unquoted(text: str) -> Any:
    """What the text means when it stands in YAML without quotes."""
    try:
        return resolve(text, "kustomize")
    except BadScalar as error:
        raise Fault(str(error)) from None


def noun_for(value: Any) -> str:
    nouns = {dict: "a map", list: "a list", str: "a string", bool: "a boolean"}
    return "null" if value is None else nouns.get(type(value), "a number")


def go_json(value: Any, *, sort_keys: bool = True, indent: int | None = None) -> str:
    separators = (",", ": " if indent else ":")
    return json.dumps(
        value, ensure_ascii=False, sort_keys=sort_keys, indent=indent, separators=separators
    ).translate(_GO_ESCAPES)


def short_hash(value: Any) -> str:
    return hashlib.sha256(go_json(value).encode()).hexdigest()[:10].translate(_HASH_ALPHABET)
