"""Points each reference at the final name of the object that it meant."""

from __future__ import annotations

from itertools import product
from typing import Any

from core.build.kustomize.field_specs import FieldSpec, FieldSpecs, dotted, fields_at, misshapen
from core.build.kustomize.go_scalars import text_of
from core.build.kustomize.place import Fault, Report
from core.build.kustomize.resource import NAME, NAMESPACE, Resource
from core.build.kustomize.resource_id import CLUSTER_SCOPE, Gvk
from core.build.kustomize.resource_set import ResourceSet
from core.model.keys import FieldPath
from core.model.text import some_of

_Tail = tuple[tuple[str, ...], bool]  # the outer affixes of an object, and whether that is all
_FEW = 2
_EVERYWHERE = "*"


def update(resources: ResourceSet, references: dict[Gvk, FieldSpecs], report: Report) -> None:
    index = _Index(resources, list(references))
    rules: dict[Gvk, list[tuple[Gvk, FieldSpec]]] = {}
    for resource in resources:
        gvk = resource.original_id.gvk
        if gvk not in rules:
            rules[gvk] = [
                (kind, spec) for kind, specs in references.items() for spec in specs.for_kind(gvk)
            ]
        if rules[gvk]:
            with report.catching(resource.place):
                referrer = _Referrer(resource, index)
                for kind, spec in rules[gvk]:
                    for path, value in fields_at(resource, spec):
                        referrer.update(path, value, kind, spec)


class _Group:
    """The objects of one kind, earlier name and namespace. A base used often makes it large."""

    def __init__(self) -> None:
        self.members: list[Resource] = []
        self._by_affixes: dict[tuple[_Tail, _Tail], list[Resource]] = {}

    def near(self, referrer: Resource) -> list[Resource]:
        """Those whose prefixes and suffixes end as the referrer's do."""
        if len(self.members) <= _FEW:
            return [m for m in self.members if _same_affixes(m, referrer, lenient=False)]
        if not self._by_affixes:
            for member in self.members:
                for key in product(_tails(member.prefixes), _tails(member.suffixes)):
                    self._by_affixes.setdefault(key, []).append(member)
        wanted = product(_counterparts(referrer.prefixes), _counterparts(referrer.suffixes))
        return [member for key in wanted for member in self._by_affixes.get(key, ())]


def _tails(affixes: tuple[str, ...]) -> list[_Tail]:
    return [(affixes, True), *((affixes[start:], False) for start in range(1, len(affixes)))]


def _counterparts(affixes: tuple[str, ...]) -> list[_Tail]:
    """The tails under which an equal, a shorter or a longer list with the same end is filed."""
    return [(affixes, False), *((tail, True) for tail, _ in _tails(affixes))]


class _Index:
    def __init__(self, resources: ResourceSet, kinds: list[Gvk]) -> None:
        self.positions = {resource: number for number, resource in enumerate(resources)}
        self.groups: dict[tuple[Gvk, str], dict[str, _Group]] = {}
        # For each original namespace, the present namespaces of its objects.
        self.moved_to: dict[str, dict[str, set[str]]] = {}
        selected: dict[Gvk, list[Gvk]] = {}
        for resource in resources:
            scope, original = resource.id.scope, resource.original_id
            self.moved_to.setdefault(original.scope, {}).setdefault(scope, set()).add(
                resource.namespace
            )
            # An object that was never renamed or moved needs no update, but it is referred to.
            known = resource.previous or [resource.id]
            matching: set[Gvk] = set()
            for gvk in {old.gvk for old in known}:
                if gvk not in selected:
                    selected[gvk] = [kind for kind in kinds if kind.selects(gvk)]
                matching.update(selected[gvk])
            for name in {old.name for old in known} if matching else ():
                for kind in matching:
                    by_scope = self.groups.setdefault((kind, name), {})
                    for where in {scope, _EVERYWHERE}:
                        by_scope.setdefault(where, _Group()).members.append(resource)


