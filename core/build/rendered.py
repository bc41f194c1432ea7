"""The objects in the output of another program: kustomize, jsonnet or a `command`."""

from __future__ import annotations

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


def manifests_in(output: str, files: FileCache, file: str) -> tuple[Manifest, ...]:
    try:
        documents = files.parse(output.encode(), file)
        return tuple(
            Manifest(body, Origin(file, 1)) for d in documents for body, _ in objects_in(d)
        )
    except InputError as error:
        raise InputError(
            Problem(f"line {problem.line} of the rendered output: {problem.message}", file)
            for problem in error.problems
        ) from None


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
