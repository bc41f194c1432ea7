"""List items with one key. `kubectl apply` takes them, and a server-side apply does not."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable
from typing import Any

from core.model.keys import Json, ObjectKey, dig

_TEMPLATE = ("spec", "template", "spec")
_POD_SPECS = {
    ("", "Pod"): ("spec",),
    ("", "PodTemplate"): ("template", "spec"),
    ("", "ReplicationController"): _TEMPLATE,
    **{("apps", k): _TEMPLATE for k in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")},
    ("batch", "Job"): _TEMPLATE,
    ("batch", "CronJob"): ("spec", "jobTemplate", *_TEMPLATE),
}

# The list without `items[first]`, meaning the same; None if no list can.
_Fold = Callable[[list[Json], int, int], list[Json] | None]


def fold_repeated_keys(body: Json) -> tuple[Json, list[str]]:
    """The object as Kubernetes would run it, and what was repeated."""
    path = _POD_SPECS.get(ObjectKey.of(body).group_kind)
    if path is None or not any(_repeat(items, keys) for items, _, keys, _ in _lists(body, path)):
        return body, []
    body, repeated = copy.deepcopy(body), []
    for items, field, keys, fold in _lists(body, path):
        while (pair := _repeat(items, keys)) and (folded := fold(items, *pair)):
            repeated.append(f"{field} {items[pair[0]].get(keys[0])}")
            items[:] = folded
    return body, list(dict.fromkeys(repeated))


def _lists(
    body: Json, path: tuple[str, ...]
) -> list[tuple[list[Json], str, tuple[str, ...], _Fold]]:
    spec = dig(body, *path)
    containers = [c for name in ("containers", "initContainers") for c in _items(spec, name)]
    return [
        (_items(holder, field), field, keys, fold)
        for holders, field, keys, fold in (
            ([spec], "imagePullSecrets", ("name",), _fold_equal),
            ([spec], "hostAliases", ("ip",), _fold_aliases),
            (containers, "env", ("name",), _fold_variables),
            (containers, "ports", ("containerPort", "protocol"), _fold_equal),
        )
        for holder in holders
    ]


def _items(holder: Any, field: str) -> list[Json]:
    items = dig(holder, field)
    return items if isinstance(items, list) and all(isinstance(i, dict) for i in items) else []


def _repeat(items: list[Json], keys: tuple[str, ...]) -> tuple[int, int] | None:
    seen: dict[str, int] = {}
    for index, item in enumerate(items):
        key = str([({"protocol": "TCP"} | item).get(name) for name in keys])
        if seen.setdefault(key, index) != index:
            return seen[key], index
    return None


def _fold_equal(items: list[Json], first: int, second: int) -> list[Json] | None:
    """Two names for one port cannot be folded: a Service or a probe may use either."""
    merged = items[first] | items[second]
    if not items[first].items() <= merged.items():
        return None
    return [merged if n == second else item for n, item in enumerate(items) if n != first]


def _fold_aliases(items: list[Json], first: int, second: int) -> list[Json]:
    names = [name for n in (first, second) for name in items[n].get("hostnames") or ()]
    merged = items[second] | {"hostnames": names}
    return [merged if n == second else item for n, item in enumerate(items) if n != first]


def _fold_variables(items: list[Json], first: int, second: int) -> list[Json] | None:
    """The last value wins, but a `$(NAME)` on the way to it has read the first."""
    earlier, folded = items[first], list(items)
    reference = re.compile(rf"\$\$|\$\({re.escape(str(earlier.get('name')))}\)")
    value = earlier.get("value") or ""
    for n in range(first + 1, second + 1):
        text = items[n].get("value")
        if isinstance(text, str) and set(reference.findall(text)) - {"$$"}:
            if "valueFrom" in earlier or not isinstance(value, str):
                return None
            text = reference.sub(lambda found: "$$" if found[0] == "$$" else value, text)
            folded[n] = items[n] | {"value": text}
    return folded[:first] + folded[first + 1 :]
