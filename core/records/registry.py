"""The projects that a cluster has records of."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of, labels_of
from core.records.inventory import ID_LABEL, Lineage
from core.records.inventory_ref import InventoryRef
from core.records.recipe import Recipe, read_recipe

OBJECT_COUNT = "gitops-tui/objects"
# On a freeze record: the freeze of the whole cluster.
CLUSTER_FREEZE = "gitops-tui/cluster-freeze"
# Its freeze record holds for projects that are added later too.
WHOLE_CLUSTER = InventoryRef("cluster", "kube-system", "gitops-tui-cluster")


class RecordedProject(Struct, frozen=True, dict=True):
    inventory_ref: InventoryRef
    lineage: Lineage
    is_empty: bool = False

    @classmethod
    def of(cls, head: Json) -> RecordedProject:
        key = ObjectKey.of(head)
        inventory_ref = InventoryRef(labels_of(head)[ID_LABEL], key.namespace, key.name)
        return cls(inventory_ref, Lineage.of(head), annotations_of(head).get(OBJECT_COUNT) == "0")

    @property
    def name(self) -> str:
        return self.lineage.project or self.inventory_ref.id

    @property
    def namespace(self) -> str:
        return self.inventory_ref.namespace

    @property
    def identity(self) -> str:
        """A project that was renamed keeps its inventory's id, and is found by this."""
        return self.lineage.identity or self.inventory_ref.id

    @property
    def folder(self) -> str:
        return (self.lineage.path or "").removesuffix("#files")

    @cached_property
    def recipe(self) -> Recipe | None:
        """None too when it cannot be read: one project's damage must not stop the others."""
        with suppress(ClusterError):
            return read_recipe(self.lineage.recipe)
        return None

    def is_from(self, repository_id: str | None) -> bool:
        """Whether its files or its config are in that repository."""
        own = (self.lineage.repository_id, self.recipe and self.recipe.source_id)
        return bool(repository_id) and repository_id in own

    def __str__(self) -> str:
        return f"{self.name} in {self.namespace}"


class Registry(Struct, frozen=True, eq=False, dict=True):
    records: tuple[Json, ...] = ()  # with their data or without
    is_whole: bool = True  # False: the user may read some namespaces only
    # From a watch, which keeps these, and of `records` only the freeze of the whole cluster.
    watched: tuple[RecordedProject, ...] | None = None

    @cached_property
    def projects(self) -> tuple[RecordedProject, ...]:
        if self.watched is not None:
            return self.watched
        return tuple(RecordedProject.of(r) for r in self.records if ID_LABEL in labels_of(r))

    @cached_property
    def deployed(self) -> tuple[RecordedProject, ...]:
        """Without those that a controller deploys."""
        return tuple(each for each in self.projects if not each.lineage.controller)

    @cached_property
    def by_key(self) -> dict[ObjectKey, Json]:
        return {ObjectKey.of(record): record for record in self.records}

    @cached_property
    def rules_mark(self) -> int:
        """It changes when a project comes or goes, or a rule or a freeze does."""
        freezes = (annotations_of(record).get(CLUSTER_FREEZE) for record in self.records)
        projects = (
            (p.inventory_ref, p.is_empty, p.lineage.rules, p.lineage.rules_from)
            for p in self.projects
        )
        return hash(frozenset((*filter(None, freezes), *projects)))

    def find(self, inventory_ref: InventoryRef) -> RecordedProject | None:
        return next((p for p in self.projects if p.inventory_ref == inventory_ref), None)

    def beside_controller(self, identity: str | None) -> RecordedProject | None:
        """The rules and runs of a project that a controller deploys, in whichever namespace."""
        return next(
            (p for p in self.projects if identity and p.lineage.controller == identity), None
        )

    def cluster_freeze_records(self, namespace: str) -> list[Json]:
        """Whoever cannot see the cluster's own record goes by its copies in their namespace.

        A copy in another namespace never counts, or a tenant could freeze everybody.
        """
        if self.is_whole:
            return list(filter(None, [self.by_key.get(WHOLE_CLUSTER.key("freeze"))]))
        return [record for key, record in self.by_key.items() if key.namespace == namespace]
