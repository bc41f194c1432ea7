"""An Application's `kustomize` block, as edits to the kustomization."""

from __future__ import annotations

import re
from collections.abc import Callable

from core.build.declared.fields import Unusable
from core.build.kustomize.edits import Edited, Edits
from core.build.kustomize.folder import Folder
from core.build.kustomize.place import Place
from core.build.kustomize.resource_files import load_kustomization
from core.build.kustomize.setting import Setting
from core.model.keys import Json

_IMAGE = re.compile(r"(?P<name>[^@]*?)(?::(?P<newTag>[^:/@]+))?(?:@(?P<digest>.+))?")


def argo_edits(options: Json, place: Place, expanded: Callable[[str], str]) -> Edits:
    def edit(folder: Folder) -> Setting | None:
        if (own := load_kustomization(folder)) is None:
            return None
        edited = Edited(own, place)
        for field in ("namePrefix", "nameSuffix", "namespace"):
            edited.set(field, options.get(field))
        for text in options.get("images", ()):
            edited.put("images", _image(expanded(text), edited))
        for replica in options.get("replicas", ()):
            if not (count := str(replica.get("count", ""))).isdecimal():
                raise Unusable("a count of kustomize.replicas must be a whole number")
            edited.put("replicas", replica | {"count": int(count)})
        labels = {key: expanded(text) for key, text in options.get("commonLabels", {}).items()}
        if labels and options.get("labelWithoutSelector"):
            templates = bool(options.get("labelIncludeTemplates"))
            edited.append("labels", [{"pairs": labels, "includeTemplates": templates}])
        else:
            _add(edited, own, "commonLabels", labels, options)
        notes = options.get("commonAnnotations", {})
        if options.get("commonAnnotationsEnvsubst"):
            notes = {key: expanded(text) for key, text in notes.items()}
        _add(edited, own, "commonAnnotations", notes, options)
        edited.append("patches", options.get("patches", ()))
        edited.add_components(folder, options)
        return edited.setting()

    return Edits(edit)


def _add(edited: Edited, own: Setting, field: str, pairs: dict[str, str], options: Json) -> None:
    present, force = own[field].value or {}, f"forceC{field[1:]}"
    if (both := present.keys() & pairs) and not options.get(force):
        raise Unusable(f"the kustomization has {min(both)} in {field} already; set {force}")
    if pairs:
        edited.set(field, present | pairs)


def _image(text: str, edited: Edited) -> Json:
    """`[name=]new[:tag][@digest]`, in which `*` keeps what the kustomization says."""
    name, renamed, wanted = text.rpartition("=")
    if (found := _IMAGE.fullmatch(wanted)) is None:
        raise Unusable("an entry of kustomize.images is no image")
    image = {key: value for key, value in found.groupdict().items() if value}
    if renamed:
        image |= {"name": name, "newName": found["name"]}
    before = edited.entry("images", image.get("name", ""))
    return {key: before.get(key, "") if value == "*" else value for key, value in image.items()}
