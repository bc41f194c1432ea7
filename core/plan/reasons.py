"""Why a plan does what it does. Logic reads the cause; the words are here, and for people."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct


class Switch(StrEnum):
    """A field of `Options` that lets a plan do more: a flag, or a box in a dialog."""

    ALLOW_DANGEROUS = "allow_dangerous"
    ALLOW_REPLACE = "allow_replace"
    FORCE_CONFLICTS = "force_conflicts"
    RECLAIM = "reclaim"
    REMOVE_SURPLUS = "remove_surplus"
    FORGET_HELM_RELEASE = "forget_helm_release"

    @property
    def flag(self) -> str:
        return f"--{self.replace('_', '-')}"


class Cause(StrEnum):
    """A stable name, and its words, and the switch that lifts it, if one does.

    In the words, `{0}` is a detail, and `{use} {switch}` is the remedy.
    """

    words: str
    switch: Switch | None

    def __new__(cls, name: str, words: str = "", switch: Switch | None = None) -> Cause:
        member = str.__new__(cls, name)
        member._value_, member.words, member.switch = name, words, switch
        return member

    def of(self, *details: object) -> Reason:
        return Reason(self, tuple(map(str, details)))

    # An object is unknown or blocked.
    UNREADABLE = "unreadable", "{0}"
    REFUSED = "refused", "{0}"
    SUCCESSOR_REFUSED = "successor_refused", "its replacement would be refused: {0}"
    PRUNE_FIRST = "prune_first", "{0}; {1} is in the way and has left Git, so prune first"
    UNOWNED = "unowned", "{0}; --inventory-policy adopt_if_no_inventory adopts it"
    OTHER_PROJECT = (
        "other_project",
        "it belongs to {0}; if this is that project, moved or renamed, --name {1} continues it; "
        "--inventory-policy adopt_all adopts this object",
    )
    OTHER_INVENTORY = (
        "other_inventory",
        'it belongs to {0}; inventory_id: "{1}" in the config takes that inventory over; '
        "--inventory-policy adopt_all adopts this object",
    )
    NAMESAKE = (
        "namesake",
        "it belongs to another project of the same name, {0}; "
        "--inventory-policy adopt_all adopts this object",
    )
    OWNER_UNSEEN = (
        "owner_unseen",
        "it belongs to a project whose records you cannot read, so its rules cannot be told; "
        "{use} {switch} to take it",
        Switch.ALLOW_DANGEROUS,
    )
    BEING_DELETED = "being_deleted", "it is being deleted{0}; sync once it is gone"
    CONFLICT = (
        "conflict",
        "{0}; {switch} takes it; ignore_differences in the config leaves it",
        Switch.FORCE_CONFLICTS,
    )
    NEEDS_UNSELECTED = "needs_unselected", "it needs {0}, which does not exist and is not selected"
    NEVER_REPLACED = "never_replaced", "{0}, and a {1} is never replaced"
    NEEDS_REPLACE = (
        "needs_replace",
        "{0}; {switch} deletes the object and creates it again",
        Switch.ALLOW_REPLACE,
    )
    REPLACE_LOSES_DATA = (
        "replace_loses_data",
        "{0}; replacing a {1} can lose data, and needs {switch}",
        Switch.ALLOW_DANGEROUS,
    )

    # A hook is a difference, or is blocked.
    HOOK_CHANGED = "hook_changed", "it is new, or has changed since the last sync"
    HOOK_EDITED = "hook_edited", "it was edited by hand after it last ran"
    HOOK_KEPT = "hook_kept", "as a hook it would be deleted first, and it is marked to be kept"

    # An object is updated or replaced.
    IMMUTABLE = "immutable", "{0} is immutable"
    ALWAYS_REPLACED = "always_replaced", "it has the sync options Force=true and Replace=true"
    TAKEN_OVER = "taken_over", "takes over from {0}"
    ADOPTED_FROM = "adopted_from", "adopted from {0}"
    ADOPTED = "adopted", "adopted"
    HANDED_FROM = "handed_from", "handed over from {0}"
    TAKEN_BACK = "taken_back", "this project let it go, and takes it back"

    # An object that left Git is kept.
    PRUNING_OFF = "pruning_off", "pruning is off ({0})"
    BUILD_INCOMPLETE = "build_incomplete", "nothing is pruned while {0} cannot be read from Git"
    NOT_MARKED = "not_marked", "it does not carry this project's ownership mark"
    MOVED = "moved", 'it moved to another project (inventory "{0}")'
    HANDED_OVER = "handed_over", "it is still in Git, and is handed over to {0}"
    ALSO_LISTED = "also_listed", "another project of the same name, {0}, lists it too"
    OTHERS_UNBUILT = (
        "others_unbuilt",
        "it may have moved to {0}, which cannot be built; {use} {switch} to prune it",
        Switch.ALLOW_DANGEROUS,
    )
    ANCESTRY_UNKNOWN = (
        "ancestry_unknown",
        "this may be an older commit than the last one synced; {use} {switch} to prune it",
        Switch.ALLOW_DANGEROUS,
    )
    LET_GO = "let_go", "the project is retired, and lets it go"
    STILL_DESIRED = "still_desired", "it is still in Git, under another API group"
    KEEP_ANNOTATION = "keep_annotation", "it is annotated {0}: {1}, so the project lets go"
    IS_HOOK = "is_hook", "it is a hook, and hooks are never pruned"
    HOLDS_INVENTORY = "holds_inventory", "it holds this project's inventory"
    PRUNE_FALSE = "prune_false", "it has the sync option Prune=false"
    DELETE_FALSE = (
        "delete_false",
        "it has the sync option Delete=false, and the whole project is being removed",
    )
    USED_IN_GIT = "used_in_git", "{0} in Git still uses it"
    IN_USE = "in_use", "{0} still uses it; a later sync prunes it"
    USE_UNKNOWN = (
        "use_unknown",
        "cannot tell whether it is in use ({0}); {use} {switch} to prune it",
        Switch.ALLOW_DANGEROUS,
    )
    HOLDS_DESIRED = "holds_desired", "it holds objects that are still in Git: {0}"
    HOLDS_OTHERS = "holds_others", "it holds objects that are not being pruned: {0}"
    CONTENTS_UNKNOWN = "contents_unknown", "cannot tell what it holds ({0})"
    LOSES_DATA = (
        "loses_data",
        "deleting a {0} can lose data; {use} {switch} to prune it",
        Switch.ALLOW_DANGEROUS,
    )
    PRUNE_CONFIRM = (
        "prune_confirm",
        "it has the sync option Prune=confirm; {use} {switch} to prune it",
        Switch.ALLOW_DANGEROUS,
    )

    LOST = (
        "lost",
        "it names this project, whose inventory lost it; {use} {switch} to take it back",
        Switch.RECLAIM,
    )

    # What would go with a delete must stay.
    IN_GIT = "in_git", "it is in Git"
    ANOTHERS = "anothers", 'it belongs to another project (inventory "{0}")'
    MARKED_TO_STAY = "marked_to_stay", "it is marked to be kept"
    UNAPPROVED = "unapproved", "it was not in the plan"
    TAKES_UNKNOWN = (
        "takes_unknown",
        "cannot tell what goes with it ({0}); {use} {switch} to delete it",
        Switch.ALLOW_DANGEROUS,
    )

    # Notes on a task.
    SURPLUS = "surplus", "not in Git, and left as it is: {0}"
    TAKES_UNSEEN = "takes_unseen", "more may go with it than is listed: {0}"
    NOT_CHECKED = "not_checked", "not checked by the server: {0}"
    LOCAL_DIFF = "local_diff", "a local diff: {0}"
    SET_BY_HAND = (
        "set_by_hand",
        "set by hand, not in Git, and left as it is: {0}; {switch} removes it",
        Switch.REMOVE_SURPLUS,
    )
    EARLIER_HOOK = "earlier_hook", "the one from an earlier run is deleted first"
    TERMINATING = "terminating", "already terminating{0}"

    # A plan smells of an accident.
    EMPTY_BUILD = "empty_build", "the build is empty"
    EMPTIED_BUILD = "emptied_build", "the build is empty: everything would be deleted ({0})"
    MASS_PRUNE = "mass_prune", "it prunes {0} of the project's {1} objects"
    OTHER_ORIGIN = "other_origin", "the project was last synced from {0}, not from {1}"
    OTHER_PATH = "other_path", 'the project was last synced from the path "{0}", not from "{1}"'
    OTHER_RECIPE = (
        "other_recipe",
        "it prunes {0}, which the settings and flags of the last sync would keep",
    )
    OTHER_RELEASE = "other_release", "the project holds the release {0}, and this is another"
    NOT_AS_SYNCED = (
        "not_as_synced",
        "{0} no longer builds what it built then: something outside Git has changed, such as "
        "values in the cluster or a remote base",
    )
    OTHER_BRANCH = "other_branch", "it is declared at the branch {0}, and these are other files"
    STALE_CLONE = (
        "stale_clone",
        "{0} does not descend from {1}, the last one synced: is this clone stale?",
    )

    # A chart, or a release of Helm's.
    TEMPLATE = "template", "rendered by {0}"
    GENERATED = "generated", "generated anew by each render of the chart: {0}"
    RENDERS_DIFFERENTLY = (
        "renders_differently",
        "the chart renders differently each time ({0}), so it is never in sync; set the random "
        "or time-dependent values in a values file, or list the fields in ignore_differences",
    )
    SECRET_REGENERATED = (
        "secret_regenerated",
        "every sync would overwrite {1} of {0} with a new random value. To pin it, give the chart "
        "the live value (values_from, or a SOPS values file), let {2} keep it with `lookup`, or "
        "list the key in ignore_differences",
    )
    UNLISTED = (
        "unlisted",
        "the inventory has lost {0}; a sync with {switch} rebuilds it",
        Switch.RECLAIM,
    )
    HELM_RELEASE_REMAINS = (
        "helm_release_remains",
        "Helm still holds the release {0}, so `helm uninstall` would delete objects of this "
        "project; a sync with {switch} ends that",
        Switch.FORGET_HELM_RELEASE,
    )
    HELM_RELEASE_FORGOTTEN = (
        "helm_release_forgotten",
        "Helm forgets the release {0}: its records ({1}) are relabelled, and nothing is deleted",
    )
    HELM_RECORDS_UNREADABLE = "helm_records_unreadable", "Helm cannot be made to forget {0}: {1}"

    # Two builds are compared.
    PAIRED = "paired", "compared with {0}"
    MOVES_FROM = "moves_from", "handed over by the project {0}"

    # Beside Argo CD or Flux.
    HELD_BACK = "held_back", "it is marked reconcile: disabled or ssa: Ignore, so it is left alone"
    NOT_PERMITTED = "not_permitted", "its AppProject does not permit {0}"
    DEPLOYED_BY = "deployed_by", "deployed by {0}"
    WOULD_UNDO = "would_undo", "{0} would undo this at its next sync; suspend or remove it first"
    CONTROLLED = (
        "controlled",
        "{0} deploys objects of this project; --by-controller asks it to sync, and "
        "--inventory-policy adopt_if_no_inventory adopts them",
    )
    STILL_CONTROLLED = "still_controlled", "it cannot be adopted yet: {0}"
    PRUNED_BY = "pruned_by", "pruned by {0}"
    SPARED_BY = "spared_by", "it is marked so that {0} does not prune it"
    NOT_HELD = "not_held", "{0} deletes {1}, which our own sync would keep: {2}"
    DEPLOYS_MORE = "deploys_more", "all that it deploys is deleted with it"
    TAKES_ANOTHERS = "takes_anothers", "{0} overwrites {1}, which belongs to {2}"
    CONTROLLER_REPORTS = "controller_reports", "{0} reports {1}"
    SUSPENDS = (
        "suspends",
        "automatic sync would undo this, so it also suspends {0} until it is resumed",
    )
    NO_CONTROLLER = "no_controller", "no Argo CD or Flux that you may read deploys this project"
    CONTROLLER_CANNOT = "controller_cannot", "{0} cannot {1}"
    CONTROLLER_BUSY = (
        "controller_busy",
        "{0} has an operation under way; `gitops-tui abort` ends it",
    )
    UNCOMMITTED = "uncommitted", "{0} syncs commits, and these files have uncommitted changes"
    UNFETCHABLE = "unfetchable", "{0} cannot fetch {1} from {2}; push it first ({3})"
    NOT_AT_HEAD = (
        "not_at_head",
        "automatic sync would undo this, since {0} is at {1}; `gitops-tui suspend` stops that",
    )
    SOURCE_ELSEWHERE = (
        "source_elsewhere",
        "Flux deploys what {0} has, which is {1} and not {2}; push it, or wait until Flux has it",
    )
    NOT_AS_CONTROLLER = (
        "not_as_controller",
        "this is not built as {0} declares it; choose that with --from-cluster --project {1}",
    )
    DECLARED_OTHERWISE = (
        "declared_otherwise",
        "{0} in the cluster differs from the one in Git, in {1}; sync what declares it first, "
        "or plan the cluster's with --from-cluster --project {2}",
    )

    # Whole projects.
    LEFT_GIT = (
        "left_git",
        "project {0} has left Git, and its objects remain; "
        "`gitops-tui retire --project {1} -n {2}` removes them",
    )
    CONTINUES = "continues", "this continues the project {0}, with its objects, history and rules"

    # A plan cannot run.
    AS_DECLARED = "as_declared", "it cannot be synced as it is declared: {0}"
    FORBIDDEN = "forbidden", "forbidden: you may not {0}"
    RECORDS_FORBIDDEN = (
        "records_forbidden",
        "forbidden: you may not {0} {1} in {2}, where the project's inventory and lock are kept",
    )
    NEEDS_NAME = (
        "needs_name",
        "a folder outside Git needs --name to sync: the name decides what it may prune",
    )
    NO_INVENTORY_NAMESPACE = (
        "no_home",
        'namespace "{0}", which holds the project\'s inventory, '
        "does not exist and this plan does not create it",
    )
    ACCIDENT = ("accident", "{0}; {use} {switch} if so meant", Switch.ALLOW_DANGEROUS)


class Reason(Struct, frozen=True):
    cause: Cause
    details: tuple[str, ...] = ()
    taken: str = ""  # it is said of this object, which a delete would take along

    @property
    def unlocked_by(self) -> Switch | None:
        """The switch that lifts it."""
        return self.cause.switch

    def worded(self, name: Callable[[Switch], str], use: str) -> str:
        """In a front end's terms: its name for a switch, and its verb for setting one."""
        switch = self.cause.switch and name(self.cause.switch)
        return self._with_subject(self.cause.words.format(*self.details, use=use, switch=switch))

    @property
    def without_remedy(self) -> str:
        """For where no switch of ours has a say."""
        parts = self.cause.words.split("; ")
        words = "; ".join(part for part in parts if "{switch}" not in part)
        return self._with_subject(words.format(*self.details))

    def _with_subject(self, words: str) -> str:
        return f"deleting it would take {self.taken}: {words}" if self.taken else words

    def __str__(self) -> str:
        return self.worded(lambda switch: switch.flag, "pass")
