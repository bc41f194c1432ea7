"""Writes that name the object which was checked, and so fail when it has moved since."""

from __future__ import annotations

from core.model.keys import Json

KEEPS_CHANGING = "it keeps changing; plan again"
CREATED_BY_ANOTHER = "somebody else created it after the plan was made; plan again"
CONFLICT_TRIES = 8
# No live object has this version, so an apply that names it can only create.
_MUST_NOT_EXIST = "1"


def only_if_absent(body: Json) -> Json:
    return body | {"metadata": body["metadata"] | {"resourceVersion": _MUST_NOT_EXIST}}


def only_over(body: Json, live: Json) -> Json:
    pinned = {name: live["metadata"][name] for name in ("uid", "resourceVersion")}
    return body | {"metadata": body["metadata"] | pinned}
