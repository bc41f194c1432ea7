"""JSON for API traffic and hashes, several times faster than the standard library's."""

from __future__ import annotations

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
