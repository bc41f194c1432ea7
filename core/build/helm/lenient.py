"""YAML as Helm reads it: of two equal keys, the last wins."""

from __future__ import annotations

from pathlib import Path

import yaml

from core.build.files import FileCache
from core.model.errors import InputError, Problem
from core.model.keys import Json
from core.yamlio import Document, decode_text, load_documents
from core.yamlio.compose import Composer, Fault


def read_leniently(text: str, file: str) -> tuple[list[Document], list[Fault]]:
    """The documents, and the keys that were repeated."""
    try:
        composer = Composer(text, "kubectl")
        return list(composer.documents()), composer.duplicates
    except (Fault, yaml.YAMLError, UnicodeError):
        return load_documents(text, file), []  # it knows the likely cause


def read_map(content: bytes, file: str) -> Json:
    documents, _ = read_leniently(decode_text(content, file), file)
    if documents and not isinstance(documents[0].value, dict):
        raise InputError([Problem("expected a map", file, documents[0].line)])
    return documents[0].value if documents else {}


def read_optional_map(files: FileCache, path: Path, file: str) -> Json:
    files.touch(path)
    return read_map(files.read_bytes(path, file), file) if path.exists() else {}
