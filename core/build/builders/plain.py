"""Plain manifests: YAML streams, JSON and List kinds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.build.builders import Builder, BuildRequest
from core.build.checks import MAX_PROBLEMS
from core.build.sops import CannotDecrypt, hides_identity, holds_ciphertext, unreadable_manifest
from core.build.values import Build, Manifest, Origin
from core.build.walk import shown
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath, Json, dig
from core.model.text import counted, some_of
from core.yamlio import Document, problem_at

# Files of other tools that are shaped like manifests, but that no cluster serves.
_TOOL_GROUPS = (
    "skaffold",
    "kind.x-k8s.io",
    "k3d.io",
    "backstage.io",
    "kpt.dev",
    "ctlptl.dev",
    "tanka.dev",
)
_KUSTOMIZE_GROUP = "kustomize.config.k8s.io/"
_API_VERSION = re.compile(r"(?:.+/)?v[0-9]\w*")


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    snapshot, files = request.snapshot, request.files
    places: dict[Manifest, tuple[Document, FieldPath]] = {}
    skipped = []
    for path in paths:
        file = shown(snapshot, path)
        locked = None
        try:
            documents = files.documents(path, file)
        except CannotDecrypt as error:
            documents, locked = error.documents, error.reason
        except InputError as error:
            problems += error.problems
            continue
        meant = [meant_as_manifest(document.value, path.name) for document in documents]
        if not any(meant):
            if not documents or dig(documents[0].value, "gitops") is None:
                skipped.append(file)
            continue
        for document, is_manifest in zip(documents, meant, strict=True):
            if len(problems) > MAX_PROBLEMS:
                break
            if fault := _fault_of(document, is_manifest):
                problems.append(problem_at(fault, file, document.line, document.text))
                continue
            try:
                for body, prefix in objects_in(document):
                    origin = Origin(file, document.line_of(prefix))
                    manifest = Manifest(body, origin, secret_values=document.secret_values)
                    if locked and holds_ciphertext(body):
                        manifest = unreadable_manifest(body, origin, locked)
                    places[manifest] = document, prefix
            except InputError as error:
                for problem in error.problems:
                    line = problem.line or document.line
                    problems.append(problem_at(problem.message, file, line, document.text))

    def locate(manifest: Manifest, path: FieldPath) -> Origin:
        if manifest not in places:
            return manifest.origin
        document, prefix = places[manifest]
        return Origin(manifest.origin.file, document.line_of((*prefix, *path)))

    notice = f"skipped {counted(len(skipped), 'file')} with no manifest: {some_of(skipped, 10)}"
    return Build(tuple(places), locate, (notice,) if skipped else ())


def objects_in(document: Document) -> Iterator[tuple[Json, FieldPath]]:
    """Each object, with Lists taken apart, and its place in the document."""

    def visit(value: Any, path: FieldPath) -> Iterator[tuple[Json, FieldPath]]:
        if not isinstance(value, dict):
            raise InputError([Problem("an object must be a map", line=document.line_of(path))])
        kind = value.get("kind")
        if not (isinstance(kind, str) and kind.endswith("List") and "items" in value):
            yield value, path
            return
        if not isinstance(value["items"], list | None):
            line = document.line_of((*path, "items"))
            raise InputError([Problem("items must be a list", line=line)])
        for index, item in enumerate(value["items"] or ()):
            if (
                kind != "List"
                and isinstance(item, dict)
                and not item.keys() & {"kind", "apiVersion"}
            ):
                # The API server leaves these out of the items of a typed list.
                item = {"apiVersion": value.get("apiVersion"), "kind": kind[:-4], **item}
            yield from visit(item, (*path, "items", index))

    return visit(document.value, ())


def _fault_of(document: Document, is_manifest: bool) -> str | None:
    if not is_manifest:
        return 'this document has no apiVersion and kind, unlike the others; is a "---" misplaced?'
    if isinstance(document.value, list):
        return 'a bare list of objects; separate them with "---", or wrap them in a List'
    if isinstance(document.value, str):
        return 'this is one long string, not a map; a ":" needs a space after it'
    if str(document.value.get("apiVersion")).startswith(_KUSTOMIZE_GROUP):
        return "kustomize reads a kustomization only under the name kustomization.yaml; rename it"
    return None


def meant_as_manifest(value: Any, file_name: str) -> bool:
    """Errs towards yes: a manifest that is skipped would be pruned."""
    if isinstance(value, list):
        return any(isinstance(item, dict) and {"apiVersion", "kind"} <= set(item) for item in value)
    if not isinstance(value, dict):
        return isinstance(value, str) and "apiVersion" in value and "kind" in value
    if "kind" in value and "metadata" in value and "apiVersion" in value:
        group = str(value["apiVersion"]).partition("/")[0]
        return group not in _TOOL_GROUPS or hides_identity(value)
    if hides_identity(value):
        return True
    fields = {re.sub("[^a-z]", "", key.lower()): item for key, item in value.items()}
    version, kind = fields.get("apiversion"), fields.get("kind")
    if str(version).partition("/")[0] in _TOOL_GROUPS:
        return False
    signs = len(fields.keys() & {"apiversion", "kind", "metadata"})
    if signs != 1:
        return signs > 1
    if fields.keys() & {"spec", "data", "stringdata", "items"}:
        return True
    if isinstance(kind, str):  # CI pipelines and chart values have kinds too
        return kind[:1].isupper() and "values" not in file_name.lower()
    if isinstance(version, str):
        return bool(_API_VERSION.fullmatch(version)) and not {"name", "version"} <= fields.keys()
    return len(fields) == 1


BUILDER = Builder("plain", build)
