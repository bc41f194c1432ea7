"""One of Argo CD's or Flux's objects, on its way to become a project."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

from core.build.declared.fields import Unusable
from core.build.values import Manifest
from core.config import fields, value_types
from core.model.keys import Json, ObjectKey
from core.model.structs import Hidden, RedactedRepr
from core.projects.argo.destinations import Destination
from core.projects.values import DeclaredSource, FoundAs


class Declaration(RedactedRepr, Struct, eq=False):
    kind: FoundAs
    key: ObjectKey
    body: Hidden[Json]
    manifest: Manifest  # for a generated Application, its ApplicationSet
    destination: Destination  # at first, where the object itself would be applied
    # What reading it yields.
    declared_source: DeclaredSource = field(default_factory=DeclaredSource)
    settings: Hidden[dict[str, Any]] = field(default_factory=dict)  # fields of ProjectConfig
    sync_options: tuple[str, ...] = ()
    obstacles: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    other_branches: list[str] = field(default_factory=list)
    needs: list[ObjectKey] = field(default_factory=list)
    is_manual: bool = False
    awaits_all: bool = False  # it is ready only when all that it declares is
    awaits: list[ObjectKey] = field(default_factory=list)

    @property
    def identity(self) -> str:
        return identity_text(self.key)

    def use_namespace(self, name: str) -> None:
        faults: value_types.Faults = []
        value_types.read(name, fields.NAMESPACE, ("namespace",), faults)
        if faults:
            raise Unusable(faults[0][0])
        self.settings["default_namespace"] = name

    def suspend(self, why: str) -> None:
        self.settings["dry_run_strategy"] = "server"
        self.notices.append(f"{why}, so a sync changes nothing")


def identity_text(key: ObjectKey) -> str:
    """Clusters store what is derived from it, so its form can never change."""
    return f"{key.kind.lower()}/{key.namespace}/{key.name}"
