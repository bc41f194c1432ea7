"""An object's identity as a key of a cli-utils inventory ConfigMap."""

from __future__ import annotations

import hashlib
import re

from core.model.keys import ObjectKey

_RBAC = "rbac.authorization.k8s.io"
_VALID_KEY = re.compile(r"[-._a-zA-Z0-9]{1,253}")


def encode_key(key: ObjectKey) -> tuple[str, bool]:
    """The text, and whether it is exact. If not, the identity must be stored beside it."""
    name = key.name.replace(":", "__") if key.group == _RBAC else key.name
    text = f"{key.namespace}_{name}_{key.group}_{key.kind}"
    if "_" not in key.name and _VALID_KEY.fullmatch(text) and decode_key(text) == key:
        return text, True
    # Other readers of the inventory see a well-formed key of an object that does not exist.
    stand_in = hashlib.sha256("\0".join(key).encode()).hexdigest()[:32]
    return f"_gitops-tui-{stand_in}_{_RBAC}_ClusterRole", False


def decode_key(text: str) -> ObjectKey | None:
    namespace, _, rest = text.partition("_")
    parts = rest.rsplit("_", 2)
    if len(parts) != 3 or not parts[0] or not parts[2]:
        return None
    return ObjectKey(parts[1], parts[2], namespace, parts[0].replace("__", ":"))
