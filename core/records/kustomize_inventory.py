"""Reads the inventory object that a kustomization's `inventory:` field makes."""

from __future__ import annotations

from collections import defaultdict

from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of

_ANNOTATION = "kustomize.config.k8s.io/Inventory"


def read_referrers(live: Json | None) -> dict[ObjectKey, set[ObjectKey]]:
    """Every listed object, with those that referred to it. Versions are dropped."""
    referrers: dict[ObjectKey, set[ObjectKey]] = defaultdict(set)
    if live is None or not (text := annotations_of(live).get(_ANNOTATION)):
        return {}
    try:
        content = fast_json.loads(text)
        for section in ("previous", "current"):
            for item, users in (content.get(section) or {}).items():
                referrers[_item_key(item)].update(
                    ObjectKey(u.get("group", ""), u["kind"], u.get("namespace", ""), u["name"])
                    for u in users or ()
                )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ClusterError(f"{ObjectKey.of(live)}: {_ANNOTATION} cannot be read") from None
    return dict(referrers)


def _item_key(item: str) -> ObjectKey:
    kind_part, namespace, name = item.split("|", 2)
    group, _, kind = kind_part.split("_")
    return ObjectKey(group.replace("~G", ""), kind, namespace.replace("~X", ""), name)
