"""Flux decrypts only where a Kustomization has `decryption`, and then inside Secrets too."""

from __future__ import annotations

import base64
import json
import posixpath
import re

from core.build.files import FileCache
from core.build.flux.marks import FLUX_PREFIX
from core.build.sops import CannotDecrypt, is_encrypted_env, may_be_encrypted
from core.build.values import Manifest
from core.model.errors import InputError, Problem
from core.model.keys import Json, annotations_of
from core.model.structs import replace

_FORMATS = {".yaml": "yaml", ".yml": "yaml", ".json": "json", ".env": "dotenv", ".ini": "ini"}


def opts_out(body: Json) -> bool:
    return str(annotations_of(body).get(f"{FLUX_PREFIX}decrypt")).lower() == "disabled"


def as_flux_leaves(manifest: Manifest, files: FileCache, *, decrypts: bool) -> Manifest:
    body, origin = manifest.body, manifest.origin
    if body.get("kind") != "Secret" or opts_out(body):
        return manifest
    if "sops" in body:
        message = "encrypted with SOPS, and its Kustomization has no `decryption: {provider: sops}`"
        raise InputError([Problem(message, origin.file, origin.line)])
    if not (decrypts and isinstance(body.get("data"), dict)):
        return manifest
    data = dict(body["data"])
    for key, text in body["data"].items():
        try:
            content = base64.b64decode(str(text))
        except ValueError:  # the server reports it
            continue
        if not may_be_encrypted(content):
            continue
        try:
            plain = files.decrypt(content, f"{origin.file}: {key}")
        except CannotDecrypt as error:
            return replace(manifest, unreadable=error.reason)
        wanted = _FORMATS.get(posixpath.splitext(key)[1], "binary")
        if plain != content and _format_of(content, wanted) != wanted:
            message = f'converting the SOPS file in the key "{key}" to {wanted} is not supported'
            raise InputError([Problem(message, origin.file, origin.line)])
        data[key] = base64.b64encode(plain).decode()
    return replace(manifest, body=body | {"data": data}) if data != body["data"] else manifest


def _format_of(content: bytes, wanted: str) -> str:
    if is_encrypted_env(content):
        return "dotenv"
    if re.search(rb"(?m)^\[sops\]", content):
        return "ini"
    try:
        is_one_value = json.loads(content).keys() == {"data", "sops"}
    except ValueError:
        return "yaml"
    return "binary" if is_one_value and wanted == "binary" else "json"
