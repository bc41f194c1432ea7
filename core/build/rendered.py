"""The objects in the output of another program: helm, or the real kustomize."""

from __future__ import annotations

import re

from core.build.builders.plain import objects_in
from core.build.files import FileCache
from core.build.values import Manifest, Origin
from core.model.errors import InputError, Problem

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
