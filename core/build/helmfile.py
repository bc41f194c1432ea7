"""Gives the objects that `helmfile template` prints the namespaces of their releases.

Helm adds a namespace only when it installs, and the output does not say where a release begins.
A second run therefore writes each release to a folder that is named after its namespace.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from core.build.kustomize.schema import builtin
from core.build.values import Manifest
from core.model.errors import InputError, Problem
from core.model.keys import Json, dig, text_at
from core.model.structs import replace
from core.model.text import one_line

_PREFIX = "in-"  # a release may have no namespace
_FOLDERS = "{{ .OutputDir }}/" + _PREFIX + "{{ .Release.Namespace }}/{{ .Release.Name }}"


def is_helmfile(command: Sequence[str]) -> bool:
    return os.path.basename(command[0]) == "helmfile" and "template" in command


def in_release_namespaces(
    printed: tuple[Manifest, ...],
    run_with: Callable[..., bytes],
    read: Callable[[bytes], tuple[Manifest, ...]],
) -> tuple[Manifest, ...]:
    """`run_with` runs the project's command again, with more arguments."""
    if not any(_lacks_namespace(each.body) for each in printed):
        return printed
    written: dict[str, list[tuple[str, Json]]] = defaultdict(list)
    with TemporaryDirectory(prefix="gitops-tui-") as private:
        run_with("--output-dir", private, "--output-dir-template", _FOLDERS)
        homes = {folder: folder.name.removeprefix(_PREFIX) for folder in Path(private).iterdir()}
        for folder, namespace in sorted(homes.items()):
            for file in filter(Path.is_file, sorted(folder.rglob("*"))):
                for each in read(file.read_bytes()):
                    if _lacks_namespace(each.body):
                        written[_name(each.body)].append((namespace, each.body))

    def placed(manifest: Manifest) -> Manifest:
        body = manifest.body
        alike = written[_name(body)]
        namespaces = {namespace for namespace, _ in alike} or set(homes.values())
        if len(namespaces) != 1:
            twin = next((each for each in alike if each[1] == body), None)
            if twin is None:
                raise _unplaced(manifest)
            alike.remove(twin)
            namespaces = {twin[0]}
        if not (namespace := namespaces.pop()):
            return manifest
        return replace(
            manifest, body=body | {"metadata": body["metadata"] | {"namespace": namespace}}
        )

    return tuple(placed(each) if _lacks_namespace(each.body) else each for each in printed)


def _lacks_namespace(body: Json) -> bool:
    kind = f"{body.get('apiVersion')}/{body.get('kind')}"
    return (
        isinstance(body.get("metadata"), dict)
        and not dig(body, "metadata", "namespace")
        and builtin()["namespaced"].get(kind, True)
    )


def _name(body: Json) -> str:
    name = text_at(body, "metadata", "name") or text_at(body, "metadata", "generateName")
    return f"{text_at(body, 'kind')} {name} ({text_at(body, 'apiVersion')})"


def _unplaced(manifest: Manifest) -> InputError:
    message = (
        f"{one_line(_name(manifest.body), 200)} names no namespace, and its release cannot be "
        "told; give the release `forceNamespace`, or a project of its own with --selector"
    )
    return InputError([Problem(message, manifest.origin.file, manifest.origin.line)])
