"""A Flux Kustomization: the kustomization with its edits, then variables, then metadata."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from core.build.builders import BuildRequest
from core.build.declared.fields import Unusable, as_go_reads
from core.build.declared.locations import folder_in, path_in_repository
from core.build.flux.artifact import artifact_of
from core.build.flux.decryption import as_flux_leaves, opts_out
from core.build.flux.source_ignore import SourceIgnore
from core.build.flux.variables import with_variables
from core.build.kustomize.building import build_kustomization
from core.build.kustomize.edits import Edited, Edits
from core.build.kustomize.folder import Folder
from core.build.kustomize.known_fields import KUSTOMIZATION
from core.build.kustomize.place import Place
from core.build.kustomize.resource_files import load_kustomization
from core.build.kustomize.setting import Setting
from core.build.values import Build, Manifest
from core.build.walk import kustomization_in
from core.model.keys import Json, dig
from core.model.structs import replace
from core.projects.values import KustomizationSource


def build_flux_kustomization(request: BuildRequest, declared_source: KustomizationSource) -> Build:
    files, decrypts = request.files, "decryption" in declared_source.spec
    usual, files.stays_encrypted = files.stays_encrypted, lambda b: not decrypts or opts_out(b)
    try:
        build = _from_its_source(request, declared_source)
    finally:
        files.stays_encrypted = usual
    build = build.remade(lambda manifest: as_flux_leaves(manifest, files, decrypts=decrypts))
    build = with_variables(build, declared_source.variables, request)
    if common := declared_source.spec.get("commonMetadata"):
        return build.remade(lambda manifest: with_metadata(manifest, common))
    return build


def _from_its_source(request: BuildRequest, declared_source: KustomizationSource) -> Build:
    if declared_source.copies:
        with artifact_of(request, declared_source) as links:
            folder = links / (path := path_in_repository(declared_source.spec.get("path", "")))
            if not folder.is_dir():
                raise Unusable(f'the artifact has no folder "{path}"')
            return _built(request, declared_source, folder, Edits(links=links))
    ignore = SourceIgnore(request.snapshot.root.resolve(), declared_source.ignore, request.files)
    folder = folder_in(request, request.snapshot)
    return _built(request, declared_source, folder, Edits(is_ignored=ignore))


def with_metadata(manifest: Manifest, common: Json) -> Manifest:
    metadata = dict(manifest.body["metadata"])
    for field, pairs in common.items():
        if pairs and isinstance(own := dig(metadata, field) or {}, dict):
            metadata[field] = own | pairs
    return replace(manifest, body=manifest.body | {"metadata": metadata})


def _built(
    request: BuildRequest, declared_source: KustomizationSource, top: Path, edits: Edits
) -> Build:
    spec, place = declared_source.spec, Place(declared_source.file, line=declared_source.line)

    def load(folder: Folder) -> Setting | None:
        own: Setting | None
        if kustomization_in(folder.path):
            own = load_kustomization(folder, _as_flux_rewrites)
        else:
            found = _resources(request, folder.path, edits.is_ignored or (lambda _: False))
            own = Setting({"resources": [os.path.relpath(p, folder.path) for p in found]}, place)
        if own is None:
            return None
        edited = Edited(own, place)
        edited.set("namespace", spec.get("targetNamespace"))
        for field in ("namePrefix", "nameSuffix"):
            edited.set(field, spec.get(field))
        edited.append("patches", spec.get("patches", ()))
        edited.add_components(folder, spec)
        for image in spec.get("images", ()):
            edited.put("images", image)
        return edited.setting()

    edits = replace(edits, load=load, unrestricted=True)
    files, fetch = request.files, request.fetch_remote
    return build_kustomization(request.snapshot, top, files, fetch, request.trust, edits)


def _as_flux_rewrites(written: Any) -> Any:
    """Flux reads the top kustomization loosely, and pads one that has no resources."""
    fields = as_go_reads(written, KUSTOMIZATION, quotes=True)
    if isinstance(fields, dict) and not fields.get("resources"):
        return fields | {"buildMetadata": ["originAnnotations"]}
    return fields


def _resources(
    request: BuildRequest, folder: Path, is_ignored: Callable[[Path], bool]
) -> Iterator[Path]:
    """Every YAML file, but that a folder with a kustomization is taken whole."""
    request.files.touch_folder(folder)
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if path.suffix in (".yaml", ".yml") and not is_ignored(path):
                yield path
        elif path.name != ".git" and not path.is_symlink():
            if (own := kustomization_in(path)) and not is_ignored(own):
                yield path
            else:
                yield from _resources(request, path, is_ignored)
