"""Objects that a running Argo CD or Flux owns, and their true differences from Git."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey, annotations_of, labels_of
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL, owner_of
from core.model.structs import replace
from core.observe.values import Comparison
from core.plan.compare.changes import list_changes
from core.plan.compare.comparer import content
from core.plan.compare.managers import Managers, entries_of
from core.plan.desired.objects import DesiredObject
from core.projects.values import APPLICATION, HELM_RELEASE, KUSTOMIZATION

_TRACKING_ID = "argocd.argoproj.io/tracking-id"
_INSTANCE = "app.kubernetes.io/instance"  # Argo CD's mark before 3.0
_ARGO_MANAGERS = ("argocd-controller", "argocd-application-controller")
_MARKS = {
    *(OWNER_ANNOTATION, PROJECT_LABEL, "kubectl.kubernetes.io/last-applied-configuration"),
    *(_TRACKING_ID, "argocd.argoproj.io/instance", "argocd.argoproj.io/installation-id"),
    *(f"{t}.toolkit.fluxcd.io/{n}" for t in ("kustomize", "helm") for n in ("name", "namespace")),
    *("meta.helm.sh/release-name", "meta.helm.sh/release-namespace"),
}


def controller_of(key: ObjectKey, live: Json) -> str | None:
    """None too when a project has taken the object."""
    if (deployer := deployer_of(key, live)) is None:
        return None
    if deployer.group_kind != APPLICATION:
        return f"Flux {deployer.kind} {deployer.namespace}/{deployer.name}"
    name = "_".join(filter(None, deployer[2:]))
    return f"Argo CD application {name}" if name else "Argo CD"


def deployer_of(key: ObjectKey, live: Json) -> ObjectKey | None:
    """By its marks, which leave out Argo CD's own namespace, and may leave out the name too."""

    def application(instance: str) -> ObjectKey:
        return ObjectKey(*APPLICATION, *instance.rpartition("_")[::2])

    if owner_of(live) is not None:
        return None
    annotations, labels = annotations_of(live), labels_of(live)
    app, _, tracked = annotations.get(_TRACKING_ID, "").partition(":")
    # A tracking id that names another object was copied along with the rest.
    if tracked.startswith(f"{key.group}/{key.kind}:") and tracked.endswith(f"/{key.name}"):
        return application(app)
    if app := labels.get("argocd.argoproj.io/instance", ""):
        return application(app)
    for group, kind in (KUSTOMIZATION, HELM_RELEASE):
        if name := labels.get(f"{group}/name"):
            return ObjectKey(group, kind, labels.get(f"{group}/namespace", ""), name)
    if any(entry.get("manager") in _ARGO_MANAGERS for entry in entries_of(live)):
        return application(labels.get(_INSTANCE, ""))
    return None


def is_same_deployer(marked: ObjectKey | None, key: ObjectKey) -> bool:
    """Whether an object's marks name this controller's object, as far as they name any."""
    return marked is not None and all(
        part in ("", own) for part, own in zip(marked, key, strict=True)
    )


def without_our_marks(body: Json) -> Json:
    """A new object, as a controller would send it."""
    metadata = dict(body["metadata"])
    for field in ("labels", "annotations"):
        own = (OWNER_ANNOTATION, PROJECT_LABEL)
        rest = {k: v for k, v in (metadata.pop(field, None) or {}).items() if k not in own}
        metadata |= {field: rest} if rest else {}
    return body | {"metadata": metadata}


def without_marks(
    wanted: DesiredObject, comparison: Comparison, controller: str, managers: Managers
) -> Comparison:
    """What would change if the controller, and not this project, applied the object."""
    live, marks = managers.live, set(_MARKS)
    if controller.startswith("Argo CD") and _TRACKING_ID not in annotations_of(live):
        marks.add(_INSTANCE)
    if controller.startswith("Flux HelmRelease"):
        marks.add("app.kubernetes.io/managed-by")
    before = content(live, comparison.body) | {"apiVersion": comparison.after["apiVersion"]}
    metadata = dict(comparison.after["metadata"])
    for field in ("labels", "annotations"):
        theirs = {k: v for k, v in (before["metadata"].get(field) or {}).items() if k in marks}
        rest = {k: v for k, v in (metadata.pop(field, None) or {}).items() if k not in marks}
        metadata |= {field: rest | theirs} if rest or theirs else {}
    after = comparison.after | {"metadata": metadata}
    changes = list_changes(before, after, wanted.manifest.body, managers)
    return replace(comparison, after=after, changes=changes)
