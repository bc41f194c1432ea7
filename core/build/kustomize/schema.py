"""What a build needs from OpenAPI data: which lists merge, by which keys, and each kind's scope."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from core.build.kustomize.resource_id import Gvk
from core.model.keys import Json, dig

FORMAT_VERSION = 1
DATA_FILE = Path(__file__).with_name("merge_keys.json")
_GVK = "x-kubernetes-group-version-kind"

# A node is the name of a type, or a map with any of: "fields" (name to node), "values" (the node
# of every other field), "items" (node), and "keys" (present on a list that merges).
Node = Any


def condense(swagger: Json, known_types: Iterable[str] = ()) -> Json:
    """An OpenAPI v2 document, without all that leads to no merging list."""
    definitions = _map(swagger.get("definitions"))
    useful = set(known_types)
    while True:
        types = {name: _node(schema, useful) for name, schema in definitions.items()}
        types = {name: node for name, node in types.items() if node}
        if types.keys() <= useful:
            break
        useful.update(types)
    kinds = {
        _kind_key(gvk): name
        for name in types
        for gvk in _list(_map(definitions[name]).get(_GVK))
        if isinstance(gvk, dict)
    }
    namespaced: dict[str, bool] = {}
    for path, item in _map(swagger.get("paths")).items():
        if isinstance(gvk := dig(item, "get", _GVK), dict):
            key = _kind_key(gvk)
            namespaced[key] = namespaced.get(key, False) or "namespaces/{namespace}" in path
    return {"types": types, "kinds": kinds, "namespaced": namespaced}


def _node(schema: Any, useful: set[str]) -> Node:
    schema = _map(schema)
    if isinstance(reference := schema.get("$ref"), str):
        name = reference.removeprefix("#/definitions/")
        return name if name in useful else None
    fields = {key: _node(item, useful) for key, item in _map(schema.get("properties")).items()}
    node: Json = {"fields": {key: item for key, item in fields.items() if item}}
    for key, source in (("values", "additionalProperties"), ("items", "items")):
        node[key] = _node(schema[source], useful) if source in schema else None
    node = {key: item for key, item in node.items() if item}
    if "merge" in str(schema.get("x-kubernetes-patch-strategy")).split(","):
        single = schema.get("x-kubernetes-patch-merge-key")
        keys = _list(schema.get("x-kubernetes-list-map-keys")) or ([single] if single else [])
        node["keys"] = [str(key) for key in keys]
    return node


def _map(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _kind_key(gvk: Json) -> str:
    parts = (str(gvk.get(part) or "") for part in ("group", "version", "kind"))
    return "/".join(parts).removeprefix("/")


@cache
def builtin() -> Json:
    data: Json = json.loads(DATA_FILE.read_bytes())
    assert data["version"] == FORMAT_VERSION
    return data


class Schemas:
    """The schema in force for one build. The first `openapi:` field that is met decides."""

    def __init__(self) -> None:
        self.chosen = False
        self._types: Json = builtin()["types"]
        self._kinds: Json = builtin()["kinds"]
        self._namespaced: Json = builtin()["namespaced"]
        self._builtin_in_use = False
        self._scopes: dict[Gvk, bool] = {}

    def use(self, swagger: Json) -> None:
        """As in kustomize, the built-in merge keys stay only if they were already called for."""
        types, kinds = (self._types, self._kinds) if self._builtin_in_use else ({}, {})
        custom = condense(swagger, types)
        self._types, self._kinds = types | custom["types"], kinds | custom["kinds"]
        self._namespaced = custom["namespaced"] | self._namespaced
        self._scopes.clear()

    def is_cluster_scoped(self, gvk: Gvk) -> bool:
        if (found := self._scopes.get(gvk)) is None:
            namespaced = self._namespaced.get(f"{gvk.api_version}/{gvk.kind}")
            self._builtin_in_use |= namespaced is None
            found = self._scopes[gvk] = namespaced is False
        return found

    def of_object(self, value: Json) -> Json | None:
        self._builtin_in_use = True
        api_version, kind = value.get("apiVersion"), value.get("kind")
        if not (isinstance(api_version, str) and isinstance(kind, str)):
            return None
        return self._resolve(self._kinds.get(f"{api_version}/{kind}"))

    def of_field(self, node: Json | None, name: str) -> Json | None:
        if node is None:
            return None
        return self._resolve(node.get("fields", {}).get(name) or node.get("values"))

    def of_items(self, node: Json) -> Json | None:
        return self._resolve(node.get("items"))

    def _resolve(self, node: Node) -> Json | None:
        seen = set()
        while isinstance(node, str) and node not in seen:
            seen.add(node)
            node = self._types.get(node)
        return node if isinstance(node, dict) else None
