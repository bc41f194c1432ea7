"""Files encrypted with SOPS. See docs/sops.md."""

from __future__ import annotations

import re
from typing import Any

from core.build.values import Manifest, Origin
from core.model.errors import InputError, Problem
from core.model.keys import Json, dig
from core.yamlio import Document

CIPHERTEXT = "ENC[AES256_GCM,"
_OPERATOR_GROUP = "isindir.github.com/"  # a SopsSecret, which is decrypted in the cluster
_STAND_IN_VERSION = "sops.gitops-tui/v1"
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


class CannotDecrypt(InputError):
    """The file is sound, but no key for it is at hand."""

    def __init__(self, problem: Problem, documents: list[Document] | None = None) -> None:
        super().__init__([problem])
        self.reason = str(problem)
        self.documents = documents or []  # with their ciphertext, and without the `sops` block


def may_be_encrypted(data: bytes) -> bool:
    return CIPHERTEXT.encode() in data and b"sops" in data


def is_encrypted_env(data: bytes) -> bool:
    return b"\nsops_mac=ENC[" in data


def is_encrypted(document: Document) -> bool:
    metadata = document.value.get("sops") if isinstance(document.value, dict) else None
    return (
        isinstance(metadata, dict)
        and bool(metadata.keys() & {"mac", "lastmodified", "version"})
        and not str(document.value.get("apiVersion")).startswith(_OPERATOR_GROUP)
    )


def without_metadata(document: Document) -> Any:
    if not is_encrypted(document):
        return document.value
    return {name: value for name, value in document.value.items() if name != "sops"}


def is_ciphertext(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(CIPHERTEXT)


def holds_ciphertext(value: Any) -> bool:
    return bool(_without_ciphertext(value) != value)


def is_binary(content: Any) -> bool:
    """A file of any format can be encrypted as one value."""
    return (
        isinstance(content, dict) and content.keys() == {"data"} and is_ciphertext(content["data"])
    )


def hides_identity(body: Any) -> bool:
    return is_binary(body) or any(is_ciphertext(dig(body, *path)) for path in _IDENTITY)


def stand_in_for(origin: Origin) -> Json:
    """Takes the place of an object whose very kind or name is encrypted."""
    name = re.sub("[^a-z0-9.]+", "-", f"{origin.file[-200:]}-{origin.line}".lower()).strip("-.")
    return {"apiVersion": _STAND_IN_VERSION, "kind": "EncryptedFile", "metadata": {"name": name}}


def is_stand_in(body: Json) -> bool:
    return body.get("apiVersion") == _STAND_IN_VERSION


def unreadable_manifest(body: Json, origin: Origin, reason: str) -> Manifest:
    known = stand_in_for(origin) if hides_identity(body) else _without_ciphertext(body)
    return Manifest(known, origin, unreadable=reason)


def _without_ciphertext(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_ciphertext(v) for k, v in value.items() if not is_ciphertext(v)}
    if isinstance(value, list):
        return [_without_ciphertext(item) for item in value if not is_ciphertext(item)]
    return value
