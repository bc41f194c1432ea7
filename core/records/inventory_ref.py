"""Where a project's records live in the cluster, and their format version."""

from __future__ import annotations

import hashlib
import re

from msgspec import Struct

from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of, labels_of
from core.model.kinds import PROJECT_LABEL
from core.model.resources import CONFIG_MAPS, Resource

FORMAT = "gitops-tui/format"
FORMAT_VERSION = 1
STATE_LABEL = "gitops-tui/state"


class InventoryRef(Struct, frozen=True):
    """Where one project's records live."""

    id: str  # the inventory's id, which owned objects carry
    namespace: str
    inventory_name: str

    @property
    def slug(self) -> str:
        return slug_of(self.id)

    @property
    def object_label(self) -> tuple[str, str]:
        return PROJECT_LABEL, self.slug

    @property
    def state_label(self) -> tuple[str, str]:
        return STATE_LABEL, self.slug

    @property
    def inventory_key(self) -> ObjectKey:
        return CONFIG_MAPS.key(self.namespace, self.inventory_name)

    def key(self, part: str, resource: Resource = CONFIG_MAPS) -> ObjectKey:
        # The dot keeps project "a"'s history apart from project "a-history"'s inventory.
        return resource.key(self.namespace, f"gitops-tui-{self.slug}.{part}")

    def record(
        self, key: ObjectKey, resource: Resource, live: Json | None, **fields: object
    ) -> Json:
        """A record's next content, which keeps what others put in its metadata."""
        kept = {k: v for k, v in (live or {}).get("metadata", {}).items() if k != "managedFields"}
        metadata = kept | {
            "name": key.name,
            "namespace": key.namespace,
            "labels": labels_of(live) | {STATE_LABEL: self.slug},
            "annotations": annotations_of(live) | {FORMAT: str(FORMAT_VERSION)},
        }
        head = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}
        return head | fields


def slug_of(inventory_id: str) -> str:
    if re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?", inventory_id):
        return inventory_id
    return hashlib.sha256(inventory_id.encode()).hexdigest()[:20]


def require_readable_format(live: Json) -> None:
    version = annotations_of(live).get(FORMAT, "1")
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise ClusterError(
            f"{ObjectKey.of(live)} has format {version}, from a newer gitops-tui; upgrade this one"
        )
