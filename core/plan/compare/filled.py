"""Fields that Git sets and a controller fills in: a CA bundle, an operator's defaults in a list.

While Git's own values hold, such a field is left out of the apply, and so to the controller.
"""

from __future__ import annotations

from typing import Any

from core.model.keys import FieldPath, Json, ObjectKey
from core.model.quantity import quantity
from core.plan.compare.diff import merge_key, same
from core.plan.compare.field_sets import ABSENT, map_owned, touches
from core.plan.compare.fingerprint import Fingerprint
from core.plan.compare.managers import Managers, our_fields

# No controller fills these in, and one more item may be one more right or one more open port.
_EXACT_GROUPS = frozenset(
    {"apps", "autoscaling", "batch", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"}
)
# "Cg==", a newline, is the customary stand-in for a CA bundle.
_PLACEHOLDERS = (None, "", "Cg==")


def leave_filled(body: Json, managers: Managers, last: Fingerprint) -> tuple[Json, set[str]]:
    """What to send, and the dotted names of the lists that Git changed and so takes back."""
    live, retaken = managers.live, set()
    held = [entry for entry in managers.others() if managers.is_controller(entry["manager"])]
    if not held or ObjectKey.of(body).group in _EXACT_GROUPS:
        return body, set()

    def choose(path: FieldPath, wanted: Any, theirs: Any) -> Any:
        if same(wanted, theirs):
            return wanted
        if last.git_changed(path, wanted):
            retaken.add(".".join(step for step in path if isinstance(step, str)))
            return wanted
        is_theirs = not touches(our_fields(live), live, path)
        return ABSENT if is_theirs and _holds(wanted, theirs) else wanted

    for entry in held:
        if entry.get("fieldsV1"):
            body = map_owned(body, live, entry["fieldsV1"], choose)
    return body, retaken


def _holds(wanted: Any, live: Any) -> bool:
    """Whether all that `wanted` says is still there."""
    if isinstance(wanted, dict):
        within = {} if live is None else live
        return isinstance(within, dict) and all(_holds(v, within.get(k)) for k, v in wanted.items())
    if isinstance(wanted, list):
        items = [] if live is None else live
        if not isinstance(items, list):
            return False
        # Items without a key must keep their order, as the words of a command do.
        rest = items if merge_key(wanted, items) else iter(items)
        return all(any(_holds(item, theirs) for theirs in rest) for item in wanted)
    if wanted in _PLACEHOLDERS or same(wanted, live) or (live is None and not wanted):
        return True
    return quantity(wanted) is not None and quantity(wanted) == quantity(live)
