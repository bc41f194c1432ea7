"""Which objects a partial sync covers."""

from __future__ import annotations

import hashlib
from collections.abc import Collection

from core.cluster.values import Discovery
from core.model.fast_json import canonical
from core.model.key_patterns import matches
from core.model.keys import ObjectKey
from core.plan.desired.objects import Desired
from core.plan.values import Options


def _matches(pattern: str, key: ObjectKey, discovery: Discovery) -> bool:
    resource = discovery.find(*key.group_kind)
    return matches(pattern, key, (resource.plural, *resource.short_names) if resource else ())


def select(keys: Collection[ObjectKey], options: Options, discovery: Discovery) -> set[ObjectKey]:
    if not options.partial:
        return set(keys)

    def matching(patterns: tuple[str | ObjectKey, ...]) -> set[ObjectKey]:
        exact = {pattern for pattern in patterns if isinstance(pattern, ObjectKey)}
        written = [pattern for pattern in patterns if isinstance(pattern, str)]
        return {k for k in keys if k in exact or any(_matches(p, k, discovery) for p in written)}

    chosen = matching(options.only) if options.only else set(keys)
    return chosen - matching(options.exclude) if options.exclude else chosen


def unmatched(keys: Collection[ObjectKey], options: Options, discovery: Discovery) -> set[str]:
    written = [each for each in (*options.only, *options.exclude) if isinstance(each, str)]
    return {each for each in written if not any(_matches(each, key, discovery) for key in keys)}


def to_compare(desired: Desired, options: Options, discovery: Discovery) -> list[ObjectKey]:
    """The objects in Git that a plan with these options covers."""
    chosen = select(desired.objects, options, discovery)
    return [
        key
        for key, each in desired.objects.items()
        if key in chosen and (options.hooks or not each.is_hook)
        # A misspelt kind makes the real object look as if it had left Git, so it stops `prune`.
        if not options.prune_only or each.is_unidentified
    ]


def selection_hash(content: str, options: Options) -> str | None:
    """Names what a partial sync released. None for a whole one."""
    if not options.partial:
        return None
    patterns = [sorted(map(str, given)) for given in (options.only, options.exclude)]
    return hashlib.sha256(canonical([content, patterns])).hexdigest()[:32]
