"""Replicas and resources: the total, and then each object that scales."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from core.model.keys import Json, ObjectKey, dig, map_at, maps_at
from core.model.kinds import CLAIM, DAEMON_SET
from core.model.pod_specs import amounts_in, pod_amounts, pod_spec_of
from core.model.quantity import amount_text
from core.plan.highlights.findings import Finding, Write, merged
from core.plan.values import Highlight, Topic

# Whether it is on each node; "pods", "requests" or "limits"; and the resource.
_Totals = dict[tuple[bool, str, str], Decimal]


def highlights(writes: Sequence[Write]) -> Iterator[Highlight]:
    totals: _Totals = defaultdict(Decimal)
    keys: list[ObjectKey] = []
    for write in writes:
        old = _share(write.key, write.before, write.after)
        new = _share(write.key, write.after, write.before)
        if old != new:
            keys.append(write.key)
            for name in {**new, **old}:
                totals[name] += new.get(name, 0) - old.get(name, 0)
    for on_each_node, scope in ((False, "in total"), (True, "on each node")):
        if changes := "; ".join(_changes(totals, on_each_node)):
            own = tuple(key for key in keys if (key.group_kind == DAEMON_SET) == on_each_node)
            yield Highlight(Topic.CAPACITY, f"{scope}: {changes}", own)
    yield from merged(Topic.CAPACITY, (each for write in writes for each in _scaling(write)))


def _share(key: ObjectKey, body: Json, other_side: Json) -> _Totals:
    if key.group_kind == CLAIM:
        return {(False, "requests", name): n for name, n in _claimed(body).items()}
    if not (spec := pod_spec_of(body)) or key.group == "batch":  # a Job's pods come and go
        return {}
    # Where one side leaves the count open, an autoscaler has it, and it is taken to stay.
    counts = (dig(side, "spec", "replicas") for side in (body, other_side))
    pods = next((count for count in counts if isinstance(count, int)), 1)
    on_each_node = key.group_kind == DAEMON_SET
    share: _Totals = defaultdict(Decimal, {(on_each_node, "pods", ""): Decimal(pods)})
    parts = [(field, pod_amounts(spec, field)) for field in ("requests", "limits")]
    parts += [("requests", _claimed(c)) for c in maps_at(body, "spec", "volumeClaimTemplates")]
    for field, amounts in parts:
        for name, amount in amounts.items():
            share[on_each_node, field, name] += pods * amount
    return share


def _claimed(claim: Json) -> dict[str, Decimal]:
    return amounts_in(map_at(claim, "spec", "resources", "requests"))


def _changes(totals: _Totals, on_each_node: bool) -> Iterator[str]:
    if pods := totals.get((on_each_node, "pods", "")):
        yield f"{pods:+} pod{'s' * (abs(pods) != 1)}"
    for field in ("requests", "limits"):
        amounts = [
            f"{'+' * (amount > 0)}{amount_text(name, amount)}"
            for (*place, name), amount in sorted(totals.items())
            if amount and place == [on_each_node, field]
        ]
        if amounts:
            yield f"{field} {', '.join(amounts)}"


def _scaling(write: Write) -> Iterator[Finding]:
    for field, verb in (
        ("replicas", "scales"),
        ("minReplicas", "its minimum goes"),
        ("maxReplicas", "its maximum goes"),
    ):
        old, new = (dig(side, "spec", field) for side in (write.before, write.after))
        if isinstance(old, int) and isinstance(new, int) and old != new:
            yield Finding(write.key, f"{verb} from {old} to {new}", new > 0)