class _Referrer:
    def __init__(self, resource: Resource, index: _Index) -> None:
        self._resource = resource
        self._index = index
        self._scope = resource.id.scope
        self._subject_namespaces = _subject_namespaces(resource)

    def update(self, path: FieldPath, value: Any, kind: Gvk, spec: FieldSpec) -> None:
        items = [(path, value)]
        if isinstance(value, list):
            items = [((*path, index), item) for index, item in enumerate(value)]
        for at, item in items:
            if isinstance(item, list):
                raise misshapen(self._resource, at, "a name or a map")
            if isinstance(item, dict):
                self._update_pair(at, item, kind, spec)
            elif item is not None and (found := self._find(at, text_of(item), kind, spec)):
                self._write(at, found, NAME, found.id.name)

    def _update_pair(self, path: FieldPath, pair: Any, kind: Gvk, spec: FieldSpec) -> None:
        if "name" not in pair:
            message = f'{dotted(path)} of {self._resource} has no "name"'
            raise Fault(message, self._resource.place_of(path))
        namespace = text_of(pair["namespace"]) if "namespace" in pair else None
        found = self._find(path, text_of(pair["name"]), kind, spec, namespace, is_pair=True)
        if found:
            self._write((*path, "name"), found, NAME, found.id.name)
            if found.namespace:
                self._write((*path, "namespace"), found, NAMESPACE, found.namespace)

    def _write(self, path: FieldPath, referent: Resource, source: FieldPath, text: str) -> None:
        if text_of(self._resource.get(path)) != text:
            self._resource.set(path, text, referent.place_of(source))

    def _find(
        self,
        path: FieldPath,
        name: str,
        kind: Gvk,
        spec: FieldSpec,
        namespace: str | None = None,
        is_pair: bool = False,
    ) -> Resource | None:
        by_scope = self._index.groups.get((kind, name))
        if by_scope is None:
            return None
        scopes = [self._scope, CLUSTER_SCOPE, *self._subject_namespaces]
        if self._scope == CLUSTER_SCOPE:
            present = self._index.moved_to.get(namespace or "") or [namespace or ""]
            scopes = [_EVERYWHERE] if namespace is None or len(present) > _FEW else list(present)
        groups = [by_scope[scope] for scope in dict.fromkeys(scopes) if scope in by_scope]

        def eligible(candidates: list[Resource]) -> list[Resource]:
            found = [c for c in candidates if self._may_mean(c, spec)]
            if namespace is not None and found:
                found = self._in_namespace(found, namespace)
            return sorted(set(found), key=self._index.positions.__getitem__)

        # A candidate with the referrer's own prefixes and suffixes beats every other.
        found = eligible([member for group in groups for member in group.near(self._resource)])
        if not any(candidate.previous for candidate in found):
            found = eligible([member for group in groups for member in group.members])
        renamed = [candidate for candidate in found if candidate.previous]
        referent = self._choose(renamed, path, is_pair)
        for used in [referent] if referent else [c for c in found if not c.previous]:
            if used.referrers[-1:] != [self._resource]:
                used.referrers.append(self._resource)
        return referent

    def _can_see(self, scope: str, namespace: str) -> bool:
        return (
            CLUSTER_SCOPE in (self._scope, scope)
            or scope == self._scope
            or namespace in self._subject_namespaces
        )

    def _may_mean(self, candidate: Resource, spec: FieldSpec) -> bool:
        scope = candidate.id.scope
        if not self._can_see(scope, candidate.namespace):
            return False
        foreign = CLUSTER_SCOPE not in (self._scope, scope) and scope != self._scope
        if foreign and candidate.id.gvk.kind != "ServiceAccount":
            return False
        role = self._resource.body.get("roleRef")
        if spec.path.endswith("roleRef/name") and isinstance(role, dict):
            wanted = Gvk(text_of(role.get("apiGroup")), "", text_of(role.get("kind")))
            if role.keys() >= {"apiGroup", "kind"}:
                return any(wanted.selects(old.gvk) for old in candidate.previous or [candidate.id])
        return True

    def _in_namespace(self, candidates: list[Resource], namespace: str) -> list[Resource]:
        """The namespace means an original one if any visible object began there."""
        moved_to = self._index.moved_to.get(namespace, {})
        scopes = [self._scope, CLUSTER_SCOPE, *self._subject_namespaces]
        if any(
            self._can_see(scope, present)
            for scope in (moved_to if self._scope == CLUSTER_SCOPE else scopes)
            for present in moved_to.get(scope, ())
        ):
            return [c for c in candidates if c.original_id.scope == namespace]
        return [c for c in candidates if c.id.scope == namespace]

    def _choose(self, found: list[Resource], path: FieldPath, is_pair: bool) -> Resource | None:
        for lenient in (True, False):
            if len(found) > 1:
                found = [c for c in found if _same_affixes(c, self._resource, lenient=lenient)]
        if len({(c.id.name, c.namespace if is_pair else "") for c in found}) > 1:
            names = some_of([str(candidate) for candidate in found])
            message = f"{dotted(path)} of {self._resource} could mean any of {names}"
            raise Fault(message, self._resource.place_of(path))
        return found[0] if found else None


def _same_affixes(one: Resource, other: Resource, *, lenient: bool) -> bool:
    """Whether the outer layers gave both the same. `lenient` lets none at all match any."""
    for mine, theirs in ((one.prefixes, other.prefixes), (one.suffixes, other.suffixes)):
        shared = min(len(mine), len(theirs))
        if mine[-shared:] != theirs[-shared:] and (shared or not lenient):
            return False
    return True


def _subject_namespaces(resource: Resource) -> list[str]:
    subjects = resource.body.get("subjects")
    if resource.id.gvk.kind != "RoleBinding" or not isinstance(subjects, list):
        return []
    namespaces = []
    for index, subject in enumerate(subjects):
        if isinstance(subject, dict) and subject.get("kind") == "ServiceAccount":
            if isinstance(subject.get("namespace"), str):
                namespaces.append(subject["namespace"])
            elif "namespace" in subject:
                raise misshapen(resource, ("subjects", index, "namespace"), "a string")
    return [*namespaces, "default"] if "" in namespaces else namespaces
