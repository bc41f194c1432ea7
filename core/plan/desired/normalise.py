"""Turns a manifest into what is sent, and a live object into what is compared."""

from __future__ import annotations

import base64
import binascii

from core.model.keys import FieldPath, Json, annotations_of, labels_of
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL
from core.records.inventory_ref import InventoryRef
from core.secrets.fields import LAST_APPLIED

_SERVER_METADATA = frozenset(
    {
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "managedFields",
        "selfLink",
    }
)
_SERVER_ANNOTATIONS = frozenset(
    {
        LAST_APPLIED,
        "deployment.kubernetes.io/revision",
        "deprecated.daemonset.template.generation",
        # An autoscaler's status, as autoscaling/v1 serves it.
        "autoscaling.alpha.kubernetes.io/conditions",
        "autoscaling.alpha.kubernetes.io/current-metrics",
    }
)


class BadField(ValueError):
    def __init__(self, path: FieldPath, message: str) -> None:
        super().__init__(message)
        self.path = path


def without_bookkeeping(body: Json, *, keep_status: bool = False) -> Json:
    """A shallow copy, without what the server writes for itself."""
    metadata = {k: v for k, v in body["metadata"].items() if k not in _SERVER_METADATA}
    if annotations := metadata.pop("annotations", None):
        if not _SERVER_ANNOTATIONS.isdisjoint(annotations):
            annotations = {k: v for k, v in annotations.items() if k not in _SERVER_ANNOTATIONS}
        if annotations:
            metadata["annotations"] = annotations
    content = {"apiVersion": body["apiVersion"], "kind": body["kind"], **body, "metadata": metadata}
    if not keep_status:
        content.pop("status", None)
    return content


def to_send(
    body: Json, namespace: str, inventory_ref: InventoryRef, *, keep_status: bool, hook: bool
) -> Json:
    sent = without_bookkeeping(body, keep_status=keep_status)
    metadata = sent["metadata"]
    metadata.pop("namespace", None)
    if namespace:
        metadata["namespace"] = namespace
    metadata["annotations"] = annotations_of(sent) | {OWNER_ANNOTATION: inventory_ref.id}
    metadata["labels"] = labels_of(sent) | {PROJECT_LABEL: inventory_ref.slug}
    if not hook:
        metadata.pop("generateName", None)
    if (sent["apiVersion"], sent["kind"]) == ("v1", "Secret"):
        _store_secret_as_data(sent)
    group = sent["apiVersion"].rpartition("/")[0]
    if isinstance(spec := sent.get("spec"), dict) and (
        "." not in group or group.endswith(".k8s.io")
    ):
        # A null would claim the field, and later undo what the server or an autoscaler puts there.
        sent["spec"] = {name: value for name, value in spec.items() if value is not None}
    if sent["kind"] == "ClusterRole" and sent.get("aggregationRule"):
        sent.pop("rules", None)  # Kubernetes overwrites them
    return sent


def _store_secret_as_data(secret: Json) -> None:
    """A key dropped from stringData would otherwise stay in the live data for ever.

    Bad values are caught here, because the server's complaint would quote them.
    """
    data = {}
    for field in ("data", "stringData"):
        values = secret.pop(field, None) or {}
        if not isinstance(values, dict):
            raise BadField((field,), f"{field} must be a map")
        for name, value in values.items():
            if not isinstance(value, str | None):
                raise BadField((field, name), f'{field} key "{name}" must be a string; quote it')
            try:
                text = value or ""
                raw = text.encode() if field == "stringData" else _decode(text)
            except (binascii.Error, ValueError):
                raise BadField((field, name), f'{field} key "{name}" is not base64') from None
            data[name] = base64.b64encode(raw).decode()
    if data:
        secret["data"] = data


def _decode(text: str) -> bytes:
    return base64.b64decode(text.replace("\r", "").replace("\n", ""), validate=True)


def named(body: Json, name: str) -> Json:
    metadata = {
        field: value for field, value in body["metadata"].items() if field != "generateName"
    }
    return body | {"metadata": metadata | {"name": name}}
