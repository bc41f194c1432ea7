"""What planning is given from the Git side."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct, field

from core.approval.rules import RuleBook
from core.build.values import Build
from core.config.values import ProjectConfig
from core.records.inventory import Inventory, is_inventory_template
from core.records.inventory_ref import InventoryRef
from core.records.recipe import Recipe
from core.records.values import SyncRecord
from core.source.values import ProjectIdentity, Snapshot


class Inputs(Struct, frozen=True, eq=False):
    config: ProjectConfig
    identity: ProjectIdentity
    namespace: str  # the default namespace, resolved
    snapshot: Snapshot
    build: Build
    # Whether the snapshot descends from a commit; None when that cannot be told. It blocks.
    descends_from: Callable[[str], bool | None]
    rule_book: RuleBook = field(default_factory=RuleBook)
    recipe: Recipe | None = None
    # Whether the folder is the one that was at a path in a commit. It blocks.
    was_moved_from: Callable[[str, str], bool] = lambda commit, path: False
    inventory_ref: InventoryRef | None = None  # set when the project was chosen by its records
    restores: SyncRecord | None = None  # the run that a rollback repeats

    @property
    def position(self) -> str | None:
        """Where Git stands: the commit, and the config's if that is another."""
        commits = (
            self.snapshot.revision.commit,
            self.recipe.source_commit if self.recipe else None,
        )
        return " ".join(dict.fromkeys(filter(None, commits))) or None

    def identity_mark(self, inventory: Inventory) -> str | None:
        """What finds the inventory of a renamed project again."""
        inventory_ref = inventory.inventory_ref
        named_otherwise = self.config.inventory_id or any(
            is_inventory_template(each.body) for each in self.build.manifests
        )
        if named_otherwise or inventory_ref.id in self.identity.own_ids:
            return inventory.lineage.identity
        return self.identity.id
