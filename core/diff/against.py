"""`diff --against`: the projects of one environment, against those of another."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress

from core.config.urls import hide_credentials
from core.config.values import Selection
from core.diff.pairing import Environment, pair_objects
from core.diff.project import Pair, Side, compare_all
from core.diff.sides import Checkouts, Load, Version, versions_of
from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError, NoSuchProject
from core.model.keys import ObjectKey
from core.model.structs import replace


def diff_against(selection: Selection, folder: str, load: Load) -> Diff:
    """`folder` is the base. If there is none of that name, it names another project of SOURCE."""
    if not folder:
        raise GitopsError("--against needs a folder")
    selection = replace(selection, confined=not selection.allow_exec)
    new = versions_of(selection, load(selection))
    old = _versions_in(replace(selection, name=None), folder, load)
    base, checkouts = hide_credentials(folder), Checkouts()
    partners = partners_of(old, base, new, hide_credentials(selection.source))
    alone = [] if selection.project else [name for name in old if name not in partners.values()]
    if not partners:
        raise GitopsError(
            f"no project of SOURCE ({', '.join(new)}) is like one of {base} ({', '.join(old)}); "
            "choose one with --project, or name the two projects' own folders"
        )

    def work(was: Version | None, now: Version | None, label: str) -> Pair | ProjectDiff:
        sides = []
        for version in (now, was):
            try:
                sides.append(Side(version, version.snapshot(checkouts)) if version else None)
            except GitopsError as error:
                return ProjectDiff(label, base=base, error=error, error_in_base=bool(sides))
        shown = f"{base}, {was.label}" if was and len(old) > 1 else base
        return Pair(sides[1], sides[0], shown, across_environments=True)

    pairs = [work(old.get(partners.get(name, "")), now, name) for name, now in new.items()]
    return Diff(compare_all([*pairs, *(work(old[name], None, name) for name in alone)]))


def _versions_in(selection: Selection, folder: str, load: Load) -> dict[str, Version]:
    own = replace(selection, source=folder, config=None)
    tries = [] if os.path.exists(folder) else [replace(selection, project=folder)]
    for other in (*tries, own):
        with suppress(NoSuchProject):
            return versions_of(other, load(other))
    whole = replace(own, project=None)
    return versions_of(whole, load(whole))


def partners_of(
    old: Collection[str], old_name: str, new: Collection[str], new_name: str
) -> dict[str, str]:
    """Projects are paired by their names, the way objects are."""
    if len(old) == len(new) == 1:
        return dict(zip(new, old, strict=True))
    sides = (
        Environment(name, {ObjectKey("", "", "", label): None for label in versions})
        for name, versions in ((old_name, old), (new_name, new))
    )
    return {now.name: was.name for now, was in pair_objects(*sides).items()}
