"""Projects that no config lists: found in a layout, or declared by Argo CD's and Flux's objects."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field
from msgspec.structs import astuple

from core.model.keys import Json, ObjectKey
from core.model.structs import Hidden, RedactedRepr, hash_without_maps, replace

if TYPE_CHECKING:
    from core.config.values import IgnoreRule

# "config", "overlay", "chart", "manifests", the name of a language's builder or of another
# tool, or a declaration's kind in lower case.
FoundAs = str

APPLICATION = ("argoproj.io", "Application")
APPLICATION_SET = ("argoproj.io", "ApplicationSet")
APP_PROJECT = ("argoproj.io", "AppProject")
KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")
_FLUX_SOURCES = ("source.toolkit.fluxcd.io", "source.extensions.fluxcd.io")


def is_declaration(key: ObjectKey) -> bool:
    """Whether the object tells a controller what to deploy, or from where."""
    kinds = (APPLICATION, APPLICATION_SET, APP_PROJECT, KUSTOMIZATION, HELM_RELEASE)
    return key.group_kind in kinds or key.group in _FLUX_SOURCES


class Siblings(NamedTuple):
    """All that one project declares, at any depth. Any other with its mark has left Git."""

    top: str
    identities: frozenset[str]
    incomplete: frozenset[str]  # the marks of those that may declare more than is known


class Found(Struct, frozen=True):
    kind: FoundAs
    label: str
    path: str | None = None  # below the top of its repository
    identity: str | None = None  # stands for `name`, and is the same from any SOURCE
    declared_in: str | None = None  # the marks of the projects above it, from the top down
    problem: str | None = None  # why it cannot be built
    no_cluster: str | None = None  # why no cluster can be asked about it
    obstacles: tuple[str, ...] = ()  # why it can be planned, but not synced
    notices: tuple[str, ...] = ()
    siblings: Siblings | None = None  # on the one project in each cluster that looks for them
    other_branches: tuple[str, ...] = ()  # it names these, and is built from the files at hand
    is_manual: bool = False  # an Application without automatic sync, which --watch leaves alone
    declared_to: str | None = None  # the context of the declaration itself; None: the current one
    hides_projects: bool = False  # it cannot be built, and may deploy files that nothing else names
    entry: Json | None = None  # what the config needs for another tool's project

    __hash__ = hash_without_maps


class Location(NamedTuple):
    """A Git repository at a revision."""

    url: str | None = None  # None: the checkout at hand
    ref: str | None = None
    own: bool = True  # it is SOURCE's repository


AT_HAND = Location()


class DataSource(RedactedRepr, Struct, frozen=True):
    """A ConfigMap or a Secret that one of Flux's objects reads."""

    kind: str
    namespace: str
    name: str
    optional: bool = False
    data: Hidden[dict[str, str] | None] = None  # if it is in Git
    unreadable: str | None = None
    is_placeholder: bool = False  # Flux only creates it, so the cluster's content counts
    seen: Hidden[dict[str, str] | None] = None  # in the cluster, when the projects were found

    __hash__ = hash_without_maps

    @property
    def is_read_live(self) -> bool:
        return self.is_placeholder or (self.data is None and not self.unreadable)

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


class Variables(RedactedRepr, Struct, frozen=True):
    """What `${name}` is replaced with."""

    sources: tuple[DataSource, ...] = ()  # the last wins
    given: Hidden[dict[str, str]] = field(default_factory=dict)  # over those
    in_flux: bool = False  # a Kustomization's, and not the config's own

    __hash__ = hash_without_maps


class DeclaredSource(RedactedRepr, Struct, frozen=True):
    """How a declared project is built. By itself it builds nothing."""

    home: Location = AT_HAND  # what the project's revision is that of
    path: str = ""
    sync_options: tuple[str, ...] = ()  # for each object that does not say otherwise
    # Where it is declared. A line that moves makes no other project of it.
    file: str = ""
    line: int = 1
    secret_values: Hidden[frozenset[str]] = frozenset()  # that may be in it

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DeclaredSource) or type(other) is not type(self):
            return False
        return astuple(self) == astuple(replace(other, line=self.line))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.home, self.path, self.file))


class KindFilter(Struct, frozen=True, rename="camel"):
    """An entry of `resource.exclusions` or `resource.inclusions`. An empty list matches all."""

    api_groups: tuple[str, ...] | None = None
    kinds: tuple[str, ...] | None = None
    clusters: tuple[str, ...] | None = None


class ArgoSettings(Struct, frozen=True):
    """What in argocd-cm alters the result of an Application. The default is an empty one."""

    exclusions: tuple[KindFilter, ...] = ()
    inclusions: tuple[KindFilter, ...] = ()
    ignored: tuple[IgnoreRule, ...] = ()
    unread_ignored: tuple[tuple[IgnoreRule, str], ...] = ()  # jq expressions, with their kinds
    disabled_tools: frozenset[str] = frozenset()
    loads_any_file: bool = False  # kustomize may read a file outside its folder
    unread_options: tuple[str, ...] = ()  # of kustomize
    global_projects: tuple[tuple[str, Json], ...] = ()  # each with its selector of AppProjects


class ApplicationSource(DeclaredSource, frozen=True):
    application: Hidden[Json] = field(default_factory=dict)
    locations: tuple[Location | None, ...] = ()  # of each source; None for a chart repository
    app_project: Json | None = None  # the spec of its AppProject, if that was found
    foreign_namespace: str = ""  # its own, when that is not Argo CD's
    is_running: bool = False  # the cluster has the Application itself
    settings: ArgoSettings = ArgoSettings()  # of the Argo CD in the cluster that it is declared to
    settings_doubt: str | None = None  # why they are not known


def sources_of(application: Json) -> list[Json]:
    spec = application["spec"]
    return list(spec.get("sources") or filter(None, [spec.get("source")]))


class Copy(NamedTuple):
    """One step of an ArtifactGenerator."""

    location: Location
    pattern: str
    to: str
    exclude: tuple[str, ...] = ()
    ignore: str = ""


class KustomizationSource(DeclaredSource, frozen=True):
    spec: Hidden[Json] = field(default_factory=dict)
    ignore: str = ""  # the source's `spec.ignore`
    copies: tuple[Copy, ...] = ()  # with these, the files are an artifact's
    variables: Variables = Variables()


class HelmReleaseSource(DeclaredSource, frozen=True):
    spec: Hidden[Json] = field(default_factory=dict)
    values_from: tuple[DataSource, ...] = ()  # one for each entry of `spec.valuesFrom`
    # Its Kustomization's, when its values wait for a variable that only the cluster has.
    variables: Variables | None = None
    storage_namespace: str = ""  # where Flux keeps Helm's records of it
