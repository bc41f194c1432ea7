"""What admission does to an object on its way in."""

from __future__ import annotations

import re

from core.model.keys import Json, annotations_of, labels_of
from core.model.quantity import quantity
from core.plan.compare.diff import Item, describe, differences, follow
from core.secrets.fields import scalars_in

# The server itself gives these to a Job, and the last to a Namespace.
_SERVERS_LABELS = (
    *("controller-uid", "job-name", "batch.kubernetes.io/controller-uid"),
    *("batch.kubernetes.io/job-name", "kubernetes.io/metadata.name"),
)
_TIME = re.compile(r"\d\d:\d\d:\d\d|\b20\d{6}[T_-]?\d{6}|^[12]\d{9}(\d{3})*(\.\d+)?$")


def has_new_values(before: Json, after: Json, body: Json) -> bool:
    """Whether the server put in a value that neither Git nor the cluster had."""
    for marks in (annotations_of, labels_of):  # a counter may equal another field by chance
        if marks(after).items() - marks(before).items() - marks(body).items():
            return True
    return not {*scalars_in(before), *scalars_in(body)}.issuperset(scalars_in(after))


def find_stamps(before: Json, after: Json, again: Json, body: Json) -> set[str]:
    """The paths that each write changes. `again` is from a second dry-run.

    Both may fall in one second, so a time that Git does not set counts too.
    """
    stamps = {describe(each.trail) for each in differences(after, again)}
    for trail, _, value in differences(before, after):
        timelike = isinstance(value, str) and _TIME.search(value)
        if timelike and follow(body, trail)[1] is None and value not in scalars_in(body):
            stamps.add(describe(trail))
    return stamps


def find_rewrites(body: Json, created: Json) -> tuple[str, ...]:
    """Changed values, and added labels, annotations and list items. Defaults are none of these."""
    found = []
    for trail, sent, stored in differences(body, created):
        if not sent:
            added = isinstance(trail[-1], Item) or trail[-2:-1] in (("labels",), ("annotations",))
            rewritten = added and stored is not None and trail[-1] not in _SERVERS_LABELS
        else:
            rewritten = sent != "null" and (quantity(sent) or sent) != (quantity(stored) or stored)
        if rewritten:
            found.append(describe(trail))
    return tuple(found)
