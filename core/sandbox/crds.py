"""CRDs for a rehearsal: real ones where they can be found, and stand-ins for the rest."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from core.build.builders.plain import objects_in
from core.build.files import FileCache
from core.model.errors import GitopsError, InputError
from core.model.keys import Json, ObjectKey, annotations_of, dig, map_at, maps_at, text_at
from core.model.kinds import CRD
from core.model.resources import CRDS
from core.model.text import plural_of
from core.sandbox.control_plane import Sandbox, SandboxRefusal

Kind = tuple[str, str]  # its group and its name

NOT_VALIDATED = "not validated: the sandbox has only a stand-in for this kind"
_APPROVED = "api-approved.kubernetes.io"  # the server asks for it in groups below k8s.io
_SERVED_SECONDS = 60


class Use(Struct):
    """How the objects of one kind are written."""

    versions: set[str] = field(default_factory=set)
    has_namespace: bool = False


def kind_of(crd: Json) -> Kind:
    return text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")


def versions_of(crd: Json) -> set[str]:
    return {text_at(v, "name") for v in maps_at(crd, "spec", "versions") if v.get("served")}


def crds_below(top: Path, groups: Collection[str] | None = None) -> Iterator[Json]:
    """A file that does not parse, such as a chart's template, is passed over. So are links."""
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() in (".yaml", ".yml", ".json") and not path.is_symlink():
                with suppress(InputError):
                    yield from crds_in(path, groups)


def crds_in(path: Path, groups: Collection[str] | None = None) -> Iterator[Json]:
    files = FileCache()
    text = files.read_text(path, str(path))
    if CRD[1] in text and (groups is None or any(group in text for group in groups)):
        for document in files.parse(text.encode(), str(path)):
            for body, _ in objects_in(document) if isinstance(document.value, dict) else ():
                if (body.get("apiVersion"), body.get("kind")) == (CRDS.api_version, CRD[1]):
                    yield body


def stand_in(kind: Kind, use: Use) -> Json:
    """It takes any content, and has the server say so in a warning on each of its objects."""
    (group, name), plural = kind, plural_of(kind[1]).lower()
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    versions = [
        {"name": version, "served": True, "storage": not index, "deprecated": True}
        | {"deprecationWarning": NOT_VALIDATED, "schema": {"openAPIV3Schema": anything}}
        for index, version in enumerate(sorted(use.versions))
    ]
    scope = "Cluster" if name.startswith("Cluster") and not use.has_namespace else "Namespaced"
    names = {"kind": name, "plural": plural}
    return {
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": scope, "names": names, "versions": versions},
    }


def is_served(sandbox: Sandbox, kind: Kind, version: str) -> bool:
    try:
        listed = json.loads(sandbox.request("GET", f"/apis/{kind[0]}/{version}"))
    except SandboxRefusal:
        return False
    return any(each["kind"] == kind[1] for each in listed["resources"])


def install_first(sandbox: Sandbox, candidates: Iterable[Json]) -> Json | None:
    """The first that the server takes: a file may hold only a patch for a CRD."""
    for crd in candidates:
        spec = {name: v for name, v in map_at(crd, "spec").items() if name != "conversion"}
        approval = annotations_of(crd).get(_APPROVED, "unapproved")
        metadata = {"name": dig(crd, "metadata", "name"), "annotations": {_APPROVED: approval}}
        with suppress(SandboxRefusal):
            sandbox.request("POST", CRDS.path(), {"metadata": metadata, "spec": spec})
            return crd
    return None


def await_served(sandbox: Sandbox, crds: Sequence[Json]) -> None:
    deadline = time.monotonic() + _SERVED_SECONDS
    for crd in crds:
        while not all(is_served(sandbox, kind_of(crd), each) for each in versions_of(crd)):
            if time.monotonic() > deadline:
                raise GitopsError(f"the sandbox does not serve the CRD {ObjectKey.of(crd).name}")
            time.sleep(0.05)
