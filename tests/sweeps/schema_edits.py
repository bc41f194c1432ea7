"""Random edits of an object, drawn from the OpenAPI schema that the server publishes."""

import copy
import functools
import json

from tests.support.kube import ApiError
from tests.sweeps.fields import at

_WORDS = ["alpha", "beta", "gamma"]
# The schema does not say what form a string must have, so the server picks from these.
_STRINGS = [*_WORDS * 4, "/alpha", "/beta", "127.0.0.9", "127.0.0.0/24", "a.example.invalid", ""]
_SCALARS = {
    "Quantity": ["1", "2", "500m", "0.5", "1Gi", "1024Mi"],
    "IntOrString": [1, 2, 80, "25%", "alpha"],
    "Time": ["2020-01-01T00:00:00Z"],
    "byte": ["YQ==", "Yg==", ""],
    "boolean": [True, False],
    "integer": [0, 1, 1, 2, 3],
    "number": [0.5, 2],
    "string": _STRINGS,
}
_METADATA = {"labels", "annotations"}
# The object's identity, what controllers report, and what makes it delete itself.
_LEFT_ALONE = {"apiVersion", "kind", "status"}
_SELF_DELETING = "ttlSecondsAfterFinished"
# One cluster cannot give a port to two objects, and a dry-run does not check its range.
_NODE_PORTS = ("nodePort", "healthCheckNodePort")


@functools.cache
def _schemas(kube, api_version):
    path = f"/openapi/v3/{'apis' if '/' in api_version else 'api'}/{api_version}"
    found = kube.wait_for(lambda: kube._or_none("GET", path))
    # Kubernetes 1.25 does not label it as JSON.
    return (json.loads(found) if isinstance(found, str) else found)["components"]["schemas"]


class SchemaEdits:
    def __init__(self, kube, body, chance):
        self.chance = chance
        self.schemas = _schemas(kube, body["apiVersion"])
        group, _, version = body["apiVersion"].rpartition("/")
        wanted = {"group": group, "version": version, "kind": body["kind"]}
        root = next(
            schema
            for schema in self.schemas.values()
            if wanted in schema.get("x-kubernetes-group-version-kind", ())
        )
        fields = {k: v for k, v in root["properties"].items() if k not in _LEFT_ALONE}
        self.root = {"type": "object", "properties": fields}

    def edit(self, body, earlier):
        """{"set": place, "to": value} or {"remove": place}. It often returns to earlier places."""
        nodes = list(self._nodes(body, self.root, []))
        again = [node for node in nodes if any(node[0][: len(p)] == p for p in earlier)]
        if again and self.chance.random() < 0.5:
            place, schema, value = self.chance.choice(again)
        elif self.chance.random() < 0.2:
            place, schema, value = self.chance.choice(nodes)
        else:
            weights = [len(self._fields(schema)) or "items" in schema for _, schema, _ in nodes]
            return self._grown(*self.chance.choices(nodes, weights)[0])
        move = self.chance.random()
        if not place or place == ["metadata"] or (move < 0.2 and isinstance(value, dict | list)):
            return self._grown(place, schema, value)
        if move < 0.65:
            return {"remove": place}
        if move < 0.8 and isinstance(value, dict | list):
            turned = value[::-1] if isinstance(value, list) and len(value) > 1 else type(value)()
            return {"set": place, "to": turned}
        return {"set": place, "to": self._value(schema)}

    def _grown(self, place, schema, value):
        if isinstance(value, list):
            return {"set": [*place, len(value)], "to": self._value(schema["items"])}
        name, inner = self.chance.choice(list(self._fields(schema).items()))
        if [*place, name] == ["metadata"]:
            return self._grown(["metadata"], self._resolved(inner), value["metadata"])
        return {"set": [*place, name], "to": self._value(inner)}

    def _resolved(self, schema):
        reference = schema.get("allOf", [schema])[0].get("$ref")
        if reference is None:
            return schema
        name = reference.rpartition("/")[2]
        return {**self.schemas[name], "title": name.rpartition(".")[2]}

    def _fields(self, schema):
        if inner := schema.get("additionalProperties"):
            amounts = self._resolved(inner).get("title") == "Quantity"
            return dict.fromkeys(["cpu", "memory"] if amounts else _WORDS, inner)
        fields = schema.get("properties", {})
        if schema.get("title") == "ObjectMeta":
            return {name: fields[name] for name in sorted(_METADATA)}
        return {
            k: v for k, v in fields.items() if k not in ("status", _SELF_DELETING, *_NODE_PORTS)
        }

    def _nodes(self, value, schema, place):
        schema = self._resolved(schema)
        yield place, schema, value
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._nodes(item, schema["items"], [*place, index])
        elif isinstance(value, dict):
            for name, inner in self._fields(schema).items():
                if name in value:
                    yield from self._nodes(value[name], inner, [*place, name])

    def _value(self, schema, depth=0):
        schema = self._resolved(schema)
        if "enum" in schema:
            return self.chance.choice(schema["enum"])
        for form in ("title", "format", "type"):
            if schema.get(form) in _SCALARS:
                return self.chance.choice(_SCALARS[schema[form]])
        if "items" in schema:
            count = self.chance.choice([1, 1, 2])
            return [self._value(schema["items"], depth + 1) for _ in range(count)]
        fields = self._fields(schema)
        count = min(len(fields), self.chance.choice([0, 1, 1, 2, 3]) if depth < 5 else 0)
        names = [*schema.get("required", ()), *self.chance.sample(list(fields), count)]
        return {name: self._value(fields[name], depth + 1) for name in names if name in fields}


def edited(body, edit):
    """A copy with the edit made, or as it was if the place is not there."""
    result = copy.deepcopy(body)
    *way, last = edit.get("set") or edit["remove"]
    try:
        parent = result
        for step in way if "set" in edit else ():
            parent = parent.setdefault(step, {}) if isinstance(parent, dict) else parent[step]
        parent = at(result, way)
        if isinstance(parent, list) != isinstance(last, int):
            return body
        if "remove" in edit:
            del parent[last]
        elif isinstance(parent, list):
            parent[last : last + 1] = [edit["to"]]
        else:
            parent[last] = edit["to"]
    except (LookupError, TypeError):
        return body
    return result


def accepted(kube, body):
    """Whether Kubernetes would create it."""
    path = kube.path(body["apiVersion"], body["kind"], namespace="default")
    try:
        kube.request("POST", path, body, dryRun="All", fieldValidation="Strict")
    except ApiError:
        return False
    return True
