"""What a sync would do. Nothing in a plan holds a Secret value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from core.approval.values import Gate
from core.build.values import Origin
from core.model.keys import FieldPath, Json, ObjectKey
from core.model.structs import Hidden, RedactedRepr, hash_without_maps, replace
from core.plan.reasons import Cause, Reason, Switch
from core.records.inventory_ref import InventoryRef
from core.secrets.fields import MASK
from core.source.values import Revision


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    PRUNE = "prune"
    HOOK = "hook"
    UNCHANGED = "unchanged"
    KEEP = "keep"  # left Git, stays in the cluster
    BLOCKED = "blocked"  # cannot be applied
    UNKNOWN = "unknown"  # cannot be read


class Phase(StrEnum):
    """In running order. Plan JSON files prunes under Sync, as Argo CD does."""

    PRE_SYNC = "PreSync"
    SYNC = "Sync"
    PRUNE = "Prune"
    POST_SYNC = "PostSync"
    SYNC_FAIL = "SyncFail"


class Entry(StrEnum):
    """What becomes of the inventory entry of an object that left Git and is not pruned."""

    STAYS = "stays"  # a later sync may prune it
    DROPPED = "dropped"  # it is gone or not ours, and is not touched
    DISOWNED = "released"  # it loses our marks too


class Work(StrEnum):
    """What a run of a plan has to do."""

    OBJECTS = "objects"  # write or delete some
    HOOKS = "hooks"
    CHANGED_HOOKS = "changed_hooks"  # some have never run as they are now
    HELM_RECORDS = "helm_records"  # relabel them
    INVENTORY = "inventory"  # let go of entries, or take lost ones back
    RECORDS = "records"  # give them the project's new name, or delete them
    RULES = "rules"  # record other approvals or freezes
    INTERRUPTED_RUN = "interrupted_run"  # bring it to an end


APPLYING = frozenset({Action.CREATE, Action.UPDATE, Action.REPLACE})
DELETING = frozenset({Action.PRUNE, Action.REPLACE})
DIFFERING = APPLYING | {Action.PRUNE, Action.BLOCKED}
_PHASE_RANKS = {phase: rank for rank, phase in enumerate(Phase)}


class Options(Struct, frozen=True):
    """Every flag that alters a plan's actions."""

    prune: bool = True
    prune_only: bool = False
    hooks: bool = True
    # Patterns of the form KIND/NAME or KIND/NAMESPACE/NAME, or exact keys.
    only: tuple[str | ObjectKey, ...] = ()
    exclude: tuple[str | ObjectKey, ...] = ()
    allow_dangerous: bool = False
    allow_replace: bool = False
    force_conflicts: bool = False
    forget_helm_release: bool = False
    reclaim: bool = False
    remove_surplus: bool = False
    rollback_to: str | None = None  # a revision
    rollback_run: int | None = None  # which run of it, by its number; None: the last good one
    by_controller: bool = False  # the Argo CD or Flux that deploys the project does the writing
    retire: bool = False
    keep_objects: bool = False  # of a project that is retired
    commit: str | None = None  # to read in place of the project's ref or files
    break_glass: str | None = None  # the reason to pass a freeze or missing approvals
    inventory_policy: str | None = None  # for this plan, in place of the config's

    @property
    def partial(self) -> bool:
        return bool(self.only or self.exclude)


class FieldOwner(Struct, frozen=True):
    manager: str
    time: str | None  # RFC 3339
    by_hand: bool  # False: another controller


class Change(Struct, frozen=True):
    path: str  # such as spec.template.spec.containers[web].image
    live: Any  # None: not there
    desired: Any
    origin: Origin | None = None
    owner: FieldOwner | None = None  # who set the live value, when it was not us
    position: FieldPath = ()  # the same field, as keys and list positions in the manifest
    stamped: bool = False  # admission writes a new value each time, so none can be approved
    in_git: bool = True  # False: `position` leads only to the nearest parent that the manifest has

    @property
    def is_masked(self) -> bool:
        return MASK in str(self.live) or MASK in str(self.desired)


