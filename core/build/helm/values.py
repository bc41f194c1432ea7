"""A chart's values, from files, the cluster and the config."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import Struct, field

from core.build.builders import BuildRequest
from core.build.helm.gateway import Reads
from core.build.helm.lenient import read_leniently, read_map
from core.build.masking import secrets_in, secrets_in_settings
from core.build.sops import CannotDecrypt
from core.build.walk import inside, shown
from core.config.values import ValuesSource
from core.model.errors import InputError, Problem
from core.model.keys import dig
from core.model.structs import Hidden, RedactedRepr
from core.yamlio import decode_text, dump_documents


class Values(RedactedRepr, Struct):
    files: Hidden[list[bytes]] = field(default_factory=list)  # weakest first
    unreadable: str | None = None  # why a file is still encrypted
    notices: list[str] = field(default_factory=list)


def gather_values(request: BuildRequest, home: Path, reads: Reads | None) -> Values:
    """The config's values files are relative to `home`."""
    snapshot, options, values = request.snapshot, request.project.helm, Values()
    values.files += request.chart_extras.values
    for name in options.values_files:
        if snapshot.confined and not inside(snapshot, home / name):
            raise InputError([Problem("a values file is outside the repository", name)])
        add_values_file(values, request, home / name, shown(snapshot, home / name))
    for source in options.values_from:
        if reads is None:
            values.notices.append(
                f"the values in {source.kind} {source.name} are left out: no cluster is read"
            )
        else:
            values.files.append(_from_cluster(request, source, reads))
    if options.values:
        values.files.append(dump_documents([options.values]).encode())
    for name in options.recorded_values_files:
        if not inside(snapshot, snapshot.root / name):
            raise InputError([Problem("a recorded values file is outside the repository", name)])
        try:
            add_values_file(values, request, snapshot.root / name, name)
        except InputError:
            if (snapshot.root / name).exists():
                raise
            fault = "the last sync used this values file, which has left Git; give others with -f"
            raise InputError([Problem(fault, name)]) from None
    for name in options.given_values_files:
        add_values_file(values, request, path := Path(os.path.abspath(name)), name)
        if not inside(snapshot, path):  # a password that was kept out of Git stays out of a plan
            request.files.secret_values.update(secrets_in(read_map(values.files[-1], name)))
    if not request.project.declared_source:
        request.files.secret_values.update(secrets_in_settings(options.set_values))
    return values


def add_values_file(values: Values, request: BuildRequest, path: Path, file: str) -> None:
    try:
        content = request.files.plain_bytes(path, file)
    except CannotDecrypt as error:
        # Rendered with its ciphertext, the chart still tells which objects are in doubt.
        values.unreadable, content = error.reason, request.files.read_bytes(path, file)
    documents, repeated = read_leniently(decode_text(content, file), file)
    if wrong := next((each for each in documents if not isinstance(each.value, dict)), None):
        raise InputError([Problem("a values file must hold a map", file, wrong.line)])
    values.notices += [f"{file}:{each.line}: {each.message}; the last wins" for each in repeated]
    values.files.append(content)
    request.files.values_files.append(path)


def _from_cluster(request: BuildRequest, source: ValuesSource, reads: Reads) -> bytes:
    namespace = request.chart_namespace
    subject = f"values_from: {source.kind} {namespace}/{source.name}"
    path = f"/api/v1/namespaces/{namespace}/{source.kind.lower()}s/{quote(source.name, safe='')}"
    if (found := reads.get(path)) is None:
        raise InputError([Problem(f"{subject} does not exist; create it first")])
    if (text := dig(found, "data", source.key)) is None:
        keys = ", ".join(found.get("data") or ()) or "none"
        raise InputError([Problem(f'{subject} has no key "{source.key}" (its keys: {keys})')])
    content = base64.b64decode(text) if source.kind == "Secret" else text.encode()
    try:
        parsed = read_map(content, source.key)
    except InputError as error:  # its text could quote a value
        line = error.problems[0].line or 1
        message = f'{subject}: the key "{source.key}" is no YAML map (see its line {line})'
        raise InputError([Problem(message)]) from None
    if source.kind == "Secret":
        request.files.secret_values.update(_leaves(parsed))
    return content


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
