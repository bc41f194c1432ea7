"""A ConfigMap, Secret or claim stays while something still needs it."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.text import some_of
from core.plan.desired.references import USED_KINDS, mentions
from core.plan.guards.context import GuardContext, Hold
from core.plan.neighbours import CannotTell, Neighbour
from core.plan.reasons import Cause


def in_use(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    for referrer in context.referrers.get(key, ()):
        if referrer["metadata"]["uid"] not in context.pruned_uids and mentions(referrer, key.name):
            return Hold(Cause.IN_USE.of(ObjectKey.of(referrer)))
    if key.group_kind not in USED_KINDS:
        return None
    if user := context.needed_in_git.get(key):
        return Hold(Cause.USED_IN_GIT.of(user))
    try:
        built_in = context.neighbours.users(key.namespace)
        users = _users(key, built_in, context) or _users(
            key, context.neighbours.custom_users(key.namespace), context
        )
    except CannotTell as cause:
        return None if context.allow_dangerous else Hold(Cause.USE_UNKNOWN.of(cause))
    return Hold(Cause.IN_USE.of(some_of(sorted(users)))) if users else None


def _users(key: ObjectKey, neighbours: list[Neighbour], context: GuardContext) -> set[str]:
    """Those that this sync neither changes nor prunes, each by its topmost owner."""
    by_uid = {neighbour.uid: neighbour for neighbour in neighbours}
    users: set[str] = set()
    for neighbour in neighbours:
        if key in neighbour.needs:
            chain = _with_owners(neighbour, by_uid)
            uids = (*(each.uid for each in chain), *chain[-1].owner_uids)
            if not any(uid in context.rewritten_uids or uid in context.pruned_uids for uid in uids):
                users.add(str(chain[-1].key))
    return users


def _with_owners(neighbour: Neighbour, by_uid: dict[str, Neighbour]) -> list[Neighbour]:
    chain = [neighbour]
    while owner := next((by_uid[uid] for uid in chain[-1].owner_uids if uid in by_uid), None):
        if owner in chain:
            break
        chain.append(owner)
    return chain
