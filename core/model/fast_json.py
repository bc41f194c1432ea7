"""JSON for API traffic and hashes, several times faster than the standard library's."""

from __future__ import annotations

import re
from typing import Any

import msgspec

dumps = msgspec.json.Encoder().encode
# Equal values give equal bytes, whatever the order of their keys.
canonical = msgspec.json.Encoder(order="sorted").encode
_decode = msgspec.json.Decoder().decode


def loads(text: bytes | str) -> Any:
    """Raises ValueError for anything that is not JSON."""
    try:
        return _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


# YAML takes these for line breaks, and trims the spaces around them; or it refuses them.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def dumps_as_yaml(value: Any) -> bytes:
    """JSON that means the same to a YAML parser, which is what reads a server-side apply."""
    data = dumps(value)
    if data.isascii() and b"\x7f" not in data:
        return data
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()
