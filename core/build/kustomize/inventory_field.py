"""The ConfigMap that the `inventory:` field asks for. kustomize itself dropped the field."""

from __future__ import annotations

from core.build.kustomize.folder import Context
from core.build.kustomize.go_scalars import go_json, short_hash
from core.build.kustomize.resource import Resource
from core.build.kustomize.setting import Setting

INVENTORY = "kustomize.config.k8s.io/Inventory"
INVENTORY_HASH = "kustomize.config.k8s.io/InventoryHash"


def inventory_of(
    resources: list[Resource], kustomization: Setting, context: Context
) -> Resource | None:
    setting = kustomization["inventory"]
    if not setting.given:
        return None
    name, namespace = setting["configMap"]["name"], setting["configMap"]["namespace"]
    if setting["type"].text != "ConfigMap":
        context.report.notice("no inventory is made: its type is not ConfigMap", setting.place)
        return None
    if namespace.text != kustomization["namespace"].text:
        message = "no inventory is made: its namespace is not the kustomization's namespace"
        context.report.notice(message, namespace.place)
        return None
    if not name:
        raise setting.fault("the inventory needs configMap.name")

    listed = set(resources)
    current = {
        _item_id(resource): [_referrer(r) for r in resource.referrers if r in listed] or None
        for resource in sorted(resources, key=_item_id)
    }
    metadata = {"name": name.text} | ({"namespace": namespace.text} if namespace else {})
    annotations = {
        INVENTORY: go_json({"current": current} if current else {}, sort_keys=False),
        INVENTORY_HASH: short_hash(list(current) or None),
    }
    body = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {**metadata, "annotations": annotations},
    }
    inventory = Resource(body, setting.place, context.schemas, verbatim=False)
    for resource in resources:
        if resource.id == inventory.id:
            raise name.fault(
                f"{resource} is already defined at {resource.place.origin()}; "
                "give the inventory another name"
            )
    return inventory


def _item_id(resource: Resource) -> str:
    return f"{resource.id.gvk.sort_text}|{resource.namespace or '~X'}|{resource.id.name}"


def _referrer(resource: Resource) -> dict[str, str]:
    parts = resource.id.gvk._asdict() | {"name": resource.id.name, "namespace": resource.namespace}
    return {key: value for key, value in parts.items() if value}
