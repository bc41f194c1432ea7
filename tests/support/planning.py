"""Plans from values alone: planning is a pure function, so its rules need no cluster."""

from pathlib import Path

from core.build.values import Build, Manifest, Origin
from core.cluster.values import Discovery, LiveObjects
from core.config.values import ProjectConfig
from core.model.keys import ObjectKey
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL
from core.model.resources import Resource
from core.model.structs import replace
from core.observe.values import Observed, Questions
from core.plan.compare.comparer import Comparer
from core.plan.compare.fingerprint import Fingerprint
from core.plan.desired.inputs import Inputs
from core.plan.desired.placing import place_objects
from core.plan.desired.references import is_active, needs
from core.plan.desired.selection import to_compare
from core.plan.neighbours import Neighbour
from core.plan.planner import make_plan
from core.plan.values import Options
from core.records.inventory import Inventory, Lineage, Part
from core.records.inventory_ref import InventoryRef
from core.source.values import ProjectIdentity, Revision, Snapshot

HOME = InventoryRef("shop", "ns", "gitops-tui-shop")
_CLUSTER_WIDE = ("Namespace", "PersistentVolume", "CustomResourceDefinition")
_GROUPS = {
    "": "ConfigMap Secret Pod Service Endpoints ServiceAccount ResourceQuota LimitRange "
    "PersistentVolumeClaim PersistentVolume Namespace",
    "apps": "Deployment StatefulSet ReplicaSet",
    "batch": "Job CronJob",
    "apiextensions.k8s.io": "CustomResourceDefinition",
    "example.com": "Widget",
}
_VERBS = frozenset({"list", "delete"})
RESOURCES = {
    kind: Resource(group, "v1", kind, f"{kind.lower()}s", kind not in _CLUSTER_WIDE, verbs=_VERBS)
    for group, kinds in _GROUPS.items()
    for kind in kinds.split()
}


def body(label, namespace="ns", annotations=None, **fields):
    """From KIND/NAME."""
    kind, name = label.split("/")
    metadata = {"name": name, "annotations": dict(annotations or {})}
    if RESOURCES[kind].namespaced:
        metadata["namespace"] = namespace
    return {"apiVersion": RESOURCES[kind].api_version, "kind": kind, "metadata": metadata, **fields}


def live(made, project="shop", owners=(), **metadata):
    """As the cluster holds it. Its UID is its KIND/NAME, by which `owners` name others."""
    made = body(made) if isinstance(made, str) else made
    known = made["metadata"]
    return made | {
        "metadata": known
        | {
            "uid": f"{made['kind']}/{known['name']}",
            "annotations": known["annotations"] | ({OWNER_ANNOTATION: project} if project else {}),
            "labels": {PROJECT_LABEL: project} if project else {},
            "ownerReferences": [{"uid": uid} for uid in owners],
            **metadata,
        }
    }


def desired_of(git, *, cluster="cluster", inventory_ref=HOME, unreadable=None, **settings):
    origin = Origin("objects.yaml", 1)
    manifests = tuple(Manifest(each, origin, unreadable=unreadable) for each in git)
    inputs = Inputs(
        ProjectConfig(**settings),
        ProjectIdentity("shop", "shop", "shop", "example.com/shop", ""),
        "ns",
        Snapshot(Path(), "", Revision("c" * 40)),
        Build(manifests, lambda manifest, path: origin),
        lambda commit: True,
    )
    return place_objects(inputs, inventory_ref, cluster, Discovery(list(RESOURCES.values()), set()))


def plan_of(
    git=(),
    ours=(),
    others=(),
    *,
    said=None,
    unlistable=None,
    denied=(),
    lineage=None,
    desired=None,
    seen=None,
    **options,
):
    """`ours` are in the inventory, and `others` just in the cluster.

    `said` adds to each object's comparison what a dry-run would, by KIND/NAME.
    """
    desired, options = desired or desired_of(git), Options(**options)
    discovery = Discovery(list(RESOURCES.values()), set())
    cluster = {ObjectKey.of(each): each for each in (*ours, *others)}
    entries = dict.fromkeys(map(ObjectKey.of, ours), "")
    marks = (lineage or Lineage()).annotations().items()
    head = {"metadata": {"annotations": {name: value for name, value in marks if value}}}
    comparer = Comparer(desired.inputs.config)
    comparisons = {
        key: replace(
            comparer.locally(desired.objects[key], cluster.get(key), Fingerprint(), None),
            **(said or {}).get(label_of(key), {}),
        )
        for key in to_compare(desired, options, discovery)
    }
    observed = Observed(
        cluster="cluster",
        context="staging",
        discovery=discovery,
        inventory=Inventory(HOME, (Part(head, entries),)),
        live=LiveObjects({key: cluster.get(key) for key in (*desired.objects, *entries)}),
        comparisons=comparisons,
        leaving=frozenset(entries.keys() - desired.objects.keys()),
        may_do_anything=not denied,
    )
    observed = replace(observed, **(seen or {}))

    def listed(listing):
        return (unlistable or {}).get(listing.resource.kind) or tuple(
            Neighbour.of(each, needs(each) if listing.whole else ())
            for key, each in cluster.items()
            if key.kind == listing.resource.kind and listing.namespace in ("", key.namespace)
            if is_active(each) or not listing.whole
        )

    while isinstance(made := make_plan(desired, observed, options), Questions):
        assert made.listings.isdisjoint(observed.listed), "a question was asked twice"
        observed = replace(
            observed,
            listed={**observed.listed, **{each: listed(each) for each in made.listings}},
            denied={**observed.denied, **{each: each.verb in denied for each in made.rights}},
        )
    return made


def label_of(key):
    return f"{key.kind}/{key.name}"


def task_of(plan, label):
    return next(task for task in plan.tasks if label_of(task.key) == label)


def outcome(plan, label):
    """The action, and the cause if there is one."""
    task = task_of(plan, label)
    return f"{task.action} {task.reason.cause}" if task.reason else str(task.action)
