"""What a reviewer must not miss. It reads masked tasks alone, so it can tell no secret value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from core.plan.highlights import capacity, deletes, exposure, images, privileges, rights
from core.plan.highlights.findings import writes_in
from core.plan.values import Highlight, Task, Topic

_RANKS = {topic: rank for rank, topic in enumerate(Topic)}


def highlights_of(tasks: Sequence[Task], more: Iterable[Highlight] = ()) -> tuple[Highlight, ...]:
    writes = writes_in(tasks)
    found = (
        *deletes.highlights(tasks),
        *more,
        *rights.highlights(writes),
        *exposure.highlights(writes),
        *privileges.highlights(writes),
        *images.highlights(writes),
        *capacity.highlights(writes),
    )
    return tuple(sorted(found, key=lambda each: _RANKS[each.topic]))
