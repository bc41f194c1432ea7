"""Which kinds admission may rewrite. For those, only a dry-run can say "unchanged"."""

from __future__ import annotations

from msgspec import Struct

from core.model.resources import Resource


class Admission(Struct, frozen=True):
    matched: frozenset[tuple[str, str]] = frozenset({("*", "*")})  # groups and plurals
    versions: frozenset[str] = frozenset()  # so that any change to a mutator shows

    def may_rewrite(self, resource: Resource) -> bool:
        if not self.matched:
            return False
        groups, plurals = ("*", resource.group), ("*", "*/*", resource.plural)
        return any((group, plural) in self.matched for group in groups for plural in plurals)
