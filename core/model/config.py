"""The config in force, with every default filled in."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.model.keys import Json

if TYPE_CHECKING:
    from core.model.declared import Found, Recipe
    from core.model.gate import Window

DEFAULT_GLOB = "**/*.{yaml,yml,json}"
INVENTORY_POLICIES = ("must_match", "adopt_if_no_inventory", "adopt_all")


@dataclass(frozen=True)
class Selection:
    """What the command line says about which projects to work on, and where."""

    source: str = "."
    config: str | None = None
    project: str | None = None
    name: str | None = None
    ref: str | None = None
    keeps_refs: bool = False  # `ref` does not move a pinned project, or one of another repository
    namespace: str | None = None
    context: str | None = None
    kubeconfig: str | None = None
    inventory_policy: str | None = None
    read_only: bool = False
    sandbox: bool = False  # `context` then stands in for every cluster of a fleet
    # Hosts that a repository's config may make us contact with the user's credentials.
    trusted_hosts: tuple[str, ...] = ()
    # Consent to `builder: kustomize`, which can run programs from the repository.
    allow_exec: bool = False
    # For a chart, as in Helm: -f, --set and --release-name.
    values_files: tuple[str, ...] = ()
    set_values: tuple[str, ...] = field(default=(), repr=False)
    release_name: str | None = None
    expand: bool = False
    signing_key: str | None = None


@dataclass(frozen=True)
class Ref:
    name: str
    kind: str = "any"  # branch, tag, commit; "any" is resolved the way Git would


@dataclass(frozen=True)
class IgnoreRule:
    """Fields that a sync neither shows nor changes on a live object. None matches anything."""

    kind: str | None = None
    group: str | None = None
    namespace: str | None = None
    name: str | None = None
    json_pointers: tuple[str, ...] = ()
    managed_fields_managers: tuple[str, ...] = ()


@dataclass(frozen=True)
class HealthTest:
    """Holds when a status condition, or the field at a JSON pointer, has one of the values."""

    condition: str | None = None
    pointer: str | None = None
    values: tuple[str, ...] = ("True",)


@dataclass(frozen=True)
class HealthRule:
    """Replaces the built-in rule of a kind. Without `healthy`, it is so unless `degraded` holds."""

    kind: str
    group: str | None = None
    healthy: HealthTest | None = None
    degraded: HealthTest | None = None


@dataclass(frozen=True)
class ValuesSource:
    """A values file that is kept under a key of a Secret or a ConfigMap."""

    kind: str
    name: str
    key: str = "values.yaml"


@dataclass(frozen=True)
class HelmOptions:
    release_name: str | None = None
    # With `repository`, the chart is pulled from there; else it is in the source.
    chart: str | None = None
    repository: str | None = None
    version: str | None = None  # exact, or a range; None is the newest
    hooks: str = "helm"  # or "argo": install and upgrade hooks on every sync
    # The values, weakest first. The last two come from the command line.
    values_files: tuple[str, ...] = ()
    values_from: tuple[ValuesSource, ...] = ()
    values: Json | None = field(default=None, hash=False, repr=False)
    user_values_files: tuple[str, ...] = ()
    set_values: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class JsonnetOptions:
    libs: tuple[str, ...] = ()  # folders to import from; the last is searched first
    ext_vars: dict[str, Any] | None = field(default=None, hash=False, repr=False)
    tlas: dict[str, Any] | None = field(default=None, hash=False, repr=False)


@dataclass(frozen=True)
class ProjectConfig:
    id: str | None = None  # None: the repository that holds the config, or SOURCE
    name: str | None = None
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
    helm: HelmOptions = HelmOptions()
    jsonnet: JsonnetOptions = JsonnetOptions()
    poll_interval: float = 30.0
    ignore_differences: tuple[IgnoreRule, ...] = ()
    health: tuple[HealthRule, ...] = ()
    sync_windows: tuple[Window, ...] = ()  # of an Application's AppProject
    hand_edit_managers: tuple[str, ...] = ("kubectl*", "k9s")
    depends_on: tuple[str, ...] = ()  # the labels of projects that are synced and healthy first
    expand: bool = False  # Argo CD's and Flux's objects become projects
    substitute: dict[str, str] | None = field(default=None, hash=False, repr=False)
    # The rest is set by discovery, never by a config.
    found: Found | None = None
    recipe: Recipe | None = None


@dataclass(frozen=True)
class JenkinsConfig:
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


@dataclass(frozen=True)
class ContextSettings:
    name: str  # or a shell-style pattern
    protected: bool = False
    labels: dict[str, str] | None = field(default=None, hash=False)
    argo_destinations: tuple[str, ...] = ()
    approvals: int = 0
    approvers_file: str | None = None
    approvers: str = field(default="", repr=False)  # that file's entries, once it was read
    freezes: tuple[Window, ...] = ()


@dataclass(frozen=True)
class Stage:
    contexts: tuple[str, ...]  # names or patterns
    soak: float = 0.0  # seconds for which it must stay healthy before the next stage
    parallel: int | None = None  # clusters at a time; None: all
    pause: bool = False  # a person lets it begin


@dataclass(frozen=True)
class Config:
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

    @property
    def is_fleet(self) -> bool:
        """--context then chooses among the contexts, and moves no project."""
        return bool(self.stages) or any(project.contexts for project in self.projects)
