"""A pod that no node could run, even if that node were empty."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from core.model.keys import Json, dig, map_at, maps_at, text_at, texts_at
from core.model.kinds import DAEMON_SET
from core.model.pod_specs import pod_amounts, pod_spec_of
from core.model.quantity import amount_text, quantity
from core.observe.values import Node, Surroundings
from core.plan.highlights.findings import Finding
from core.plan.values import Task
from core.plan.will_fail.outlook import Outlook
from core.secrets.fields import MASK

_REQUIRED = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
_KARPENTER = ("karpenter.sh", "NodePool")


def is_scheduled(task: Task) -> bool:
    """A DaemonSet that matches no node is often meant so."""
    return task.key.group_kind != DAEMON_SET


def findings(outlook: Outlook, seen: Surroundings, *, sizes_alone: bool) -> Iterator[Finding]:
    if not seen.nodes or outlook.discovery.find(*_KARPENTER):  # it makes a node to fit
        return
    for task in filter(is_scheduled, outlook.starting):
        spec = pod_spec_of(task.after)
        if sizes_alone:
            why = _too_large(spec, seen.nodes, with_devices=False)
        else:
            why = _unfit(spec, seen.nodes)
        if why:
            yield Finding(task.key, f"its pod fits no node: {why}")


def _unfit(spec: Json, nodes: Sequence[Node]) -> str | None:
    selector, terms = map_at(spec, "nodeSelector"), maps_at(spec, *_REQUIRED, "nodeSelectorTerms")
    if MASK in str([selector, terms, spec.get("tolerations"), spec.get("nodeName")]):
        return None
    if name := text_at(spec, "nodeName"):
        named = [node for node in nodes if node.name == name]
        return _too_large(spec, named) if named else f"none is named {name}"
    if not (nodes := [node for node in nodes if has_labels(node.labels, selector)]):
        return f"none has {', '.join(f'{name}={value}' for name, value in selector.items())}"
    if terms and not (nodes := [n for n in nodes if any(_meets(n, term) for term in terms)]):
        return "none matches its node affinity"
    tolerations = maps_at(spec, "tolerations")
    if not (open_to_it := [node for node in nodes if not _barring_taint(node, tolerations)]):
        return f"it does not tolerate the taint {_barring_taint(nodes[0], tolerations)}"
    return _too_large(spec, open_to_it)


def has_labels(labels: Mapping[str, str], wanted: Json) -> bool:
    return all(labels.get(name) == value for name, value in wanted.items())


def _meets(node: Node, term: Json) -> bool:
    return all(_holds(each, node.labels) for each in maps_at(term, "matchExpressions")) and all(
        _holds(each, {"metadata.name": node.name}) for each in maps_at(term, "matchFields")
    )


def _holds(expression: Json, labels: Mapping[str, str]) -> bool:
    value, values = labels.get(text_at(expression, "key")), texts_at(expression, "values")
    number, bound = quantity(value), quantity(values[0]) if values else None
    difference = 0 if number is None or bound is None else number - bound
    return {
        "In": value in values,
        "NotIn": value not in values,
        "Exists": value is not None,
        "DoesNotExist": value is None,
        "Gt": difference > 0,
        "Lt": difference < 0,
    }.get(text_at(expression, "operator"), True)


def _barring_taint(node: Node, tolerations: Sequence[Json]) -> str | None:
    """Those that Kubernetes sets, as on a node that is not ready, pass by themselves."""
    for taint in node.taints:
        key = text_at(taint, "key")
        is_passing = key.startswith(("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/"))
        is_tolerated = any(
            text_at(each, "key") in ("", key)
            and text_at(each, "effect") in ("", taint.get("effect"))
            and (
                dig(each, "operator") == "Exists"
                or text_at(each, "value") == text_at(taint, "value")
            )
            for each in tolerations
        )
        if not (is_passing or is_tolerated or taint.get("effect") == "PreferNoSchedule"):
            return key
    return None


def _too_large(spec: Json, nodes: Sequence[Node], *, with_devices: bool = True) -> str | None:
    for name, asked in pod_amounts(spec, "requests").items():
        is_device = "/" in name
        is_reported = any(name in node.allocatable for node in nodes)
        # A node that does not list a device has none. Of any other resource, that tells nothing.
        if (is_device and with_devices) or (is_reported and not is_device):
            most = max(node.allocatable.get(name, asked * 0) for node in nodes)
            if not (nodes := [node for node in nodes if node.allocatable.get(name, 0) >= asked]):
                largest = amount_text(name, most).partition(" ")[0]
                return f"it asks for {amount_text(name, asked)}, and the largest has {largest}"
    return None
