"""All that was learned from the cluster for one plan. It holds Secret values: never show it."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct, field

from core.approval.requests import ApprovalState
from core.build.helm_release import HelmRecords, ReleaseName
from core.cluster.values import Discovery, Live, LiveObjects, Unreadable
from core.controllers.values import Control
from core.model.keys import FieldPath, Json, ObjectKey
from core.model.resources import Resource
from core.model.structs import Hidden, RedactedRepr
from core.plan.neighbours import Listed, Listing
from core.plan.values import Change, Surplus
from core.records.inventory import Inventory, Lineage
from core.records.registry import RecordedProject
from core.records.values import SharedRun


class Admission(Struct, frozen=True):
    matched: frozenset[tuple[str, str]] = frozenset({("*", "*")})  # groups and plurals
    versions: frozenset[str] = frozenset()  # so that any change to a mutator shows

    def may_rewrite(self, resource: Resource) -> bool:
        if not self.matched:
            return False
        groups, plurals = ("*", resource.group), ("*", "*/*", resource.plural)
        return any((group, plural) in self.matched for group in groups for plural in plurals)


class Comparison(RedactedRepr, Struct, frozen=True, eq=False):
    """What applying one object would do, whatever the flags."""

    live: Hidden[Json | None]
    body: Hidden[Json]  # what to send
    after: Hidden[Json]  # the object once applied, without bookkeeping
    changes: tuple[Change, ...] = ()
    checked: bool = False
    unchecked_because: str | None = None
    refusal: str | None = None  # the server will not take it
    complaint: Hidden[str] = ""  # the refusal unmasked, for deciding alone
    unanswered: str | None = None  # a read failed, so nothing is known
    immutable: str | None = None
    conflicts: tuple[str, ...] = ()  # fields that controllers hold
    strays: Json | None = None  # the set of fields that must go for the object to be valid
    emptied: tuple[FieldPath, ...] = ()  # maps to empty first, which an apply would turn to null
    surplus: tuple[Surplus, ...] = ()
    accounted_for: bool = False  # the managed fields alone name all of the surplus
    rewritten: tuple[str, ...] = ()  # the fields of a new object that admission changes
    warnings: tuple[str, ...] = ()
    # Equal, but our field set is out of date, so later removals from Git would not take effect.
    stale_fields: bool = False
    fingerprint: str = ""  # set when it is proven equal


class Right(NamedTuple):
    verb: str
    resource: Resource
    namespace: str
    name: str = ""


class Questions(Struct, frozen=True):
    """What must be read before a plan can be made."""

    listings: frozenset[Listing] = frozenset()
    rights: frozenset[Right] = frozenset()


class Node(Struct, frozen=True):
    """What decides whether a pod could ever run on it."""

    name: str
    labels: Mapping[str, str]
    taints: tuple[Json, ...]
    allocatable: Mapping[str, Decimal]


class PodQuery(NamedTuple):
    namespace: str
    selector: str


class Lookups(Struct, frozen=True):
    """What must be read to tell what will fail."""

    objects: frozenset[ObjectKey] = frozenset()
    pods: frozenset[PodQuery] = frozenset()
    nodes: bool = False
    storage: bool = False


class Storage(Struct, frozen=True):
    """The classes that a claim can be served by: their provisioner, or a volume that is free."""

    classes: frozenset[str]
    has_default: bool


class Surroundings(Struct, frozen=True):
    """The answers to Lookups. What could not be read is left out, and nothing is said of it."""

    # The names of each object's data keys. None: it does not exist.
    objects: Mapping[ObjectKey, frozenset[str] | None] = field(default_factory=dict)
    pods: Mapping[PodQuery, tuple[Mapping[str, str], ...]] = field(default_factory=dict)  # labels
    nodes: tuple[Node, ...] = ()
    storage: Storage | None = None


class Ownership(Struct, frozen=True):
    """How a project stands to the others, in the cluster and in Git."""

    # Of the objects in Git.
    owners: Mapping[ObjectKey, RecordedProject] = field(default_factory=dict)
    free: frozenset[ObjectKey] = frozenset()  # their owner has given them up; or we let them go
    unseen: frozenset[ObjectKey] = frozenset()  # an inventory that cannot be read may list them
    # Of those that left Git.
    wanted_by: Mapping[ObjectKey, str] = field(default_factory=dict)
    also_listed_by: Mapping[ObjectKey, str] = field(default_factory=dict)
    unbuilt: tuple[str, ...] = ()  # projects that may want any of them
    in_last_recipe: frozenset[ObjectKey] = frozenset()  # it still builds them, from these files
    # Of whole projects.
    departed: tuple[RecordedProject, ...] = ()
    is_moved: bool = False  # Git or the config says that the recorded path is now this one
    # What its owner's inventory says of each object in `owners`: which of its fields are secret.
    entries: Mapping[ObjectKey, str] = field(default_factory=dict)


class Observed(RedactedRepr, Struct, frozen=True, eq=False):
    cluster: str  # its identity
    context: str
    discovery: Discovery
    inventory: Hidden[Inventory]
    live: LiveObjects
    comparisons: Hidden[Mapping[ObjectKey, Comparison]]  # of the selected objects
    leaving: frozenset[ObjectKey] = frozenset()  # in the inventory, and no longer in Git
    lost: frozenset[ObjectKey] = frozenset()  # they name the inventory, and are in neither
    # Kinds of leaving objects that are not served. None: the kind is really gone.
    unserved: Mapping[tuple[str, str], Unreadable | None] = field(default_factory=dict)
    # From a kustomize inventory: the live objects that were recorded as referring to each key.
    referrers: Hidden[Mapping[ObjectKey, list[Json]]] = field(default_factory=dict)
    other_projects: Mapping[str, Lineage] = field(default_factory=dict)  # by inventory id
    helm_records: Mapping[ReleaseName, HelmRecords] = field(default_factory=dict)
    ownership: Ownership = field(default_factory=Ownership)
    inventory_namespace_exists: bool = True  # the namespace of the project's records
    descends: bool | None = True  # from the last commit synced; None: that cannot be told
    history_record: Hidden[Json | None] = None
    run_record: Hidden[Json | None] = None
    unfinished_run: SharedRun | None = None
    admission: Admission = field(default_factory=Admission)
    approval_state: ApprovalState = field(default_factory=ApprovalState)
    may_do_anything: bool = True
    control: Control = field(default_factory=Control)
    # The answers to earlier Questions.
    denied: Mapping[Right, bool] = field(default_factory=dict)
    listed: Hidden[Listed] = field(default_factory=dict)

    def state_of(self, key: ObjectKey) -> Live:
        objects = self.live.objects
        return objects[key] if key in objects else self.unserved[key.group_kind]
