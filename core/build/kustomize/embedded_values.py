"""Sets a field inside a string that holds JSON or YAML, such as a config file in a ConfigMap."""

from __future__ import annotations

from typing import Any

from core.build.kustomize import field_paths
from core.build.kustomize.go_scalars import go_json, noun_for, unquoted
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.resource import MISSING, Resource
from core.build.kustomize.schema import Schemas
from core.build.kustomize.yaml_text import rewritten
from core.model.errors import InputError
from core.model.keys import FieldPath
from core.yamlio import load_documents

_NOWHERE = Place("")
_TOP: FieldPath = ("content",)


def replaced(text: str, parts: list[str], data: Any, spelled: str, create: bool) -> str | None:
    """None when the text holds no such field. `spelled` is the text of a scalar `data`."""
    try:
        documents = load_documents(text, "", "kustomize")
        if not documents:
            return None
        content = Resource({"content": documents[0].value}, _NOWHERE, Schemas())
        paths = field_paths.matches(content, parts, _NOWHERE if create else None, _TOP)
    except (InputError, Fault):
        return None
    is_json = text.lstrip()[0] in "{["
    scalars: dict[FieldPath, str] = {}
    for path in filter(None, paths):
        old = content.get(path, MISSING)
        if isinstance(data if old is MISSING else old, dict | list):
            content.store(path, data)
            continue
        new = spelled if isinstance(old, str) else unquoted(spelled)
        if is_json and old is not MISSING and noun_for(new) != noun_for(old):
            raise Fault(f"the field in the JSON is {noun_for(old)}, and the new value is not")
        content.store(path, new)
        scalars[path[1:]] = spelled
    if not paths:
        return None
    if is_json:
        return go_json(content.get(_TOP), indent=2 if "\n" in text and "  " in text else None)
    return rewritten(text, content.get(_TOP), scalars)
