"""Which fields of an object are secret, and the object with those masked."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from typing import Any

from core.model.keys import Json, annotations_of
from core.model.kinds import OWNER_ANNOTATION

MASK = "(hidden)"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# Shorter values, such as "true" or "5432", would garble messages that are not about them.
SHORTEST_DISTINCTIVE = 6
# The name of a setting that holds a credential; not that of one that refers to it.
CREDENTIAL_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)?|pwd|token|secret|credentials?|auth|dsn"
    r"|(?:api|access|private|secret|signing|encryption|license)[-_.]?key(?:[-_.]?data)?)$",
    re.IGNORECASE,
)
# Every other field of a Secret is secret: a slip of spelling or indentation puts values anywhere.
PUBLIC_FIELDS = frozenset({"apiVersion", "kind", "metadata", "type", "immutable"})
_PUBLIC_METADATA = frozenset(
    {
        *("name", "generateName", "namespace", "labels", "annotations", "finalizers"),
        *("ownerReferences", "managedFields", "uid", "resourceVersion", "generation", "selfLink"),
        *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
    }
)
# A line that lacks its "=" or ": " is read as a key with no value, or with base64's padding.
_NO_VALUE = (None, "", "PQ==")
_NO_NAME = re.compile(r"[^\w.-]|\d[A-Za-z]+\d|[A-Za-z0-9]{32}")
_EMBEDDED_COPY = re.compile(r"""\b(data|stringData)\\?["']?\s*:""")


def is_secret(body: Json | None) -> bool:
    """Generous, since a Secret with a misspelt kind still holds secrets."""
    if body is None:
        return False
    kind = str(body.get("kind")).lower()
    if "data" in body and body.get("apiVersion") == "v1":
        return kind != "configmap"
    return kind == "secret" or "stringData" in body


def scalars_in(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars_in(item)
    elif value is not None:
        yield str(value)


def secret_values(body: Json) -> Iterator[str]:
    """A Secret's values, as written and decoded."""
    if not is_secret(body):
        return
    metadata = body.get("metadata")
    fields = [(name, value) for name, value in body.items() if name not in PUBLIC_FIELDS]
    if isinstance(metadata, dict):
        fields += [(name, v) for name, v in metadata.items() if name not in _PUBLIC_METADATA]
    for name, value in fields:
        if isinstance(value, dict):
            yield from (key for key in value if value[key] in _NO_VALUE and _NO_NAME.search(key))
        for text in scalars_in(value):
            yield text
            if name != "stringData" and (plain := decoded(text)):
                yield plain


def decoded(text: str) -> str | None:
    """None unless it is text in base64."""
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode()
    except ValueError:
        return None


def masked(body: Json) -> Json:
    """The object with a Secret's values hidden, also where a tool copied them to an annotation."""
    if not is_secret(body):
        return body
    shown = _masked_but(PUBLIC_FIELDS, body)
    if isinstance(body.get("metadata"), dict):
        shown["metadata"] = _masked_but(_PUBLIC_METADATA, body["metadata"])
    if annotations := annotations_of(body):
        texts = secret_values(body) if annotations.keys() - {OWNER_ANNOTATION} else ()
        lines = (line.strip() for text in texts for line in text.splitlines())
        values = {line for line in lines if len(line) >= SHORTEST_DISTINCTIVE}
        shown["metadata"]["annotations"] = {
            name: MASK if _copies(name, str(text), values) else text
            for name, text in annotations.items()
        }
    return shown


def _masked_but(public: frozenset[str], fields: Json) -> Json:
    shown = dict(fields)
    for name, value in fields.items():
        if name not in public and value is not None:
            shown[name] = dict.fromkeys(value, MASK) if isinstance(value, dict) else MASK
    return shown


def _copies(name: str, text: str, values: set[str]) -> bool:
    if name == LAST_APPLIED or _EMBEDDED_COPY.search(text):
        return True
    # The ownership mark is ours and may well contain a value such as the app's name.
    return name != OWNER_ANNOTATION and any(value in text for value in values)


def with_data_alone(secret: Json) -> Json:
    """Moving a value between stringData and data changes nothing in a cluster."""
    texts, data = secret.get("stringData"), secret.get("data") or {}
    if not (isinstance(texts, dict) and isinstance(data, dict)):
        return secret
    encoded = {
        name: base64.b64encode(str("" if text is None else text).encode()).decode()
        for name, text in texts.items()
    }
    return {k: v for k, v in secret.items() if k != "stringData"} | {"data": data | encoded}
