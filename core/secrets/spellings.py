"""The forms in which a secret value turns up: encoded, quoted, or a part at a time."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from urllib.parse import quote, quote_plus

from core.secrets.fields import CREDENTIAL_NAME, SHORTEST_DISTINCTIVE
from core.secrets.ordinary_words import is_common_word, is_word

SHORTEST_TELLING = 4
NO_SECRET = ("true", "false", "null", "none")
_SETTING = re.compile(
    r"""["']?([\w.-]{1,80})["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'?([^\s'&;,{}]*))"""
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
# What is left of a line is its value; that of a heading, a comment sign or PEM armour is empty.
_STRUCTURE = re.compile(
    r"""^-----.*-----$|^\[[\w. -]*\]$|^[\s#-]*(?:"?[\w./-]+"?\s*(?::(?!\S)|=(?!=*$)))?"""
)
_LONGEST_ENCODED_PART = 200
_LARGE_NUMBER = re.compile(r"-?[1-9][0-9]{6,60}(?:\.[0-9]+)?")


def is_telling(value: str) -> bool:
    """It is more than a switch or a small number, which any object holds by chance."""
    return len(value) >= SHORTEST_TELLING and value.lower() not in NO_SECRET


def is_ordinary(value: str) -> bool:
    return len(value) < SHORTEST_DISTINCTIVE or is_common_word(value)


def is_code(value: str) -> bool:
    """A short value that is unlikely to mean anything else, as a word or a port would."""
    if value.isdecimal():
        return len(value) == SHORTEST_DISTINCTIVE - 1
    return SHORTEST_TELLING <= len(value) < SHORTEST_DISTINCTIVE and not is_word(value)


def value_in_line(line: str) -> str:
    return _STRUCTURE.sub("", line.strip()).strip(" \"',")


def parts_of(value: str) -> Iterator[str]:
    """The value; and of a file or a URL, the lines that say something and the credentials."""
    yield (value := value.strip())
    if "\n" in value:
        for line in map(str.strip, value.splitlines()):
            if not is_ordinary(value_in_line(line)):
                yield line
    if ":" in value or "=" in value:
        yield from _URL_PASSWORD.findall(value)
        for name, quoted, bare in _SETTING.findall(value):
            if CREDENTIAL_NAME.search(name) and not is_common_word(quoted or bare):
                yield quoted or bare


def encodings_of(value: str) -> Iterator[str]:
    """As Go, JSON, YAML and URLs quote it, and in base64, alone or inside a longer text."""
    data = value.encode(errors="replace")
    yield base64.b64encode(data).decode()
    if _LARGE_NUMBER.fullmatch(value):
        # Helm reads a number as a float, which Go prints as 1.2345678e+07.
        mantissa, _, exponent = f"{Decimal(repr(float(value))).normalize():e}".partition("e")
        yield from (f"{mantissa}e{int(exponent):+03}", f"{float(value):.0f}", repr(float(value)))
    if not (value.isascii() and value.isalnum()):
        plain = json.dumps(value, ensure_ascii=False)[1:-1]
        yield from (plain, json.dumps(value)[1:-1], json.dumps(plain, ensure_ascii=False)[1:-1])
        yield re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", plain)
        yield value.replace("'", "''")
        if len(data) <= _LONGEST_ENCODED_PART:
            yield from (quote(data, safe=""), quote_plus(data))
    if 8 <= len(data) <= _LONGEST_ENCODED_PART and not is_ordinary(value):
        for shift in range(3):
            # Without the letters at either end that depend on the neighbouring bytes.
            text = base64.b64encode(bytes(shift) + data).decode()
            yield text[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3]
