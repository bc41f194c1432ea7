"""Who owns a live object's fields: we, a person, the previous deployer, or a controller."""

from __future__ import annotations

from fnmatch import fnmatchcase

from msgspec import Struct

from core.build.directives import read_live_directives
from core.model.keys import FieldPath, Json, annotations_of
from core.model.kinds import FIELD_MANAGER, RUN_ANNOTATION, is_terminating, owner_of
from core.plan.compare import field_sets
from core.plan.values import FieldOwner
from core.records.inventory_ref import InventoryRef

# The server's name for whoever wrote an object with no managed fields: one from a backup, say.
_UNTRACKED = "before-first-apply"
_DEPLOYERS = frozenset(
    {
        "kubectl-client-side-apply",
        "kubectl-last-applied",
        _UNTRACKED,
        "agentk",
        "kpt",
        "argocd-controller",
        "argocd-application-controller",
        "kustomize-controller",
        "helm-controller",
        "helm",
        "Helm",
    }
)
# A restart's stamp and a replica count are how people operate a workload, and are no edit of it.
_RESTART_STAMP: Json = {".": {}, "f:kubectl.kubernetes.io/restartedAt": {}}
_OPERATING: Json = {
    "f:spec": {"f:replicas": {}, "f:template": {"f:metadata": {"f:annotations": _RESTART_STAMP}}}
}


def entries_of(live: Json) -> list[Json]:
    return live["metadata"].get("managedFields") or []


def our_entry(live: Json) -> Json | None:
    for entry in entries_of(live):
        if _is_ours(entry):
            return entry
    return None


def our_fields(live: Json) -> Json:
    return _fields(our_entry(live) or {})


def was_written(live: Json | None, inventory_ref: InventoryRef) -> bool:
    """Controllers copy labels and annotations to what they make, but not managed fields."""
    return (
        live is not None
        and owner_of(live) == inventory_ref.id
        and our_entry(live) is not None
        and not is_terminating(live)
    )


def was_applied(live: Json | None, inventory_ref: InventoryRef) -> bool:
    """Written by this project, and not as a hook."""
    return (
        live is not None
        and was_written(live, inventory_ref)
        and RUN_ANNOTATION not in annotations_of(live)
        and not read_live_directives(live).hook_phases
    )


def _is_ours(entry: Json) -> bool:
    return entry.get("manager") == FIELD_MANAGER and entry.get("operation") == "Apply"


def _fields(entry: Json) -> Json:
    return entry.get("fieldsV1") or {}


def edited_fields(entry: Json) -> Json:
    """What an entry of managedFields holds, but for a replica count and a restart's stamp."""
    return {} if entry.get("subresource") else field_sets.subtract(_fields(entry), _OPERATING)


class Handover(Struct, frozen=True):
    """The managedFields to write before an apply, so that what left Git really goes."""

    entries: list[Json]
    ours: Json
    others: Json


class Managers(Struct, frozen=True):
    live: Json
    hand_patterns: tuple[str, ...]

    def by_hand(self, manager: str) -> bool:
        return any(fnmatchcase(manager, pattern) for pattern in self.hand_patterns)

    def is_controller(self, manager: str) -> bool:
        deployers = {entry["manager"] for entry in self.previous_deployers()}
        return not (self.by_hand(manager) or manager in (*deployers, FIELD_MANAGER, _UNTRACKED))

    def others(self) -> list[Json]:
        return [
            entry
            for entry in entries_of(self.live)
            if entry.get("manager") and not _is_ours(entry) and entry.get("subresource") != "status"
        ]

    def previous_deployers(self) -> list[Json]:
        """Only on adoption: one that writes again afterwards is a rival, not a predecessor."""
        if our_entry(self.live):
            return []
        return [
            entry
            for entry in self.others()
            if not entry.get("subresource")
            if entry["manager"] in _DEPLOYERS
            or (entry["manager"], entry["operation"]) == ("kubectl", "Apply")
        ]

    def owner_of(self, path: FieldPath) -> FieldOwner | None:
        owners = [e for e in self.others() if field_sets.touches(_fields(e), self.live, path)]
        if not owners or field_sets.touches(our_fields(self.live), self.live, path):
            return None
        entry = max(owners, key=lambda each: each.get("time", ""))
        return FieldOwner(entry["manager"], entry.get("time"), self.by_hand(entry["manager"]))

    def holders(self) -> list[Json]:
        """The entries that outlast a sync, but for ours."""
        gone = self.previous_deployers()
        return [e for e in entries_of(self.live) if not _is_ours(e) and e not in gone]

    def added_by_hand(self) -> Json:
        """The fields that people alone hold."""
        people = [entry for entry in self.others() if self.by_hand(entry["manager"])]
        rest = (_fields(entry) for entry in entries_of(self.live) if entry not in people)
        added = field_sets.union(map(edited_fields, people))
        added.pop("f:status", None)
        return field_sets.subtract(added, field_sets.union(rest))

    def handover(self, *, absorb_hand_edits: bool, strays: Json) -> Handover | None:
        """Takes strays and the previous deployer's fields, and ends people's shares in ours."""
        by_hand = [entry for entry in self.others() if self.by_hand(entry["manager"])]
        sharing = by_hand + [entry for entry in self.others() if entry["manager"] == _UNTRACKED]
        absorbed = self.previous_deployers()
        if absorb_hand_edits:
            absorbed += [entry for entry in by_hand if not entry.get("subresource")]
        ours = field_sets.union((our_fields(self.live), strays, *map(_fields, absorbed)))
        ours.pop("f:status", None)
        rest, changed = [], bool(absorbed or strays)
        for entry in entries_of(self.live):
            if _is_ours(entry) or entry in absorbed:
                continue
            fields = field_sets.subtract(_fields(entry), ours if entry in sharing else strays)
            changed |= fields != _fields(entry)
            if fields:
                rest.append(entry | {"fieldsV1": fields})
        if not changed:
            return None
        first = {"apiVersion": self.live["apiVersion"], "fieldsType": "FieldsV1"}
        mine = (our_entry(self.live) or next(iter(absorbed), first)) | {
            "manager": FIELD_MANAGER,
            "operation": "Apply",
            "fieldsV1": ours,
        }
        return Handover([mine, *rest], ours, field_sets.union(map(_fields, rest)))
