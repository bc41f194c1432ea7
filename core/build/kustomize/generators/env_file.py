"""Files of KEY=VALUE lines. As in kustomize, quotes and trailing spaces are part of the value."""

from __future__ import annotations

from collections.abc import Iterator

from core.build.kustomize.place import Place
from core.yamlio import decode_text


def pairs_in(data: bytes, file: str) -> Iterator[tuple[str, str, Place]]:
    for number, line in enumerate(decode_text(data, file).split("\n"), 1):
        key, _, value = line.lstrip().partition("=")
        if key and not key.startswith("#"):
            yield key, value, Place(file, line=number)


def surprise_in(value: str) -> str | None:
    """What a shell would drop from this value, and kustomize keeps."""
    if len(value) >= 2 and value[0] == value[-1] and value[0] in "\"'":
        return "its quotes"
    if " #" in value:
        return 'what follows "#"'
    return "the spaces around it" if value != value.strip() else None
