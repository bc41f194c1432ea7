"""A mark that keeps an object from a prune keeps it from being deleted as a hook too."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import was_run_as_hook
from core.plan.guards import first_hold
from core.plan.guards.context import GuardContext, Hold
from core.plan.guards.dangerous_kind import dangerous_kind
from core.plan.guards.keep_annotation import keep_annotation
from core.plan.guards.sync_option import sync_option
from core.plan.reasons import Cause

_MARKS = (keep_annotation, sync_option, dangerous_kind)


def kept_hook(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    """Unless the hook came with the mark: Helm and Argo CD then follow its delete policy."""
    hold = first_hold(key, live, context, _MARKS)
    in_git = first_hold(key, context.desired.objects[key].body, context, _MARKS)
    if hold is None or (hold == in_git and was_run_as_hook(live)):
        return None
    return hold if hold.reason.unlocked_by else Hold(Cause.HOOK_KEPT.of())
