"""Which goals would put a secret value in Git."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from core.edit.goals import ABSENT, Goal, applied, value_at
from core.model.keys import Json
from core.plan.compare.diff import Item
from core.secrets.fields import CREDENTIAL_NAME, is_secret, masked, scalars_in
from core.secrets.redactor import Redactor
from core.yamlio import dump_documents
from core.yamlio.excerpt import without_credentials

HOLDS_A_SECRET = "it holds a secret value"
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----|AGE-SECRET-KEY-")
_NAMES_A_SECRET = re.compile(
    r"""(?:existing\w*|pull|tls\W?|auth\W)secret["']?:|\$\(\w+\)"?$""", re.I
)


def why_secret(goal: Goal, body: Json, redactors: Iterable[Redactor]) -> str | None:
    after = applied(body, [goal])
    if is_secret(body) and not (goal.trail[0] == "metadata" and goal.is_met_in(masked(after))):
        return "it is a Secret's value"
    for redactor in redactors:
        copies = redactor.copies_in(body) | redactor.copies_in(after)
        sides = [side for side in (goal.old, goal.new) if side is not ABSENT]
        if redactor.value(sides, copies) != sides or redactor.text(goal.path) != goal.path:
            return HOLDS_A_SECRET
    if _credentials_at(goal, after) - _credentials_at(goal, body):
        return "it looks like a credential; keep it in a Secret"
    return None


def _credentials_at(goal: Goal, body: Json) -> set[str]:
    """A value that was typed into the cluster has no origin to tell by, only its name."""
    trail = goal.trail[:-1] if isinstance(goal.trail[-1], int) else goal.trail
    value = value_at(body, trail)
    if value is ABSENT:
        return set()
    *_, before, last = ("", *trail)
    named: Json = {"name": str(before.value)} if isinstance(before, Item) else {}
    lines = dump_documents([named | {last if isinstance(last, str) else "item": value}]).split("\n")
    pairs = zip(lines, without_credentials(lines), strict=True)
    found = {line for line, shown in pairs if line != shown and not _NAMES_A_SECRET.search(line)}
    texts = list(scalars_in(value))
    found |= {text for text in texts if _PRIVATE_KEY.search(text)}
    return found | {
        b
        for a, b in pairwise(texts)
        if a.startswith("-") and CREDENTIAL_NAME.search(a) and b[:1] not in "-$"
    }
