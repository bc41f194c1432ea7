"""Releases that Helm still holds, of objects that this project has taken over."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from core.build.helm_release import ReleaseName, helm_release_of
from core.model.keys import ObjectKey
from core.observe.values import Observed
from core.plan.desired.objects import Desired
from core.plan.reasons import Cause, Reason
from core.plan.values import Action, Options, Task


class TakeOver(NamedTuple):
    forgotten: list[ObjectKey]  # Helm's records that the run relabels
    notices: list[Reason]
    obstacles: list[Reason]


def plan_take_over(
    tasks: Sequence[Task], desired: Desired, observed: Observed, options: Options
) -> TakeOver:
    found = TakeOver([], [], [])
    if not observed.helm_records:
        return found
    ours: set[ReleaseName | None] = set()
    annotated: set[ReleaseName | None] = set()
    for task in tasks:
        wanted = desired.objects.get(task.key)
        if wanted and task.uid and task.action is not Action.BLOCKED and not wanted.implied:
            annotated.add(helm_release_of(observed.live.found(task.key)))
            ours.add(wanted.manifest.release.name if wanted.manifest.release else None)
    for name, (records, doubt) in sorted(observed.helm_records.items()):
        if name not in ours | annotated or not (records or doubt):
            continue
        if options.forget_helm_release and doubt:
            found.obstacles.append(Cause.HELM_RECORDS_UNREADABLE.of(name, doubt))
        elif options.forget_helm_release:
            found.forgotten.extend(records)
            found.notices.append(Cause.HELM_RELEASE_FORGOTTEN.of(name, len(records)))
        elif records or name in annotated:
            found.notices.append(Cause.HELM_RELEASE_REMAINS.of(name))
    return found
