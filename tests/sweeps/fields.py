"""Compares objects, and reads the paths that a plan names. It shares no code with core."""

import copy
import re

_STEP = re.compile(r'\["(.*?)"\](?=$|[.\[])|\[(.*?)\](?=$|[.\[])|\.?([\w-]+)')
_ITEM_KEYS = ("name", "mountPath", "containerPort", "port", "ip", "topologyKey", "type", "key")
_BOOKKEEPING = ("resourceVersion", "generation", "creationTimestamp", "managedFields")
_COUNTERS = ("deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")
_STATUS = tuple(f"autoscaling.alpha.kubernetes.io/{n}" for n in ("conditions", "current-metrics"))


def content(body):
    """A copy without status, and without what the server counts for itself."""
    body = copy.deepcopy({name: value for name, value in body.items() if name != "status"})
    for name in _BOOKKEEPING:
        body["metadata"].pop(name, None)
    for name in (*_COUNTERS, *_STATUS):
        body["metadata"].get("annotations", {}).pop(name, None)
    return body


def locate(body, path):
    """The keys and positions that a plan's path stands for in this object, or None."""
    place = []
    for quoted, item, plain in (found.groups() for found in _STEP.finditer(path)):
        step = quoted or plain if item is None else _position(body, item)
        if step is None or not (item is not None or (isinstance(body, dict) and step in body)):
            return None
        place.append(step)
        body = body[step]
    return place


def _position(items, label):
    if not isinstance(items, list):
        return None
    for key in _ITEM_KEYS:
        labels = [str(each[key]) for each in items if isinstance(each, dict) and key in each]
        if len(set(labels)) == len(items):
            if label in labels:
                return labels.index(label)
            if not label.isdigit() or key.lower().endswith("port"):
                return None
    return int(label) if label.isdigit() and int(label) < len(items) else None


def at(body, place):
    for step in place:
        body = body[step]
    return body


def without(body, paths):
    """A copy without the named fields. A position names no item for sure, so its list goes."""
    body = copy.deepcopy(body)
    lists = (re.sub(r"(?<![pP]orts)\[\d+\]$", "", path) for path in paths)
    places = {tuple(place) for path in lists if (place := locate(body, path))}
    for place in sorted(places, reverse=True):
        del at(body, place[:-1])[place[-1]]
    return body


def differences(left, right, place=()):
    """Each place where two values differ, with both sides. Empty is the same as absent."""
    if isinstance(left, dict | None) and isinstance(right, dict | None):
        left, right = left or {}, right or {}
        for name in {**left, **right}:
            yield from differences(left.get(name), right.get(name), (*place, name))
    elif isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
        for index, pair in enumerate(zip(left, right, strict=True)):
            yield from differences(*pair, (*place, index))
    elif left != right and not (left in (None, []) and right in (None, [])):
        yield place, left, right


def dotted(place):
    return ".".join(map(str, place))
