"""Builds an Application's kustomization, with its `kustomize` block as edits to it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.declared.fields import Unusable
from core.build.helm.gateway import capability_flags, served_apis
from core.build.helm_release import ClusterView
from core.build.kustomize.building import build_kustomization
from core.build.kustomize.edits import Edited, Edits
from core.build.kustomize.folder import Folder
from core.build.kustomize.place import Place
from core.build.kustomize.resource_files import load_kustomization
from core.build.kustomize.setting import Setting
from core.build.values import Build
from core.model.keys import Json
from core.model.structs import replace
from core.projects.values import ArgoSettings

_IMAGE = re.compile(r"(?P<name>[^@]*?)(?::(?P<newTag>[^:/@]+))?(?:@(?P<digest>.+))?")


def build_with_edits(
    request: BuildRequest, folder: Path, edits: Edits, settings: ArgoSettings, *, by_argo_cd: bool
) -> Build:
    """With `by_argo_cd`, a running Argo CD deploys it, and tells each chart about the cluster."""
    cluster, has_charts = request.cluster if by_argo_cd else None, False
    capabilities = cache(lambda: _capabilities_of(cluster) if cluster else [])

    def chart_flags() -> list[str]:
        nonlocal has_charts
        has_charts = True
        return capabilities()

    edits = replace(edits, unrestricted=settings.loads_any_file, chart_flags=chart_flags)
    fetch, trust = request.fetch_remote, request.trust
    build = build_kustomization(request.snapshot, folder, request.files, fetch, trust, edits)
    for option in settings.unread_options if by_argo_cd else ():
        if has_charts or not option.startswith("--helm-"):
            raise Unusable(f"{option} in argocd-cm's kustomize.buildOptions is not supported")
    if not has_charts:
        return build
    # It is set without a cluster too, so that no plan takes such a build for its own.
    seen = capabilities()
    return replace(build, still_holds=lambda view: not by_argo_cd or _capabilities_of(view) == seen)


def _capabilities_of(cluster: ClusterView) -> list[str]:
    return capability_flags(cluster.get("/version"), served_apis(cluster.discovery()))


def argo_edits(options: Json, place: Place, expanded: Callable[[str], str]) -> Edits:
    def edit(folder: Folder) -> Setting | None:
        if (own := load_kustomization(folder)) is None:
            return None
        edited = Edited(own, place)
        for field in ("namePrefix", "nameSuffix", "namespace"):
            edited.set(field, options.get(field))
        if wanted := [_image(expanded(text), edited) for text in options.get("images", ())]:
            # `kustomize edit set image` sorts the entries, and each rewrites what the last left.
            images: dict[str, Setting] = {}
            for entry in (*(Setting(each, place) for each in reversed(wanted)), *own["images"]):
                images.setdefault(entry["name"].text, entry)
            edited.set("images", [images[name] for name in sorted(images)])
        for replica in options.get("replicas", ()):
            if not (count := str(replica.get("count", ""))).isdecimal():
                raise Unusable("a count of kustomize.replicas must be a whole number")
            edited.put("replicas", replica | {"count": int(count)})
        labels = {key: expanded(text) for key, text in options.get("commonLabels", {}).items()}
        labels = _unquoted(labels)
        if labels and options.get("labelWithoutSelector"):
            _add_without_selector(edited, own, labels, options)
        elif labels and options.get("labelIncludeTemplates"):
            raise Unusable("kustomize.labelIncludeTemplates needs labelWithoutSelector")
        else:
            _add(edited, own, "commonLabels", labels, options)
        notes = options.get("commonAnnotations", {})
        if options.get("commonAnnotationsEnvsubst"):
            notes = {key: expanded(text) for key, text in notes.items()}
        _add(edited, own, "commonAnnotations", _unquoted(notes), options)
        edited.append("patches", options.get("patches", ()))
        edited.add_components(folder, options, once=True)
        return edited.setting()

    return Edits(edit)


def _add(edited: Edited, own: Setting, field: str, pairs: dict[str, str], options: Json) -> None:
    present, force = own[field].value or {}, f"forceC{field[1:]}"
    if (both := present.keys() & pairs) and not options.get(force):
        raise Unusable(f"the kustomization has {min(both)} in {field} already; set {force}")
    if pairs:
        edited.set(field, present | pairs)


def _add_without_selector(edited: Edited, own: Setting, pairs: Json, options: Json) -> None:
    """They join the kustomization's entry that has the same reach, if it has one."""
    templates, entries = bool(options.get("labelIncludeTemplates")), list(own["labels"])
    reaches = [
        (bool(e["includeSelectors"].value), bool(e["includeTemplates"].value)) for e in entries
    ]
    if (False, templates) not in reaches:
        return edited.append("labels", [{"pairs": pairs, "includeTemplates": templates}])
    entry = entries[index := reaches.index((False, templates))]
    present = entry["pairs"].value or {}
    if (both := present.keys() & pairs) and not options.get("forceCommonLabels"):
        raise Unusable(
            f"the kustomization has {min(both)} in labels already; set forceCommonLabels"
        )
    entries[index] = Setting(entry.value | {"pairs": present | pairs}, entry.place)
    return edited.set("labels", entries)


def _unquoted(pairs: dict[str, str]) -> dict[str, str]:
    """`kustomize edit add` drops the double quotes around a value."""
    return {key: re.sub(r'(?s)^"(.*)"$', r"\1", text) for key, text in pairs.items()}


def _image(text: str, edited: Edited) -> Json:
    """`[name=]new[:tag][@digest]`, in which `*` keeps what the kustomization says."""
    name, renamed, wanted = text.rpartition("=")
    if (found := _IMAGE.fullmatch(wanted)) is None:
        raise Unusable("an entry of kustomize.images is no image")
    image = {key: value for key, value in found.groupdict().items() if value}
    if not renamed and len(image) < 2:
        raise Unusable("an entry of kustomize.images needs a new name, a tag or a digest")
    if renamed:
        image |= {"name": name, "newName": found["name"]}
    before = edited.entry("images", image.get("name", ""))
    return {key: before.get(key, "") if value == "*" else value for key, value in image.items()}
