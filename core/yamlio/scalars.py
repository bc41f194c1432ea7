"""What an unquoted scalar means: kubectl follows go-yaml v2, and kustomize go-yaml v3."""

from __future__ import annotations

import base64
import math
import re
import struct
from datetime import datetime
from typing import Any, Literal

Dialect = Literal["kubectl", "kustomize"]


class BadScalar(Exception):
    """Its text never quotes the scalar, which may be a Secret's value."""


def _spellings(value: Any, *words: str) -> dict[str, Any]:
    return {form: value for word in words for form in (word, word.capitalize(), word.upper())}


_COMMON = _spellings(None, "", "~", "null") | _spellings(True, "true") | _spellings(False, "false")
_OLD_BOOLEANS = _spellings(True, "y", "yes", "on") | _spellings(False, "n", "no", "off")
WORDS: dict[Dialect, dict[str, Any]] = {"kubectl": _COMMON | _OLD_BOOLEANS, "kustomize": _COMMON}
NUMBER_STARTS = frozenset("0123456789+-.")

_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)?)?",
    re.ASCII,
)
_TAG = "tag:yaml.org,2002:"


def resolve(text: str, dialect: Dialect) -> Any:
    words = WORDS[dialect]
    if text in words:
        return words[text]
    if text[0] not in NUMBER_STARTS:
        return text
    if _NOT_FINITE.fullmatch(text):
        raise BadScalar("infinity and NaN cannot be sent to a cluster; quote the value")
    if dialect == "kustomize" and (timestamp := _timestamp(text)):
        return timestamp
    if text[0] == "." and not _FRACTION.fullmatch(text):
        return text
    digits = text.replace("_", "")
    if len(digits) < 100 and (found := _INTEGER.fullmatch(digits)):
        number = int(digits, 8 if found[1] else 0)
        if -(2**63) <= number < (2**63 if text[0] == "+" else 2**64):
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(fraction := float(digits)):
        return as_in_json(fraction)
    return text


def as_in_json(number: float) -> int | float:
    """Go writes 1.0 and 1e3 without a point, so they arrive as integers."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def resolve_tagged(tag: str, text: str, dialect: Dialect) -> Any:
    name = tag.removeprefix(_TAG) if tag.startswith(_TAG) else ""
    if name == "binary":
        try:
            return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
        except ValueError:
            raise BadScalar("the value tagged !!binary is not base64") from None
    if name == "timestamp" or (tag == "!" and dialect == "kustomize"):
        return resolve(text, dialect)
    types = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}.get(name)
    if types is None:
        return text
    value = resolve(text, dialect)
    if type(value) not in types:
        raise BadScalar(f"the value does not fit its tag !!{name}")
    return value


def key_text(key: Any, written: str, dialect: Dialect) -> str:
    """JSON has only strings for keys. `key` is what the scalar `written` resolved to."""
    if dialect == "kustomize":
        return written
    if key is None:
        raise BadScalar("a key is empty or null; quote it")
    if isinstance(key, bool):
        return "true" if key else "false"
    if isinstance(key, str) or _INTEGER.fullmatch(written.replace("_", "")):
        return str(key)
    return _shortest_float32(key)


def _shortest_float32(number: float) -> str:
    try:
        packed = struct.pack("f", number)
    except OverflowError:
        return ".inf" if number > 0 else "-.inf"
    single = struct.unpack("f", packed)[0]
    digits = next(n for n in range(1, 10) if struct.pack("f", float(f"{single:.{n}g}")) == packed)
    return f"{single:.{max(digits, 6)}g}"


def _timestamp(text: str) -> str | None:
    """kustomize reads an unquoted date as a time, and writes it in RFC 3339."""
    found = _TIMESTAMP.fullmatch(text)
    if not found:
        return None
    year, month, day, separator, hour, minute, second, fraction, zone = found.groups("")
    if bool(zone) != (separator in ("T", "t")):
        return None
    try:
        moment = datetime(
            int(year), int(month), int(day), int(hour or 0), int(minute or 0), int(second or 0)
        )
    except ValueError:
        return None
    fraction = f".{fraction[:9]}".rstrip("0").rstrip(".")
    return f"{moment.isoformat()}{fraction}{'Z' if zone[1:] in ('', '00:00') else zone}"
