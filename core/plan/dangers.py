"""Signs that a plan is an accident."""

from __future__ import annotations

from collections.abc import Iterator

from core.model.text import counted, some_of
from core.observe.values import Observed
from core.plan.desired.inputs import Inputs
from core.plan.desired.objects import Desired
from core.plan.reasons import Cause, Reason
from core.plan.values import Action, Task
from core.records.inventory import Inventory
from core.records.releases import read_releases

_SMALLEST_GUARDED_INVENTORY = 10


def find_dangers(
    inputs: Inputs,
    inventory: Inventory,
    *,
    reclaimed: int,
    empty: bool,
    prunes: int,
    descends: bool | None,
    handed_over: int = 0,
    is_moved: bool = False,
) -> tuple[list[Reason], list[str]]:
    """The dangers, and the mere warnings."""
    dangers, warnings = list[Reason](), list[str]()
    owned, lineage, identity = (
        len(inventory.entries) + reclaimed - handed_over,
        inventory.lineage,
        inputs.identity,
    )
    dangers += size_dangers(owned, prunes, empty=empty and bool(owned or inventory.head is None))
    if lineage.repository_id is not None and not identity.has_origin(lineage.repository_id):
        origins = (
            origin or "a folder outside Git"
            for origin in (lineage.repository_id, identity.repository_id)
        )
        dangers.append(Cause.OTHER_ORIGIN.of(*origins))
    elif lineage.path is not None and lineage.path != identity.path and not is_moved:
        dangers.append(Cause.OTHER_PATH.of(lineage.path or ".", identity.path or "."))
    if found := inputs.config.found:
        dangers += map(Cause.OTHER_BRANCH.of, found.other_branches)
    if lineage.commit and descends is not True:
        revision, last = inputs.snapshot.revision, lineage.commit[:7]
        if descends is None:
            warnings.append(
                f"cannot tell whether {revision} descends from {last}, the last one synced: "
                "this is not a full clone, and its origin does not tell"
            )
        else:
            dangers.append(Cause.STALE_CLONE.of(revision, last))
    return dangers, warnings


def size_dangers(owned: int, prunes: int, *, empty: bool) -> Iterator[Reason]:
    if empty:
        loss = counted(prunes, "object")
        yield Cause.EMPTIED_BUILD.of(loss) if prunes else Cause.EMPTY_BUILD.of()
    elif owned >= _SMALLEST_GUARDED_INVENTORY and prunes * 2 > owned:
        yield Cause.MASS_PRUNE.of(prunes, owned)


def recipe_dangers(desired: Desired, observed: Observed, tasks: list[Task]) -> Iterator[Reason]:
    """The files are not all that a build is made of."""
    inputs, pruned = desired.inputs, [task.key for task in tasks if task.action is Action.PRUNE]
    if run := inputs.restores:
        if run.details and run.details.content != desired.content:
            yield Cause.NOT_AS_SYNCED.of(inputs.snapshot.revision)
        return
    if kept := [str(key) for key in pruned if key in observed.ownership.in_last_recipe]:
        yield Cause.OTHER_RECIPE.of(some_of(kept))
    elif pruned and not observed.inventory.lineage.recipe and inputs.build.releases:
        held = read_releases(observed.inventory.lineage.releases).keys()
        if held and held.isdisjoint(release.name for release in inputs.build.releases):
            yield Cause.OTHER_RELEASE.of(some_of(list(map(str, held))))