class Surplus(Struct, frozen=True):
    """A field in which an object differs from what a first sync would make."""

    path: str
    manager: str | None  # None: the server kept it from an earlier state
    by_hand: bool = False  # a person added it, so `remove_surplus` removes it

    @property
    def differs(self) -> bool:
        """Whether it makes its project out of sync."""
        return self.by_hand and self.path.startswith(("spec.", "spec["))

    def __str__(self) -> str:
        return f"{self.path} ({self.manager or 'kept by the server'})"


class Taken(Struct, frozen=True):
    """An object that goes with a deleted one."""

    key: ObjectKey
    uid: str
    derived: bool  # controllers make and remove such objects all the time: pods, say


class Task(RedactedRepr, Struct, frozen=True):
    """One object and the one thing that will happen to it. A hook has a task for each phase."""

    key: ObjectKey
    action: Action
    phase: Phase = Phase.SYNC
    wave: int = 0
    reason: Reason | None = None
    changes: tuple[Change, ...] = ()
    # Consequences, such as "rolls 3 pods" or "takes 2 Pods with it".
    impact: tuple[str, ...] = ()
    # Worth knowing, but not part of what is approved, such as "not checked by the server".
    notes: tuple[Reason, ...] = ()
    warnings: tuple[str, ...] = ()  # the server's
    surplus: tuple[Surplus, ...] = ()
    takes: tuple[Taken, ...] = ()
    deletes_live: bool = False  # a hook whose live object is deleted, first or once it has run
    orphans: bool = False  # its delete leaves what it owns
    # Deleting it needs `allow_dangerous`; in a dialog, its name typed.
    dangerous: bool = False
    # It counts as a difference: a `keep` that a later sync may prune, or a hook that has changed.
    pending: bool = False
    renamed_from: ObjectKey | None = None  # a generated object whose hash changed
    renamed_to: ObjectKey | None = None
    delete_policies: tuple[str, ...] = ()  # hooks alone
    in_turn: bool = False  # a hook of a chart: it waits for the one before it
    depends_on: tuple[ObjectKey, ...] = ()
    server_checked: bool = False  # a server dry-run accepted this very content
    uid: str | None = None  # of the live object
    origin: Origin | None = None
    # For display: without status and bookkeeping, Secret values masked. None: absent.
    # An unchanged task may have neither; `Project.with_object` gives them.
    before: Hidden[Json | None] = None
    after: Hidden[Json | None] = None

    __hash__ = hash_without_maps

    @property
    def unlocked_by(self) -> Switch | None:
        """What would turn this `keep`, this `blocked` or its surplus into a write."""
        if self.reason and self.reason.unlocked_by:
            return self.reason.unlocked_by
        return Switch.REMOVE_SURPLUS if any(each.by_hand for each in self.surplus) else None

    @property
    def differs(self) -> bool:
        if self.action in DIFFERING or self.pending:
            return True
        return bool(self.surplus) and any(each.differs for each in self.surplus)

    @property
    def replaces(self) -> bool:
        """Whether it deletes the live object of something that is in Git."""
        return self.action is Action.REPLACE or (self.action is Action.HOOK and self.deletes_live)

    def of_a_new_object(self) -> Task:
        """The live one is deleted, so what others have added to it does not stay."""
        notes = (n for n in self.notes if n.cause not in (Cause.SET_BY_HAND, Cause.SURPLUS))
        return replace(self, notes=tuple(notes), surplus=())

    @property
    def step(self) -> Step:
        return Step(self.phase, self.wave)


def renames_in(tasks: Iterable[Task]) -> dict[tuple[str, str], Task]:
    """Generated objects whose content changed, by namespace and new name."""
    return {task.key[2:]: task for task in tasks if task.renamed_from and task.changes}


class Step(Struct, frozen=True):
    """One wave of one phase."""

    phase: Phase
    wave: int

    @property
    def rank(self) -> tuple[int, int]:
        """Its place in a run. Prunes go from the highest wave down."""
        return _PHASE_RANKS[self.phase], -self.wave if self.phase is Phase.PRUNE else self.wave

    def __str__(self) -> str:
        if self.phase is Phase.SYNC:
            return f"Wave {self.wave}"
        return f"{self.phase} wave {self.wave}" if self.wave else str(self.phase)


