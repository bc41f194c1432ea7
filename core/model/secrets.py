"""Keeps Secret values out of everything that a person can read."""

from __future__ import annotations

import base64
import binascii
import json
import re
from collections.abc import Iterator

from core.model.keys import Json, annotations_of

MASK = "(hidden)"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# Shorter values, such as "true" or "5432", would garble messages that are not about them.
_SHORTEST_DISTINCTIVE = 6
_EMBEDDED_COPY = re.compile(r"""\b(data|stringData)\\?["']?\s*:""")


def is_secret(body: Json | None) -> bool:
    """Generous, since a Secret with a misspelt type still holds secrets."""
    return body is not None and str(body.get("kind")).lower() == "secret"


def _spellings(body: Json) -> Iterator[str]:
    """Each value as stored, decoded, line by line, and as an error message would quote it."""
    for field in ("data", "stringData"):
        values = body.get(field)
        for value in values.values() if isinstance(values, dict) else ():
            text = str(value)
            yield text
            if field == "data":
                try:
                    text = base64.b64decode(text).decode(errors="replace")
                except (binascii.Error, ValueError):
                    continue
            yield from (text, json.dumps(text)[1:-1], *map(str.strip, text.splitlines()))


def masked(body: Json) -> Json:
    """The object with a Secret's values hidden, also where a tool copied them to an annotation."""
    if not is_secret(body):
        return body
    shown = dict(body)
    for field in ("data", "stringData"):
        if body.get(field) is not None:
            values = body[field]
            shown[field] = dict.fromkeys(values, MASK) if isinstance(values, dict) else MASK
    if annotations := annotations_of(body):
        values = {text for text in _spellings(body) if len(text) >= _SHORTEST_DISTINCTIVE}
        shown["metadata"] = body["metadata"] | {
            "annotations": {
                name: MASK if _copies(name, str(text), values) else text
                for name, text in annotations.items()
            }
        }
    return shown


def _copies(name: str, text: str, values: set[str]) -> bool:
    if name == LAST_APPLIED or _EMBEDDED_COPY.search(text):
        return True
    # The ownership mark is ours and may well contain a value such as the app's name.
    return name != "config.k8s.io/owning-inventory" and any(value in text for value in values)


class Redactor:
    """Removes the values of every Secret it has met from errors, events and logs."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def learn(self, body: Json) -> None:
        if is_secret(body):
            self._values.update(v for v in _spellings(body) if len(v) >= _SHORTEST_DISTINCTIVE)

    def __call__(self, text: str, about: Json | None = None) -> str:
        """`about` is the object that the text concerns: its short values go too."""
        own = set(_spellings(about)) if about is not None and is_secret(about) else set()
        found = [value for value in (*self._values, *own) if value and value in text]
        for value in sorted(found, key=len, reverse=True):
            if len(value) >= _SHORTEST_DISTINCTIVE:
                text = text.replace(value, MASK)
            else:
                text = re.sub(rf"(?<![\w.-]){re.escape(value)}(?![\w-])", MASK, text)
        return text
