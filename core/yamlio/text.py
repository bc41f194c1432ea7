"""Bytes as editors and shells save them, to text with Unix line ends."""

from __future__ import annotations

import json

from core.model.errors import InputError, Problem


def decode_text(data: bytes, file: str) -> str:
    encoding = json.detect_encoding(data)  # YAML tells its encodings apart as JSON does
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        message = f"this is not valid {error.encoding.upper()} text; save the file as UTF-8"
        raise InputError([Problem(message, file, line)]) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\ufeff" in text:
        # Files joined with `cat` keep their marks, each just before or after a separator.
        text = text.lstrip("\ufeff").replace("\n\ufeff---", "\n---").replace("---\n\ufeff", "---\n")
    return text
