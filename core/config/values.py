"""The config in force, with every default filled in."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from core.model.keys import Json
from core.model.structs import Hidden, RedactedRepr, hash_without_maps

if TYPE_CHECKING:
    from core.projects.values import DeclaredSource, Found

DEFAULT_GLOB = "**/*.{yaml,yml,json}"
INVENTORY_POLICIES = ("must_match", "adopt_if_no_inventory", "adopt_all")


class Selection(RedactedRepr, Struct, frozen=True):
    """What the command line says about which projects to work on, and where."""

    source: str = "."
    config: str | None = None
    project: str | None = None
    other_projects: tuple[str, ...] = ()  # when --project is repeated
    name: str | None = None
    ref: str | None = None
    keeps_refs: bool = False  # `ref` does not move a pinned project, or one of another repository
    confined: bool = False  # the files on disk may be a stranger's, and may name none outside
    namespace: str | None = None
    context: str | None = None
    kubeconfig: str | None = None
    inventory_policy: str | None = None
    read_only: bool = False
    sandbox: bool = False  # `context` then stands in for every cluster of a fleet
    # Hosts that a repository's config may make us contact with the user's credentials.
    trusted_hosts: tuple[str, ...] = ()
    # Consent to `command` and `builder: kustomize`, which can run programs from the repository.
    allow_exec: bool = False
    # For a chart, as in Helm: -f, --set and --release-name.
    values_files: tuple[str, ...] = ()
    set_values: Hidden[tuple[str, ...]] = ()
    release_name: str | None = None
    expand: bool = False
    signing_key: str | None = None
    from_cluster: bool = False  # in place of `source`
    or_from_cluster: bool = False  # if `source` has nothing to deploy
    # The rest is set from a recipe, never by a flag.
    folder: str = ""  # below `source`, which is then the top of a repository
    config_in_source: str | None = None  # below the same top; "" for no config
    source_ref: str | None = None  # for the config, and for the projects that follow it
    is_recorded: bool = False  # the cluster named `source`, and the user did not
    # Set where another commit's config stands in for one that the user named: only these may run.
    named_commands: Hidden[frozenset[tuple[str, ...]] | None] = None


class Ref(Struct, frozen=True):
    name: str
    kind: str = "any"  # branch, tag, commit; "any" is resolved the way Git would


class Window(Struct, frozen=True):
    """A freeze on a schedule."""

    schedule: str
    duration: float
    timezone: str = "UTC"
    reason: str = ""
    # Argo CD's sync windows alone have these.
    allows: bool = False  # it is frozen whenever no such window is open
    manual_passes: bool = False  # it holds --watch alone


class IgnoreRule(Struct, frozen=True):
    """Fields that a sync neither shows nor changes on a live object. None matches anything."""

    kind: str | None = None
    group: str | None = None
    namespace: str | None = None
    name: str | None = None
    json_pointers: tuple[str, ...] = ()
    managed_fields_managers: tuple[str, ...] = ()
    drift_only: bool = False  # a HelmRelease's: it spares others' changes, until Git changes


class HealthTest(Struct, frozen=True):
    """Holds when a status condition, or the field at a JSON pointer, has one of the values."""

    condition: str | None = None
    pointer: str | None = None
    values: tuple[str, ...] = ("True",)


class HealthRule(Struct, frozen=True):
    """Replaces the built-in rule of a kind. Without `healthy`, it is so unless `degraded` holds."""

    kind: str
    group: str | None = None
    healthy: HealthTest | None = None
    degraded: HealthTest | None = None


class ValuesSource(Struct, frozen=True):
    """A values file that is kept under a key of a Secret or a ConfigMap."""

    kind: str
    name: str
    key: str = "values.yaml"


class HelmOptions(RedactedRepr, Struct, frozen=True):
    release_name: str | None = None
    # With `repository`, the chart is pulled from there; else it is in the source.
    chart: str | None = None
    repository: str | None = None
    version: str | None = None  # exact, or a range; None is the newest
    hooks: str = "helm"  # or "argo": install and upgrade hooks on every sync
    # The values, weakest first. The last two come from the command line.
    values_files: tuple[str, ...] = ()
    values_from: tuple[ValuesSource, ...] = ()
    values: Hidden[Json | None] = None
    user_values_files: tuple[str, ...] = ()
    set_values: Hidden[tuple[str, ...]] = ()
    # In place of those two: the files of an earlier sync, below the top of the repository.
    recorded_values_files: tuple[str, ...] = ()

    __hash__ = hash_without_maps

    @property
    def given_values_files(self) -> list[str]:
        """`-f /dev/null` gives no values, and so drops the recorded ones."""
        names = (name for given in self.user_values_files for name in given.split(","))
        return [name for name in names if name != os.devnull]


class JsonnetOptions(RedactedRepr, Struct, frozen=True):
    libs: tuple[str, ...] = ()  # folders to import from; the last is searched first
    ext_vars: Hidden[dict[str, Any] | None] = None
    tlas: Hidden[dict[str, Any] | None] = None

    __hash__ = hash_without_maps


class ProjectConfig(RedactedRepr, Struct, frozen=True):
    id: str | None = None  # None: the repository that holds the config, or SOURCE
    name: str | None = None
    formerly: tuple[str, ...] = ()
    context: str | None = None
    contexts: tuple[str, ...] = ()  # names or patterns, instead of `context`
    ref: Ref | None = None
    # None only without a config and without -n: the kubeconfig context then decides.
    default_namespace: str | None = "default"
    paths: tuple[str, ...] = (DEFAULT_GLOB,)
    reconcile_timeout: float = 3600.0  # seconds; 0 means no deadline of its own
    dry_run_strategy: str = "none"
    prune: bool = True
    prune_timeout: float = 3600.0
    prune_propagation_policy: str = "foreground"
    inventory_policy: str = "must_match"
    inventory_namespace: str | None = None
    inventory_id: str | None = None
    builder: str = "builtin"
    command: Hidden[tuple[str, ...]] = ()  # a program that prints manifests, and its arguments
    helm: HelmOptions = HelmOptions()
    jsonnet: JsonnetOptions = JsonnetOptions()
    poll_interval: float = 30.0
    ignore_differences: tuple[IgnoreRule, ...] = ()
    health: tuple[HealthRule, ...] = ()
    sync_windows: tuple[Window, ...] = ()  # of an Application's AppProject
    hand_edit_managers: tuple[str, ...] = ("kubectl*", "k9s")
    depends_on: tuple[str, ...] = ()  # the labels of projects that are synced and healthy first
    expand: bool = False  # Argo CD's and Flux's objects become projects
    substitute: Hidden[dict[str, str] | None] = None
    # The rest is set by discovery, never by a config.
    followed_ref: Ref | None = None  # the config's, where `diff` has put another in its place
    found: Found | None = None
    declared_source: DeclaredSource | None = None

    __hash__ = hash_without_maps

    @property
    def unusable_because(self) -> str | None:
        """For one that was found: why it cannot be built, or no cluster be asked about it."""
        return self.found.problem or self.found.no_cluster if self.found else None


class JenkinsConfig(Struct, frozen=True):
    """A controller at a plain URL, or the URL to use for a discovered one of the same name."""

    name: str
    url: str
    user: str | None = None
    token_env: str | None = None
    secret_name: str | None = None
    secret_namespace: str | None = None
    user_key: str = "user"
    token_key: str = "token"
    ca_file: str | None = None
    plugins: tuple[str, ...] = ()  # "name" or "name:version"


class ContextSettings(RedactedRepr, Struct, frozen=True):
    name: str  # or a shell-style pattern
    protected: bool = False
    labels: dict[str, str] | None = None
    argo_destinations: tuple[str, ...] = ()
    approvals: int = 0
    approvers_file: str | None = None
    approvers: Hidden[str] = ""  # that file's entries, once it was read
    freezes: tuple[Window, ...] = ()
    file: str = ""  # the config that holds this entry, as in `Config.rule_files`

    __hash__ = hash_without_maps

    @property
    def has_rules(self) -> bool:
        return bool(self.protected or self.approvals or self.freezes)


class Stage(Struct, frozen=True):
    contexts: tuple[str, ...]  # names or patterns
    soak: float = 0.0  # seconds for which it must stay healthy before the next stage
    parallel: int | None = None  # clusters at a time; None: all
    pause: bool = False  # a person lets it begin


class Config(Struct, frozen=True):
    projects: tuple[ProjectConfig, ...]
    file: Path | None = None  # None when the source has no config
    protected_contexts: tuple[str, ...] = ()  # names, or shell-style patterns
    jenkins: tuple[JenkinsConfig, ...] = ()
    stages: tuple[Stage, ...] = ()
    contexts: tuple[ContextSettings, ...] = ()
    # The projects were found in several folders, which may be meant for different clusters.
    has_alternatives: bool = False
    # True when the user named the file (-c, or as SOURCE); False when a repository supplied it.
    named_by_user: bool = False
    # The folder that globs and relative ids start from. None: SOURCE, which is a URL.
    home: Path | None = None
    # The ids, such as `apps/shop`, that name a folder there and not a project on a Git host.
    folder_ids: frozenset[str] = frozenset()
    # `file` below the top of SOURCE's repository; or its absolute path, if it is not in there.
    path: str | None = None
    rule_files: tuple[str, ...] = ()  # that one, and those of the folders above SOURCE

    @property
    def is_fleet(self) -> bool:
        """--context then chooses among the contexts, and moves no project."""
        return bool(self.stages) or any(project.contexts for project in self.projects)
