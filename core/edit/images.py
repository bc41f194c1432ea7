"""An image's reference, taken apart."""

from __future__ import annotations

from typing import NamedTuple


class Image(NamedTuple):
    name: str
    tag: str
    digest: str

    @classmethod
    def of(cls, text: str) -> Image:
        rest, _, digest = text.partition("@")
        name, colon, tag = rest.rpartition(":")
        # A colon before a slash belongs to the registry's port.
        return cls(name, tag, digest) if colon and "/" not in tag else cls(rest, "", digest)
