"""Hooks follow their delete policy and are pruned only when their project is retired."""

from __future__ import annotations

from core.build.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.plan.desired.declared import instructions_in
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause
from core.plan.values import Entry


def live_hook(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    instructions = instructions_in(live, context.desired.inputs.config.declared_source)
    if read_live_directives(instructions).hook_phases and not context.retiring:
        return Hold(Cause.IS_HOOK.of(), Entry.DROPPED)
    return None
