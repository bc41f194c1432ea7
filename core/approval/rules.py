"""Which approvals, freezes and protection hold for a plan, and what its run records of them.

They belong to the cluster. A config names it by a context, but a kubeconfig may call it anything,
so the records keep each name under which rules were found, and the files that set them.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec import Struct, field

from core.approval.values import Rules
from core.config.contexts import is_among
from core.config.values import ContextSettings, Window
from core.model.errors import ClusterError
from core.model.keys import ObjectKey
from core.records.inventory import Lineage


class RuleBook(Struct, frozen=True, eq=False):
    """What Git says today."""

    contexts: tuple[ContextSettings, ...] = ()
    sync_windows: tuple[Window, ...] = ()
    repository_id: str = ""
    files: tuple[str, ...] = ()  # the configs that were read
    committed: bool = True
    is_deleted: Callable[[str], bool] = lambda file: False  # from the commit. It blocks.


class RulesSource(Struct, frozen=True):
    repository: str = ""
    files: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()


class RecordedRules(Struct, frozen=True):
    rules: Rules = field(default_factory=Rules)
    source: RulesSource | None = None  # None: recorded by a release that kept none

    @classmethod
    def of(cls, lineage: Lineage, inventory: ObjectKey) -> RecordedRules:
        try:
            source = msgspec.json.decode(lineage.rules_from or "null", type=RulesSource | None)
        except msgspec.DecodeError:
            source = None
        return cls(read_rules(lineage.rules, inventory), source)

    def annotations(self) -> tuple[str | None, str | None]:
        """For a Lineage's `rules` and `rules_from`."""
        if self.rules == Rules():
            return None, None
        source = msgspec.json.encode(self.source).decode() if self.source else None
        return msgspec.json.encode(self.rules).decode(), source


def read_rules(recorded: str | None, inventory: ObjectKey) -> Rules:
    try:
        return msgspec.json.decode(recorded, type=Rules) if recorded else Rules()
    except msgspec.DecodeError:
        raise ClusterError(f"{inventory}: the annotation gitops-tui/rules is damaged") from None


def configured_rules(book: RuleBook, names: Iterable[str]) -> RecordedRules:
    """For a cluster with all of these names. Where several entries match, all hold."""
    ruling = [each for each in book.contexts if each.has_rules]
    known = sorted({name for name in names if is_among(name, (each.name for each in ruling))})
    matching = [each for each in ruling if any(is_among(name, [each.name]) for name in known)]
    rules = Rules(
        max((each.approvals for each in matching), default=0),
        tuple(dict.fromkeys(each.approvers for each in matching if each.approvals)),
        (*(window for each in matching for window in each.freezes), *book.sync_windows),
        any(each.protected for each in matching),
    )
    files = tuple(sorted({each.file for each in matching}))
    return RecordedRules(rules, RulesSource(book.repository_id, files, tuple(known)))


def speaks_for(book: RuleBook, configured: RecordedRules, recorded: RecordedRules) -> bool:
    """Whether the config is the one that set the recorded rules, and so may change them."""
    if (source := recorded.source) is None:
        # Rules for other contexts alone may well be these, under another name for the cluster.
        matches = configured.source is not None and bool(configured.source.contexts)
        for_others = not matches and any(each.has_rules for each in book.contexts)
        return bool(book.files or book.sync_windows) and not for_others

    def is_covered(file: str) -> bool:
        if file in book.files:
            return True
        if posixpath.isabs(file):  # outside Git, where nothing tells what became of it
            return any(each.has_rules for each in book.contexts)
        return source.repository == book.repository_id and book.is_deleted(file)

    return all(map(is_covered, source.files))


class RulesInForce(Struct, frozen=True):
    configured: Rules = field(default_factory=Rules)
    recorded: Rules = field(default_factory=Rules)
    of_others: tuple[Rules, ...] = ()
    to_record: RecordedRules = field(default_factory=RecordedRules)

    @property
    def all(self) -> tuple[Rules, ...]:
        return (self.recorded, self.configured, *self.of_others)

    @property
    def approvers(self) -> tuple[str, ...]:
        """A signer must be in each of these lists."""
        return tuple(dict.fromkeys(listed for rules in self.all for listed in rules.approvers))

    @property
    def change(self) -> Rules | None:
        """The rules that a run leaves, if that needs approval."""
        new = self.to_record.rules
        return new if self.recorded.needs_review_as(new) else None


def rules_in_force(
    book: RuleBook,
    context: str,
    own: RecordedRules | None,
    related: Sequence[RecordedRules],
    owners: Sequence[RecordedRules],
    *,
    is_latest_commit: bool,
) -> RulesInForce:
    """`own` is None for a project that is new in the cluster.

    `related` are of the same repository or namespace; `owners` hold objects that the plan takes.
    """
    recorded = own or RecordedRules()
    alike = [r.source for r in related if r.source and r.source.repository == book.repository_id]
    sources = filter(None, (recorded.source, *alike))
    configured = configured_rules(book, (context, *(n for each in sources for n in each.contexts)))

    def binds(other: RecordedRules) -> bool:
        """A project that has rules of its own, or the same config, is governed by those."""
        if own is None:
            return True
        same_repository = other.source is None or other.source.repository == book.repository_id
        return own.rules == Rules() and not (
            same_repository and speaks_for(book, configured, other)
        )

    may_change = recorded.rules == Rules() or (
        book.committed and is_latest_commit and speaks_for(book, configured, recorded)
    )
    others = (*(each for each in related if each.rules != Rules() and binds(each)), *owners)
    return RulesInForce(
        configured.rules,
        recorded.rules,
        tuple(dict.fromkeys(each.rules for each in others)),
        configured if may_change else recorded,
    )
