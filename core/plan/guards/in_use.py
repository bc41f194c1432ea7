"""A ConfigMap, Secret or claim stays while something still needs it."""

from __future__ import annotations

from core.desired.references import USED_KINDS, mentions
from core.model.keys import Json, ObjectKey
from core.model.text import some_of
from core.observe.neighbours import CannotTell, Neighbour
from core.plan.guards.context import Hold, Scene

_LATER = "a later sync prunes it"


async def in_use(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    for referrer in scene.referrers.get(key, ()):
        if referrer["metadata"]["uid"] not in scene.pruned_uids and mentions(referrer, key.name):
            return Hold(f"{ObjectKey.of(referrer)} still uses it; {_LATER}")
    if key.group_kind not in USED_KINDS:
        return None
    if user := scene.needed_in_git.get(key):
        return Hold(f"{user} in Git still uses it")
    try:
        neighbours = await scene.survey.users(key.namespace)
    except CannotTell as cause:
        if scene.allow_dangerous:
            return None
        return Hold(
            f"cannot tell whether it is in use ({cause}); pass --allow-dangerous to prune it",
            unlocked_by="allow_dangerous",
        )
    by_uid = {neighbour.uid: neighbour for neighbour in neighbours}
    users: set[str] = set()
    for neighbour in neighbours:
        if key in neighbour.needs:
            chain = _with_owners(neighbour, by_uid)
            uids = (*(each.uid for each in chain), *chain[-1].owner_uids)
            if not any(uid in scene.rewritten_uids or uid in scene.pruned_uids for uid in uids):
                users.add(str(chain[-1].key))
    return Hold(f"{some_of(sorted(users))} still uses it; {_LATER}") if users else None


def _with_owners(neighbour: Neighbour, by_uid: dict[str, Neighbour]) -> list[Neighbour]:
    chain = [neighbour]
    while owner := next((by_uid[uid] for uid in chain[-1].owner_uids if uid in by_uid), None):
        if owner in chain:
            break
        chain.append(owner)
    return chain
