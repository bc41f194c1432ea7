"""Decrypts with the real sops. Plain text stays in memory, and no error quotes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct, field

from core.build.sops import CannotDecrypt, is_binary, is_ciphertext, is_encrypted, without_metadata
from core.build.sops.formats import Part, damaged, parts_of
from core.build.tools import Piped, ToolFailed, output_of
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath
from core.model.structs import Hidden, RedactedRepr, replace
from core.model.text import one_line
from core.yamlio import Dialect, Document, decode_text, load_documents

# The exit codes of sops.
_NO_KEY = (111, 128)
_ALTERED = (24, 25, 51, 52)
_REENCRYPT = "restore it from Git, or check it and encrypt it anew (sops edit --ignore-mac)"
# Shown in every plan, even where the whole file is encrypted.
_PUBLIC = {("apiVersion",), ("kind",), ("type",), ("metadata", "name"), ("metadata", "namespace")}


class _Decrypted(RedactedRepr, Struct):
    data: Hidden[bytes]
    secret_values: Hidden[set[str]]
    documents: Hidden[dict[Dialect, list[Document]]] = field(default_factory=dict)


class Decrypter:
    """Runs sops once for each content that builds keep asking for. A failure is tried anew."""

    def __init__(
        self, trusted_hosts: Sequence[str], on_secrets: Callable[[Iterable[str]], None]
    ) -> None:
        self._trusted_hosts = trusted_hosts
        self._on_secrets = on_secrets
        self._earlier: dict[bytes, _Decrypted] = {}
        self._used: dict[bytes, _Decrypted] = {}
        self._no_program: str | None = None

    def begin_build(self) -> None:
        self._earlier, self._used, self._no_program = self._used, {}, None

    def plain_bytes(self, data: bytes, file: str) -> bytes:
        return self._decrypted(data, file).data

    def plain_documents(self, data: bytes, documents: list[Document], file: str) -> list[Document]:
        """They keep the encrypted text, so that lines are those in Git and no excerpt leaks."""
        try:
            plain = self._decrypted(data, file)
        except CannotDecrypt as error:
            error.documents = [replace(each, value=without_metadata(each)) for each in documents]
            raise
        dialect = documents[0].dialect
        if dialect not in plain.documents:
            found = _parsed(plain.data, file, dialect)
            if any(map(is_encrypted, found)):
                raise damaged("not in a way that sops undoes in one go", file, documents[0].line)
            # A file that was encrypted as binary is one document, whatever it holds.
            hosts = documents if len(found) == len(documents) else documents[:1] * len(found)
            plain.documents[dialect] = [
                replace(host, value=each.value, secret_values=_secrets_of(host, each))
                for host, each in zip(hosts, found, strict=True)
            ]
        for document in plain.documents[dialect]:
            self._on_secrets(document.secret_values)
        return plain.documents[dialect]

    def _decrypted(self, data: bytes, file: str) -> _Decrypted:
        if data not in self._used:
            self._used[data] = self._earlier.get(data) or self._decrypt(data, file)
            self._on_secrets(self._used[data].secret_values)
        return self._used[data]

    def _decrypt(self, data: bytes, file: str) -> _Decrypted:
        parts = parts_of(data, file, self._trusted_hosts)
        outputs, values = [], set[str]()
        for part in parts:
            outputs.append(part.text.encode() if part.keys is None else self._run(part, file))
            if part.keys is not None:
                values.update(_secret_values(part, outputs[-1], file))
        return _Decrypted(b"\n---\n".join(outputs) if parts else data, values - {""})

    def _run(self, part: Part, file: str) -> bytes:
        def locked(why: str) -> CannotDecrypt:
            return CannotDecrypt(Problem(f"encrypted with SOPS, and {why}", file, part.line))

        if not part.keys:
            raise damaged("it names no key", file, part.line)
        if not part.keys.usable_types:
            raise locked(part.keys.why_none_fits())
        if self._no_program:
            raise locked(self._no_program)
        # A .sops.yaml says how to encrypt; the one in the working folder is not this file's.
        options = ["--config", os.devnull, "--decrypt"]
        options += ["--input-type", part.format, "--output-type", part.format]
        try:
            return output_of("sops", [*options, Piped(part.text.encode())], "it", {})
        except ToolFailed as error:  # what sops said may quote a value
            if error.status in _NO_KEY:
                raise locked(part.keys.why_none_fits()) from None
            why = "edited without sops" if error.status in _ALTERED else "sops cannot read it"
            raise damaged(f"{why}; {_REENCRYPT}", file, part.line) from None
        except InputError as error:
            self._no_program = one_line(str(error).replace("\n", ". "), 600)
            raise locked(self._no_program) from None


def _parsed(data: bytes, file: str, dialect: Dialect = "kubectl") -> list[Document]:
    try:
        return load_documents(decode_text(data, file), file, dialect)
    except InputError as error:
        why = f"line {error.problems[0].line} of what it decrypts to is not valid YAML"
        raise damaged(why, file, 1) from None


def _secret_values(part: Part, output: bytes, file: str) -> Iterator[str]:
    text = output.decode(errors="replace")
    if part.format == "binary":
        yield from (text, text.strip())
    elif part.format in ("dotenv", "ini"):
        in_the_clear = set(part.text.split("\n"))
        for line in set(text.split("\n")) - in_the_clear:
            yield line.partition("=")[2].strip()
    else:
        for pair in zip(load_documents(part.text, file), _parsed(output, file), strict=False):
            yield from _secrets_of(*pair)


def _secrets_of(encrypted: Document, plain: Document) -> frozenset[str]:
    is_object = isinstance(plain.value, dict) and {"apiVersion", "kind"} <= plain.value.keys()
    content = without_metadata(encrypted)
    if is_binary(content):
        content = content["data"]
    return frozenset(_revealed(content, plain.value, () if is_object else ("",))) - {""}


def _revealed(encrypted: Any, plain: Any, path: FieldPath) -> Iterator[str]:
    if is_ciphertext(encrypted) and isinstance(plain, dict | list):
        whole = encrypted
        encrypted = dict.fromkeys(plain, whole) if isinstance(plain, dict) else [whole] * len(plain)
    if isinstance(encrypted, dict) and isinstance(plain, dict):
        for name in encrypted.keys() & plain.keys():
            yield from _revealed(encrypted[name], plain[name], (*path, name))
    elif isinstance(encrypted, list) and isinstance(plain, list):
        items = (x for x in encrypted if not (is_ciphertext(x) and x.endswith(",type:comment]")))
        for index, pair in enumerate(zip(items, plain, strict=False)):
            yield from _revealed(*pair, (*path, index))
    elif is_ciphertext(encrypted) and path not in _PUBLIC and not isinstance(plain, bool | None):
        yield str(plain)
