"""The objects in the output of another program: helm, kustomize, jsonnet or a `command`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from core.build import sops
from core.build.builders.plain import objects_in
from core.build.files import FileCache
from core.build.values import Manifest, Origin
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.model.text import one_line
from core.yamlio import Document

_TEMPLATE_NAME = re.compile(r"^# Source: [^/\n]+/(.+)$", re.MULTILINE)


def manifests_in(
    output: str, files: FileCache, file: str, chart: str | None
) -> tuple[Manifest, ...]:
    manifests = []
    try:
        for document in files.parse(output.encode(), file):
            template = _TEMPLATE_NAME.search(output, *document.span) if chart else None
            source = f"{chart}/{template[1]}".removeprefix("./") if template else file
            manifests += [Manifest(body, Origin(source, 1)) for body, _ in objects_in(document)]
    except InputError as error:
        raise InputError(
            Problem(f"line {problem.line} of the rendered output: {problem.message}", file)
            for problem in error.problems
        ) from None
    return tuple(manifests)


def nested_objects(document: Document, advice: str = "") -> Iterator[Any]:
    """Alone, or in lists and maps at any depth. `advice` is for a value that is no object."""

    def visit(value: Any, path: str) -> Iterator[Any]:
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from visit(item, f"{path}[{index}]")
        elif isinstance(value, dict) and not _is_object(value):
            for name, item in value.items():
                yield from visit(item, f"{path}.{name}")
        elif isinstance(value, dict):
            found = replace(document, value=value)
            if sops.is_encrypted(found):
                raise fault(f"{path} is encrypted with SOPS; list its file in `paths`")
            yield from (body for body, _ in objects_in(found))
        elif value is not None:
            raise fault(f"{one_line(path, 200)} is no Kubernetes object{advice}")

    def fault(message: str) -> InputError:
        return InputError([Problem(message, line=document.line)])

    return visit(document.value, "the result")


def _is_object(value: dict[str, Any]) -> bool:
    """One that lacks a field counts too, so that the error names the field."""
    return any(isinstance(value.get(name), str) for name in ("apiVersion", "kind"))
