"""JSON Patch (RFC 6902), as lenient as the library in kustomize."""

from __future__ import annotations

from typing import Any

from core.build.kustomize.go_scalars import go_json, noun_for
from core.build.kustomize.growth_limit import require_modest
from core.build.kustomize.place import Fault
from core.build.kustomize.resource import MISSING, Resource
from core.build.kustomize.setting import Setting
from core.model.integers import INTEGER
from core.model.keys import FieldPath

_OPERATIONS = ("add", "remove", "replace", "move", "copy", "test")


def apply(resource: Resource, operations: Setting) -> None:
    resource.pass_through_json()
    for operation in operations:
        try:
            _apply(resource, operation)
        except Fault as fault:
            raise operation.fault(f"cannot patch {resource}: {fault.message}") from None
    resource.pass_through_json()


def _apply(resource: Resource, operation: Setting) -> None:
    fields = operation.value
    if not isinstance(fields, dict):
        raise Fault(f"an operation must be a map, not {noun_for(fields)}")
    name, value, place = fields.get("op"), fields.get("value"), operation.place.below("value")
    if name not in _OPERATIONS:
        raise Fault(f'"op" must be one of {", ".join(_OPERATIONS)}')
    pointer = _pointer(fields, "path")
    if name == "test":
        found = resource.get(_locate(resource, pointer)) if pointer else resource.body
        if go_json(found) != go_json(value):
            raise Fault(f"the test of {pointer} failed")
    elif name == "replace" and not pointer:
        if not isinstance(value, dict):
            raise Fault("only a map can replace the whole object")
        resource.set((), value, place, verbatim=True)
    elif name == "replace":
        resource.set(_locate(resource, pointer), value, place, verbatim=True)
    elif name == "remove":
        _remove(resource, pointer)
    else:
        if name != "add":
            source = _pointer(fields, "from")
            value, place = resource.get(_locate(resource, source)), operation.place
            require_modest(value)
            if name == "move":
                _remove(resource, source)
        path = _locate(resource, pointer, adding=True)
        if isinstance(path[-1], int):
            resource.insert(path[:-1], path[-1], value, place, name == "add")
        else:
            resource.set(path, value, place, verbatim=name == "add")


def _pointer(fields: dict[str, Any], key: str) -> str:
    pointer = fields.get(key)
    if not isinstance(pointer, str):
        raise Fault(f'the operation needs "{key}", a string')
    return pointer


def _remove(resource: Resource, pointer: str) -> None:
    path = _locate(resource, pointer)
    if resource.get(path, MISSING) is MISSING:
        raise Fault(f"{pointer} does not exist")
    resource.remove(path)


def _locate(resource: Resource, pointer: str, *, adding: bool = False) -> FieldPath:
    """The last key of a map need not exist; everything else must."""
    parts = pointer.split("/")[1:]
    if not parts:
        raise Fault('a path begins with "/"')
    path: FieldPath = ()
    holder: Any = resource.body
    for depth, part in enumerate(parts):
        last = depth == len(parts) - 1
        segment: Any = part.replace("~1", "/").replace("~0", "~")
        if isinstance(holder, list):
            size = len(holder) + (adding and last)
            if part == "-" and adding and last:
                segment = size - 1
            elif INTEGER.fullmatch(part) and -size <= int(part) < size:
                segment = int(part) % size
            else:
                raise Fault(f"/{'/'.join(parts[:depth])} is a list without an item {part}")
        elif not isinstance(holder, dict):
            why = "does not exist" if holder is None else "is not a map or a list"
            raise Fault(f"/{'/'.join(parts[:depth])} {why}")
        path = (*path, segment)
        if not last:
            holder = holder[segment] if isinstance(holder, list) else holder.get(segment)
    return path
