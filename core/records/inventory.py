"""The list of what a project owns, as it was read."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import asdict

from core.model.keys import Json, ObjectKey, annotations_of, labels_of
from core.model.kinds import owner_of
from core.records.inventory_ref import InventoryRef

ID_LABEL = "cli-utils.sigs.k8s.io/inventory-id"

# Each object's fingerprint when it was last found equal to Git, or "". For an object that holds
# secret values, a mark that says in which fields.
Entries = Mapping[ObjectKey, str]


class Lineage(Struct, frozen=True):
    """Where the project's objects came from."""

    project: str | None = None
    continue_as: str | None = None
    repository_id: str | None = None
    path: str | None = None
    commit: str | None = None  # of the last sync that succeeded
    # The last commit before some of the objects that it still lists left Git.
    left_after: str | None = None
    content: str | None = None  # the content hash of the last one that covered every object
    hooks: str | None = None  # hashes of the hooks that have run; see changed_hooks
    selection: str | None = None  # a hash of the last partial one's content and patterns
    lost: str | None = None  # how many live objects name the inventory, and are not in it
    rules: str | None = None  # the approvals and freezes that the last sync left in force
    held_at: str | None = None  # after a rollback: the commit that --watch must not sync again
    releases: str | None = None  # of its charts; see records/releases.py
    declared_in: str | None = None  # as in Found
    identity: str | None = None  # the project's, where a rename has made it differ from the id
    recipe: str | None = None
    rules_from: str | None = None  # the files that set `rules`, and their names for the cluster
    controller: str | None = None  # the identity of the one that deploys it, and owns its objects
    disowned: str | None = None  # the UIDs of the objects that it let go, the latest first

    @classmethod
    def of(cls, head: Json | None) -> Lineage:
        annotations = annotations_of(head)
        return cls(**{name: annotations.get(_annotation(name)) for name in cls.__struct_fields__})

    def annotations(self) -> dict[str, str | None]:
        return {_annotation(name): value for name, value in asdict(self).items()}


def _annotation(field: str) -> str:
    name = "origin" if field == "repository_id" else field.replace("_", "-")
    return f"gitops-tui/{name}"


class Part(Struct, frozen=True, eq=False):
    live: Json | None
    entries: Entries


class Inventory(Struct, frozen=True, eq=False, dict=True):
    inventory_ref: InventoryRef
    parts: tuple[Part, ...]

    @property
    def head(self) -> Json | None:
        return self.parts[0].live

    @cached_property
    def entries(self) -> Entries:
        return {key: seen for part in self.parts for key, seen in part.entries.items()}

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage.of(self.head)


def is_inventory_template(body: Json) -> bool:
    return bool(labels_of(body).get(ID_LABEL))


def may_take(live: Json, inventory_id: str, policy: str) -> bool:
    owner = owner_of(live)
    if owner is None:
        return policy != "must_match"
    return owner == inventory_id or policy == "adopt_all"
