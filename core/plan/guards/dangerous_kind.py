"""Some deletions lose data, and need a consent of their own."""

from __future__ import annotations

from core.build.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.model.kinds import DANGEROUS
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause, Reason


def needs_consent(key: ObjectKey, live: Json) -> Reason | None:
    if key.group_kind in DANGEROUS:
        return Cause.LOSES_DATA.of(key.kind)
    if "Prune=confirm" in read_live_directives(live).options:
        return Cause.PRUNE_CONFIRM.of()
    return None


def dangerous_kind(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if not context.allow_dangerous and (why := needs_consent(key, live)):
        return Hold(why)
    return None
