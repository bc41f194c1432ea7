"""Picks objects by kind, name, namespace, labels and annotations."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from core.build.kustomize import label_selector
from core.build.kustomize.go_regexp import compiled, is_literal
from core.build.kustomize.place import Fault
from core.build.kustomize.resource import ANNOTATIONS, LABELS, Resource
from core.build.kustomize.resource_id import Gvk, ResourceId
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting

_ID_PARTS = ("group", "version", "kind", "name", "namespace")
_MARKS = {"labelSelector": LABELS, "annotationSelector": ANNOTATIONS}


T = TypeVar("T")


def _read(setting: Setting, parse: Callable[[str], T]) -> T:
    try:
        return parse(setting.text)
    except Fault as fault:
        raise setting.fault(fault.message) from None


class Selector:
    """Each part of the id is a regular expression that must match the whole."""

    def __init__(self, setting: Setting) -> None:
        self._name = setting["name"].text
        self._patterns = {
            part: _read(setting[part], compiled) for part in _ID_PARTS if setting[part]
        }
        self._literals = {p: setting[p].text for p in self._patterns if is_literal(setting[p].text)}
        self._marks = {path: setting[part] for part, path in _MARKS.items() if setting[part]}

    @property
    def has_id(self) -> bool:
        return bool(self._patterns)

    @property
    def has_marks(self) -> bool:
        return bool(self._marks)

    def candidates(self, resources: ResourceSet) -> Iterable[Resource]:
        return resources.named(self._name) if is_literal(self._name) else resources

    def select(self, resources: ResourceSet) -> list[Resource]:
        """A name or a namespace may be the first or the present one, but none in between."""
        return [
            resource
            for resource in self.candidates(resources)
            if self._matches_kind(resource.id.gvk)
            and self._matches("name", resource.id.name, resource.original_id.name)
            and self._matches("namespace", resource.id.scope, resource.original_id.scope)
            and self.matches_marks(resource)
        ]

    def matches_id(self, known: ResourceId) -> bool:
        return (
            self._matches_kind(known.gvk)
            and self._matches("name", known.name)
            and self._matches("namespace", known.scope)
        )

    def matches_marks(self, resource: Resource) -> bool:
        # As in kustomize, a broken selector is an error only once an object gets this far.
        for path, setting in self._marks.items():
            requirements = _read(setting, label_selector.parse)
            marks = resource.texts_at(path)
            if not all(requirement.holds(marks) for requirement in requirements):
                return False
        return True

    def _matches_kind(self, gvk: Gvk) -> bool:
        return (
            self._matches("kind", gvk.kind)
            and self._matches("group", gvk.group)
            and self._matches("version", gvk.version)
        )

    def _matches(self, part: str, *texts: str) -> bool:
        if part in self._literals:
            return self._literals[part] in texts
        pattern = self._patterns.get(part)
        return pattern is None or any(map(pattern.fullmatch, texts))
