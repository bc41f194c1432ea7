"""Argo CD's options, read from the live object."""

from __future__ import annotations

from core.build.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause


def sync_option(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    options = read_live_directives(live).options
    if "Prune=false" in options:
        return Hold(Cause.PRUNE_FALSE.of())
    # In Argo CD this option guards against removing the application, not one object of it.
    if "Delete=false" in options and not context.desired.objects:
        return Hold(Cause.DELETE_FALSE.of())
    return None
