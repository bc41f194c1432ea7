"""A Service that will select no pod."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from core.model.keys import Json, ObjectKey, labels_of, map_at, text_at
from core.model.kinds import SERVICE
from core.model.pod_specs import template_of
from core.observe.values import PodQuery, Surroundings
from core.plan.highlights.findings import Finding
from core.plan.will_fail.nodes import has_labels
from core.plan.will_fail.outlook import Outlook
from core.secrets.fields import MASK

# Controllers add these to the labels of a pod's template.
_ADDED = ("statefulset.kubernetes.io/", "apps.kubernetes.io/", "batch.kubernetes.io/", "job-name")


class AtRisk(NamedTuple):
    key: ObjectKey
    query: PodQuery  # it may hold a secret value
    shown: str  # the selector; empty where the plan does not show it


def services_at_risk(outlook: Outlook) -> Iterator[AtRisk]:
    """Those whose selector or whose pods change, and that no workload of the project matches."""
    former = _former_labels(outlook)
    changed = {
        task.key: _selector(task.after)
        for task in outlook.changed
        if task.key.group_kind == SERVICE and _selector(task.before) != _selector(task.after)
    }
    if not (changed or former):
        return
    coming: dict[str, list[dict[str, str]]] = defaultdict(list)
    for key, body in outlook.bodies.items():
        if template := template_of(body):
            coming[key.namespace].append(labels_of(template))
    for key in (key for key in outlook.tasks if key.group_kind == SERVICE):
        whole = _selector(outlook.bodies.get(key))
        wanted = {n: v for n, v in whole.items() if not (n.startswith(_ADDED) or "-hash" in n)}
        own, old = coming[key.namespace], former.get(key.namespace, [])
        # Where the project has no pods, its Services are meant for somebody else's.
        is_moved = (key in changed and own) or any(has_labels(each, wanted) for each in old)
        if wanted and is_moved and not _may_match(key, wanted, own, outlook):
            shown = _text(changed.get(key, {}))
            yield AtRisk(key, PodQuery(key.namespace, _text(wanted)), shown * (MASK not in shown))


def findings(services: Iterable[AtRisk], outlook: Outlook, seen: Surroundings) -> Iterator[Finding]:
    former = _former_labels(outlook)
    for key, query, shown in services:
        selector = f" ({shown})" if shown else ""
        if query not in seen.pods:
            yield Finding(key, f"will select no pod of this project{selector}")
        elif all(
            any(has_labels(pod, old) for old in former.get(key.namespace, ()))
            for pod in seen.pods[query]
        ):
            yield Finding(key, f"will select no pod{selector}")


def _selector(service: Json | None) -> Json:
    is_alias = text_at(service, "spec", "type") == "ExternalName"
    return {} if is_alias else map_at(service, "spec", "selector")


def _text(selector: Json) -> str:
    return ",".join(f"{name}={value}" for name, value in selector.items())


def _former_labels(outlook: Outlook) -> dict[str, list[dict[str, str]]]:
    """Of the pods that the plan relabels or deletes, by namespace."""
    former: dict[str, list[dict[str, str]]] = {}
    for task in (*outlook.changed, *outlook.pruned.values()):
        old, new = (labels_of(template_of(side)) for side in (task.before, task.after))
        if old and (old != new or task.key in outlook.pruned):
            former.setdefault(task.key.namespace, []).append(old)
    return former


def _may_match(key: ObjectKey, wanted: Json, own: list[dict[str, str]], outlook: Outlook) -> bool:
    if any(has_labels(labels, wanted) for labels in own):
        return True
    # An operator labels its pods with the name or the kind of the object that they are for.
    values = " ".join(map(str, wanted.values()))
    for other, body in outlook.operated.items():
        is_named = other.name in values or other.kind.lower() in values
        if is_named and other.namespace in ("", key.namespace) and not template_of(body):
            return True
    # A pod that may do so labels itself, as the leader of a database does.
    shared = ({n: v for n, v in wanted.items() if n in labels} for labels in own)
    is_partly = any(part and has_labels(each, part) for part, each in zip(shared, own, strict=True))
    return is_partly and (outlook.may("patch", "pods") or outlook.may("update", "pods"))
