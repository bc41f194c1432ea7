"""Documents to resources, and a folder to its kustomization."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

from core.build.kustomize.folder import Context, Folder
from core.build.kustomize.go_scalars import noun_for, text_of
from core.build.kustomize.known_fields import KUSTOMIZATION, fits
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.resource import Resource
from core.build.kustomize.setting import Setting
from core.build.walk import kustomization_in
from core.model.errors import InputError
from core.model.keys import dig
from core.yamlio import Document, decode_text
from core.yamlio.compose import Composer

KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_API_VERSIONS = {
    "Kustomization": "kustomize.config.k8s.io/v1beta1",
    "Component": "kustomize.config.k8s.io/v1alpha1",
}


def resources_from(documents: list[Setting], context: Context) -> list[Resource]:
    """Lists are unpacked. A document that is no object is reported, and left out."""
    resources = []
    for document, in_list in _unpacked(documents):
        if why := why_no_object(document.value):
            context.report.add(why, document.place)
            context.report.objects_missing = True
        else:
            resources.append(Resource(document.value, document.place, context.schemas))
            if source := document.place.document:
                resources[-1].secret_values = source.secret_values
                resources[-1].unreadable = context.unreadable.get(source)
            if in_list:
                resources[-1].pass_through_json()
    return resources


def _unpacked(documents: list[Setting], in_list: bool = False) -> Iterator[tuple[Setting, bool]]:
    """As in kustomize, the items of a list follow the other documents, unless it is alone."""
    if len(documents) == 1 and _is_list(documents[0].value, ("List", "ResourceList")):
        documents = list(documents[0]["items"])
    lists = []
    for document in documents:
        if _is_list(document.value):
            lists.append(document)
        elif document.value not in (None, {}):
            yield document, in_list
    for found in lists:
        for item in found["items"]:
            yield from _unpacked([item], True)


def _is_list(value: Any, kinds: tuple[str, ...] = ()) -> bool:
    kind = text_of(dig(value, "kind"))
    is_list = kind in kinds if kinds else kind.endswith("List")
    return is_list and isinstance(value.get("items", ""), list | None)


def why_no_object(value: object) -> str | None:
    if not isinstance(value, dict):
        return f"this is {noun_for(value)}, not a Kubernetes object"
    kind = text_of(value.get("kind"))
    if not kind:
        return 'the object has no "kind"'
    if kind.endswith("List"):
        return None if isinstance(value.get("items"), list | None) else '"items" must be a list'
    if not text_of(dig(value, "metadata", "name")):
        return f'this {kind} has no "metadata.name"'
    return None


def load_kustomization(
    folder: Folder, rewritten: Callable[[Any], Any] = lambda value: value
) -> Setting | None:
    """None when it has faults, which are reported."""
    paths = {name: folder.path / name for name in KUSTOMIZATION_FILES}
    names = [name for name, path in paths.items() if os.path.isfile(path)]
    if not names and (in_other_case := kustomization_in(folder.path)):
        names = [in_other_case.name]  # as kustomize finds it on Windows and macOS
    for path in paths.values():
        folder.context.files.touch(path)
    shown = folder.shown(folder.path)
    if not names:
        raise Fault(f'the folder "{shown}" has no kustomization.yaml')
    start = Place(folder.shown(folder.path / names[0]))
    if len(names) > 1:
        raise Fault(f'the folder "{shown}" has {" and ".join(names)}; keep one', start)
    data, file = folder.read(Setting(names[0], start))
    documents = _parse(data, file, folder.context)
    if not documents:
        raise Fault("the kustomization is empty", start)
    report = folder.context.report
    if len(documents) > 1:
        report.notice(
            "only the first document of a kustomization counts", Place(file, documents[1])
        )
    kustomization = Setting(rewritten(documents[0].value), Place(file, documents[0]))
    if not fits(kustomization, KUSTOMIZATION, report, "the kustomization"):
        return None
    _check_header(kustomization)
    return kustomization


def _parse(data: bytes, file: str, context: Context) -> list[Document]:
    """kustomize lets the last of two equal keys win here, so that is only a notice."""
    try:
        return context.files.parse(data, file, "kubectl")
    except InputError as error:
        if not all(problem.message.startswith("duplicate key") for problem in error.problems):
            raise
        for problem in error.problems:
            place = Place(file, line=problem.line or 1)
            context.report.notice("this key is repeated; only the last one counts", place)
        return list(Composer(decode_text(data, file), "kubectl").documents())


def _check_header(kustomization: Setting) -> None:
    kind, api_version = kustomization["kind"], kustomization["apiVersion"]
    wanted = _API_VERSIONS.get(kind.text or "Kustomization")
    if wanted is None:
        raise kind.fault("kind must be Kustomization or Component")
    if api_version and api_version.text != wanted:
        raise api_version.fault(f"the apiVersion of a {kind.text or 'Kustomization'} is {wanted}")
    fields = (field for field in KUSTOMIZATION if field not in ("kind", "apiVersion"))
    if all(kustomization[field].value in (None, "") for field in fields):
        raise kustomization.fault("the kustomization is empty")