class Rollback(Struct, frozen=True):
    who: str
    time: float
    to: str | None  # a commit


class Takeover(Struct, frozen=True):
    """An object that leaves another project's inventory for this one's."""

    key: ObjectKey
    owner: InventoryRef


class Topic(StrEnum):
    """The most important first."""

    DELETE = "delete"
    WILL_FAIL = "will_fail"
    RIGHTS = "rights"
    EXPOSURE = "exposure"
    PRIVILEGE = "privilege"
    IMAGE = "image"
    CAPACITY = "capacity"


class Highlight(Struct, frozen=True):
    """What a reviewer must not miss, in words. It is no part of the digest."""

    topic: Topic
    text: str
    objects: tuple[ObjectKey, ...]


class Plan(Struct, frozen=True, eq=False, dict=True):
    project: str
    context: str
    revision: Revision
    options: Options
    tasks: tuple[Task, ...]  # in running order
    digest: str
    # Why this plan smells of an accident. It runs only with `allow_dangerous`.
    dangers: tuple[Reason, ...] = ()
    # Why it cannot run at all, beyond its blocked and unknown objects.
    obstacles: tuple[Reason, ...] = ()
    notices: tuple[str | Reason, ...] = ()
    last_synced: str | None = None  # the commit of the last sync that succeeded
    # Inventory entries that a run drops without deleting anything.
    let_go: tuple[tuple[ObjectKey, Entry], ...] = ()
    reclaims: tuple[ObjectKey, ...] = ()  # live objects that it enters in the inventory again
    ends_interrupted_run: bool = False
    gate: Gate = field(default_factory=Gate)
    forgotten_helm_records: tuple[ObjectKey, ...] = ()
    rolled_back: Rollback | None = None  # it undid what this plan would bring back
    takeovers: tuple[Takeover, ...] = ()
    renames_project: bool = False
    highlights: tuple[Highlight, ...] = ()  # added only when a person is to read it
    controller: str | None = None  # the plan is what this one would do, such as "Argo CD"

    @property
    def what(self) -> str:
        """The name of the command that runs it."""
        if self.options.rollback_to:
            return "rollback"
        if self.options.retire:
            return "retire"
        return "prune" if self.options.prune_only else "sync"

    @cached_property
    def counts(self) -> Counter[Action]:
        return Counter(task.action for task in self.tasks)

    @cached_property
    def renames(self) -> dict[tuple[str, str], Task]:
        return renames_in(self.tasks)

    @cached_property
    def differs(self) -> bool:
        # The wrong folder builds nothing, and that must not pass for "in sync".
        is_empty = bool(self.dangers and not self.tasks)
        return any(task.differs for task in self.tasks) or is_empty or bool(self.takeovers)

    @property
    def in_sync(self) -> bool:
        return not self.differs and not self.counts[Action.UNKNOWN]

    @cached_property
    def work(self) -> frozenset[Work]:
        """Empty when there is nothing to approve."""
        due = {
            Work.OBJECTS: any(self.counts[action] for action in (*APPLYING, Action.PRUNE)),
            Work.HOOKS: self.counts[Action.HOOK],
            Work.CHANGED_HOOKS: self.counts[Action.HOOK]
            and any(t.reason and t.reason.cause is Cause.HOOK_CHANGED for t in self.tasks),
            Work.HELM_RECORDS: self.forgotten_helm_records,
            Work.INVENTORY: self.let_go or self.reclaims or self.takeovers,
            Work.RECORDS: self.renames_project or self.options.retire,
            Work.RULES: self.gate.changes_rules,
            Work.INTERRUPTED_RUN: self.ends_interrupted_run,
        }
        return frozenset(work for work, is_due in due.items() if is_due)

    @property
    def has_work(self) -> bool:
        return bool(self.work)


class RestartPlan(Struct, frozen=True):
    key: ObjectKey
    context: str
    uid: str
    impact: tuple[str, ...]
    owner: str | None = None  # the id of its inventory


class RecordChange(Struct, frozen=True):
    """A write to a project's records alone, such as a freeze, described for approval."""

    context: str
    title: str
    impact: tuple[str, ...] = ()
