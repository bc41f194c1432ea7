"""Which ConfigMaps, Secrets and claims an object needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import CLAIM, CONFIG_MAP, SECRET, is_custom, is_terminating

USED_KINDS = frozenset({CONFIG_MAP, SECRET, CLAIM})

# These field names mean the same wherever they stand, in custom resources too.
_HOLDERS = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), "ConfigMap"),
    **dict.fromkeys(("secret", "secrets", "secretRef", "secretKeyRef"), "Secret"),
    **dict.fromkeys(("imagePullSecrets", "nodePublishSecretRef", "certificateRefs"), "Secret"),
}
_NAMES = {"secretName": "Secret", "claimName": "PersistentVolumeClaim"}


def needs(body: Json) -> set[ObjectKey]:
    key = ObjectKey.of(body)
    if key.kind in ("ConfigMap", "Secret", "CustomResourceDefinition"):
        return set()
    content = {field: value for field, value in body.items() if field not in ("metadata", "status")}
    return {ObjectKey("", kind, key.namespace, name) for kind, name in _named(content, "")}


def _named(value: Any, field: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        if field in _HOLDERS and isinstance(value.get("name"), str):
            yield _HOLDERS[field], value["name"]
        for name, inner in value.items():
            yield from _named(inner, name)
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, field)
    elif field in _NAMES and isinstance(value, str):
        yield _NAMES[field], value


def has_finished(live: Json) -> bool:
    if live["kind"] == "Pod":
        return dig(live, "status", "phase") in ("Succeeded", "Failed")
    conditions = dig(live, "status", "conditions") if live["kind"] == "Job" else None
    return any(
        each["type"] in ("Complete", "Failed") and each["status"] == "True"
        for each in conditions or ()
    )


def is_active(live: Json) -> bool:
    """False for what will start no container again: finished, going, or scaled out of a rollout."""
    if is_terminating(live) or has_finished(live):
        return False
    if is_custom(ObjectKey.of(live)):  # as Tekton and Argo Workflows say that a run has ended
        return not (dig(live, "status", "completionTime") or dig(live, "status", "finishedAt"))
    if live["kind"] == "ReplicaSet" and live["metadata"].get("ownerReferences"):
        return bool(dig(live, "spec", "replicas"))
    return True


def mentions(value: Any, name: str) -> bool:
    if isinstance(value, dict):
        return any(mentions(inner, name) for field, inner in value.items() if field != "metadata")
    if isinstance(value, list):
        return any(mentions(item, name) for item in value)
    return bool(value == name)
