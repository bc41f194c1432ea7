"""Several operations under one confirmation, which asks for all that any of them would."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from core.approval.grant import grant_covered
from core.operations.operation import Approval, Operation, Requirements
from core.plan.values import RecordChange

Each = TypeVar("Each", bound=Operation[Any])


class Together(Generic[Each]):
    def __init__(self, title: str, operations: Sequence[Each]) -> None:
        self.operations = tuple(operations)
        self._needs = [each.requirements() for each in operations]
        contexts = dict.fromkeys(each.write.context for each in operations)
        self.write = RecordChange(", ".join(contexts), title)

    def requirements(self) -> Requirements:
        """A context's name is typed once, however many of them ask for it."""
        names = {
            (name.of, name.text, None if name.of == "context" else id(needs)): name
            for needs in self._needs
            for name in needs.names
        }
        refusals = tuple(refusal for needs in self._needs for refusal in needs.refusals)
        protected = any(needs.protected for needs in self._needs)
        return Requirements(self.write, refusals, True, tuple(names.values()), protected)

    def approvals(self, approval: Approval) -> dict[Each, Approval]:
        approval.require_same(self.write)
        return {
            operation: grant_covered(needs)
            for operation, needs in zip(self.operations, self._needs, strict=True)
        }
