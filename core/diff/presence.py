"""Which projects two commits share, and which were added or removed."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from core.diff.declared import may_be_among
from core.diff.sides import Version
from core.diff.values import ProjectDiff
from core.model.errors import GitopsError

_Versions = tuple[Version | None, Version | None]  # the base's, and the other


def paired(
    old: dict[str, Version], new: dict[str, Version], continues: Callable[[Version, Version], bool]
) -> dict[str, _Versions]:
    """`continues(was, now)` says whether one is the other, renamed."""
    if len(old) == len(new) == 1:
        (was,), (now,) = old.values(), new.values()
        if not (was.project.name or now.project.name):
            return {now.label: (was, now)}
    left = dict(old)
    pairs: dict[str, _Versions] = {}
    labels = {version.identity: label for label, version in old.items()}
    for label, now in new.items():
        is_same = label in old and old[label].identity == now.identity
        pairs[label] = left.pop(label if is_same else labels.get(now.identity, ""), None), now
    for label, now in new.items():
        renamed = (name for name, was in left.items() if continues(was, now))
        if pairs[label][0] is None and (former := next(renamed, None)):
            pairs[label] = left.pop(former), now
    return pairs | {f"{n} (old)" if n in pairs else n: (was, None) for n, was in left.items()}


def without_false_absences(
    results: tuple[ProjectDiff, ...], pairs: dict[str, _Versions], failed: bool
) -> Iterator[ProjectDiff]:
    """A project is not added or removed just because the one that declares it is broken."""
    sides = [[v.project for pair in pairs.values() if (v := pair[side])] for side in (0, 1)]
    for result, (old, new) in zip(results, pairs.values(), strict=True):
        only = None if old and new else old or new
        if only and may_be_among(only.project, sides[new is None], failed):
            error = GitopsError("a project that may hold or declare it cannot be built")
            yield ProjectDiff(result.name, base=result.base, error=error, error_in_base=old is None)
        else:
            yield result
