"""Strategic merge as kustomize does it, which is not quite how the API server does.

The whole object is walked, so a patch also drops fields that were left empty (`key:`) and folds
list items with equal keys, wherever they are.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from core.build.kustomize.field_origins import Source
from core.build.kustomize.field_specs import dotted
from core.build.kustomize.go_scalars import noun_for
from core.build.kustomize.keyed_list import DIRECTIVE, Item, merge_items
from core.build.kustomize.place import Fault
from core.build.kustomize.resource import MISSING, Resource
from core.model.keys import FieldPath, Json


class _Pairing(NamedTuple):
    result: list[Any]  # held so that its id stays its own
    keys: list[str]
    positions: list[tuple[int | None, int | None]]  # of each item, before and in the patch


class Merge:
    """One patch on one object. Afterwards it is the edit in that object's history."""

    def __init__(self, resource: Resource, patch: Resource, content: Json) -> None:
        self._resource = resource
        self._patch = patch
        self._schemas = resource.schemas
        self._before = resource.body
        self._content = content
        self._pairings: dict[int, _Pairing] = {}
        self._overwritten: dict[FieldPath, tuple[Any, FieldPath]] = {}  # of the tied fields
        self.result = self._merge(self._before, content, None, (), ())

    def commit(self) -> None:
        resource = self._resource
        resource.history.append(self)
        resource.store((), self.result)
        for path in list(resource.ties):
            kept = path in self._overwritten or self.trace(path) == path
            if not kept or resource.get(path, MISSING) is MISSING:
                resource.untie(path)
        for path in sorted(self._overwritten.keys() & resource.ties.keys(), key=str):
            value, patch_at = self._overwritten[path]
            resource.overwrite(path, value, self._patch.place_of(patch_at))

    def _merge(
        self, old: Any, new: Any, schema: Json | None, at: FieldPath, patch_at: FieldPath
    ) -> Any:
        """MISSING stands for an absent field, in the arguments and in the result."""
        if new is None:
            return MISSING
        if new is MISSING:
            if old is None:
                return None if self._resource.spelling(at).text else MISSING
            if not isinstance(old, dict | list):
                return old
        elif old is None:
            old = MISSING
        elif old is not MISSING and _shape(old) is not _shape(new):
            raise Fault(
                f"{dotted(at)} is {noun_for(old)} in {self._resource}, "
                f"but {noun_for(new)} in the patch",
                self._patch.place_of(patch_at),
            )
        present = old if new is MISSING else new
        if isinstance(present, dict):
            return self._merge_maps(old, new, schema, at, patch_at)
        if isinstance(present, list):
            if schema is None or "keys" not in schema:
                return present
            return self._merge_lists(old, new, schema, at, patch_at)
        if isinstance(old, str) and not isinstance(new, str) and self._resource.spelling(at).quoted:
            new = self._patch.text_at(patch_at)  # the quotes outlive the value
        if old is not MISSING and at in self._resource.ties:
            self._overwritten[at] = new, patch_at
        return new

    def _merge_maps(
        self, old: Any, new: Any, schema: Json | None, at: FieldPath, patch_at: FieldPath
    ) -> Any:
        for side in (old, new):
            if schema is None and side is not MISSING and "kind" in side:
                schema = self._schemas.of_object(side)
        changes = {} if new is MISSING else new
        directive = self._directive(changes.get(DIRECTIVE, "merge"), patch_at)
        if directive == "delete":
            return MISSING
        fields = {} if old is MISSING or directive == "replace" else old
        result, same = {}, fields is old
        for key in fields | changes:
            before, change = fields.get(key, MISSING), changes.get(key, MISSING)
            if key == DIRECTIVE and change is not MISSING:
                continue
            if change is MISSING and isinstance(before, str | int):
                result[key] = before
                continue
            inner = self._schemas.of_field(schema, key)
            value = self._merge(before, change, inner, (*at, key), (*patch_at, key))
            same = same and value is before
            if value is not MISSING:
                result[key] = value
        return old if same else result

    def _merge_lists(
        self, old: Any, new: Any, schema: Json, at: FieldPath, patch_at: FieldPath
    ) -> Any:
        olds = [] if old is MISSING else [Item(v, i, None) for i, v in enumerate(old)]
        news = [] if new is MISSING else [Item(v, None, i) for i, v in enumerate(new)]
        directive = "merge"
        marked = next((i for i in news if isinstance(i.value, dict) and DIRECTIVE in i.value), None)
        if marked and len(marked.value) == 1 and old is not MISSING:
            directive = self._directive(marked.value[DIRECTIVE], (*patch_at, marked.new or 0))
            news = [
                item
                for item in news
                if not isinstance(item.value, dict) or item.value.get(DIRECTIVE) != directive
            ]
        if directive == "delete":
            return MISSING
        item_schema = self._schemas.of_items(schema)

        def merge_pair(before: Item | None, change: Item | None) -> Item | None:
            old_index, new_index = before and before.old, change and change.new
            value = self._merge(
                MISSING if before is None or before is change else before.value,
                MISSING if change is None else change.value,
                item_schema,
                (*at, old_index or 0),
                (*patch_at, new_index or 0),
            )
            gone = value is MISSING or value is None or value == {}
            return None if gone else Item(value, old_index, new_index)

        try:
            replaces = old is MISSING or directive == "replace"
            items = merge_items(news if replaces else olds, news, schema["keys"], merge_pair)
        except Fault as fault:
            place = (
                self._resource.place_of(at) if new is MISSING else self._patch.place_of(patch_at)
            )
            message = f"cannot merge {dotted(at)} of {self._resource}: {fault.message}"
            raise (fault if fault.place else Fault(message, place)) from None
        result = [item.value for item in items]
        if new is MISSING and list(map(id, result)) == list(map(id, old)):
            return old
        positions = [(item.old, item.new) for item in items]
        self._pairings[id(result)] = _Pairing(result, schema["keys"], positions)
        return result

    def _directive(self, value: Any, patch_at: FieldPath) -> str:
        if value not in ("merge", "replace", "delete"):
            place = self._patch.place_of((*patch_at, DIRECTIVE))
            raise Fault(f"{DIRECTIVE} must be merge, replace or delete", place)
        return str(value)

    def trace(self, path: FieldPath) -> Source | FieldPath:
        now, old, new = self.result, self._before, self._content
        old_path: FieldPath = ()
        new_path: FieldPath = ()
        keys: list[str] = []
        names_item = False
        for segment in path:
            old_segment: Any = segment
            new_segment: Any = segment
            names_item = segment in keys
            keys = []
            if isinstance(segment, int):
                if pairing := self._pairings.get(id(now)):
                    keys = pairing.keys
                    if segment < len(pairing.positions):
                        old_segment, new_segment = pairing.positions[segment]
                elif new is not MISSING:
                    old_segment = None
            now, old, new = _child(now, segment), _child(old, old_segment), _child(new, new_segment)
            old_path, new_path = (*old_path, old_segment), (*new_path, new_segment)
        merged = isinstance(now, dict) or id(now) in self._pairings or names_item
        if new is MISSING or (merged and old is not MISSING and old is not None):
            return path if None in old_path else old_path
        return Source(self._patch.place_of(new_path), True)


def _shape(value: Any) -> type:
    return type(value) if isinstance(value, dict | list) else str


def _child(value: Any, segment: str | int | None) -> Any:
    if isinstance(value, list):
        return value[segment] if isinstance(segment, int) and segment < len(value) else MISSING
    return value.get(segment, MISSING) if isinstance(value, dict) else MISSING
