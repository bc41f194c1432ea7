"""A project that another tool deploys, as that tool tells of it in the cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct, field

from core.health.values import HealthState
from core.model.keys import Json, ObjectKey
from core.model.structs import Hidden, RedactedRepr
from core.projects.values import APPLICATION, HELM_RELEASE, KUSTOMIZATION, Found
from core.records.values import SharedRun, SyncRecord

RELEASE = ("helm.sh", "Release")  # no kind of Kubernetes: Helm keeps a release in Secrets
Tool = Literal["argo-cd", "flux", "helm"]
Clean = Callable[[object], str]  # makes the cluster's text safe to show

_TOOLS: dict[tuple[str, str], Tool] = {
    APPLICATION: "argo-cd",
    KUSTOMIZATION: "flux",
    HELM_RELEASE: "flux",
    RELEASE: "helm",
}
_NAMES = {"argo-cd": "Argo CD", "flux": "Flux", "helm": "Helm"}


class ControllerRef(NamedTuple):
    """Where a project's Application, Kustomization, HelmRelease or release is."""

    context: str | None  # None is the current one
    key: ObjectKey

    @classmethod
    def of(cls, found: Found | None) -> ControllerRef | None:
        kind, _, place = ((found and found.identity) or "").partition("/")
        group_kind = next((each for each in _TOOLS if each[1].lower() == kind), None)
        if found is None or group_kind is None:
            return None
        return cls(found.declared_to, ObjectKey(*group_kind, *place.split("/", 1)))


class Controlled(RedactedRepr, Struct, frozen=True):
    """None is what the tool does not tell. All text is safe to show."""

    key: ObjectKey
    body: Hidden[Json]
    namespace: str  # that it deploys to
    repository: str | None = None
    path: str | None = None
    revision: str | None = None  # a commit or a chart's version, of the last run that succeeded
    tracked: frozenset[ObjectKey] = frozenset()  # without hooks
    history: tuple[SyncRecord, ...] = ()  # newest first
    run: SharedRun | None = None  # the latest; alive while it goes on
    errors: tuple[str, ...] = ()
    health: HealthState | None = None
    images: tuple[str, ...] | None = None
    is_automatic: bool = False  # it deploys without being asked
    is_suspended: bool = False

    @property
    def tool(self) -> Tool:
        return _TOOLS.get(self.key.group_kind, "flux")  # any other kind is a source

    @property
    def tool_name(self) -> str:
        return _NAMES[self.tool]

    @property
    def is_running(self) -> bool:
        return self.run is not None and self.run.alive

    @property
    def cannot_roll_back(self) -> str | None:
        how = {"flux": "revert the commit in Git", "helm": "use `helm rollback`"}.get(self.tool)
        return how and f"{self.tool_name} cannot be asked to roll back; {how}"

    def __str__(self) -> str:
        return f"{self.tool_name}'s {self.key}"


def cascades(body: Json) -> bool:
    """Whether it is a controller's object whose delete takes all that it deploys."""
    kind = ObjectKey.of(body).group_kind
    if kind == APPLICATION:
        finalizers = body["metadata"].get("finalizers") or ()
        return any(each.startswith("resources-finalizer.argocd.") for each in finalizers)
    if kind not in (KUSTOMIZATION, HELM_RELEASE) or (spec := body.get("spec") or {}).get("suspend"):
        return False
    policy = spec.get("deletionPolicy") or "MirrorPrune"
    deletes = spec.get("prune") if policy == "MirrorPrune" else policy != "Orphan"
    return bool(deletes or kind == HELM_RELEASE)


class Control(Struct, frozen=True):
    """What a plan knows of the controllers around its objects."""

    own: Controlled | None = None  # it deploys this very project, so the plan is what it would do
    context: str | None = None  # where `own` is
    flux_source: Controlled | None = None  # the Git source of `own`, with its revision
    # For adoption, by the names that objects' marks give: why each would still interfere.
    interfering: Mapping[str, str] = field(default_factory=dict)
