"""What the server will accept, and what will then not work. It informs, and never blocks.

Each check keeps quiet where it cannot be sure. Words come from masked tasks alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from core.observe.values import Lookups, Surroundings
from core.plan.highlights.findings import merged
from core.plan.proposal import Proposal
from core.plan.values import Highlight, Topic
from core.plan.will_fail import missing, nodes, selectors, storage
from core.plan.will_fail.outlook import Outlook


class Forecast:
    """On a sandbox, the nodes' labels and the storage classes are not those of any real cluster."""

    def __init__(
        self, proposal: Proposal, dependencies: Sequence[Proposal] = (), *, sandbox: bool = False
    ) -> None:
        self._outlook = outlook = Outlook(proposal, dependencies)
        self._sandbox = sandbox
        self._needs = list(missing.needs_at_risk(outlook))
        self._claims = [] if sandbox else list(storage.new_claims(outlook))
        self._services = list(selectors.services_at_risk(outlook))

    def lookups(self) -> Lookups:
        """None at all, unless a workload changes."""
        outlook = self._outlook
        if not outlook.starting:
            return Lookups()
        return Lookups(
            frozenset(need.key for _, need in self._needs if not outlook.decides(need.key)),
            frozenset(each.query for each in self._services),
            nodes=any(map(nodes.is_scheduled, outlook.starting)),
            storage=bool(self._claims),
        )

    def highlights(self, seen: Surroundings) -> Iterator[Highlight]:
        outlook = self._outlook
        findings = (
            *missing.findings(self._needs, outlook, seen),
            *storage.findings(self._claims, outlook, seen),
            *nodes.findings(outlook, seen, sizes_alone=self._sandbox),
            *selectors.findings(self._services, outlook, seen),
        )
        return merged(Topic.WILL_FAIL, findings)
