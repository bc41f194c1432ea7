"""What all operations share: each is prepared, says what it requires, and runs once approved."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import partial
from typing import Generic, TypeVar

from core.approval.grant import Approval, grant
from core.approval.requirements import Flags, Name, Policy, Requirements, Write, requirements
from core.operations.project import Project
from core.sync.run import Run
from core.sync.run_options import RunOptions

__all__ = ["Approval", "Flags", "Name", "Operation", "Requirements", "Run", "grant"]

Shown = TypeVar("Shown", bound=Write, covariant=True)


class Operation(ABC, Generic[Shown]):
    """A subclass has a `prepare` of its own, which reads and plans, and writes nothing."""

    # False for one that writes records alone. It may go on beside the project's own run, and
    # needs no right to deploy.
    deploys = True

    def __init__(self, project: Project, write: Shown) -> None:
        self.project = project
        self.write = write  # what is shown, and approved

    def requirements(self, flags: Flags | None = None) -> Requirements:
        """`flags` are a command line's; the console has none."""
        return requirements(self.write, self._policy(flags))

    def run(self, approval: Approval, options: RunOptions | None = None) -> Run:
        approval.require_same(self.write)
        work = partial(self._perform, approval=approval, options=options or RunOptions())
        return self.project.begin(work) if self.deploys else Run(work, lambda: None)

    @abstractmethod
    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        """Returns the closing message, or raises a GitopsError."""

    def _policy(self, flags: Flags | None) -> Policy:
        return Policy(
            self.project.reader.config.protected_contexts, flags, self.project.view.protected
        )
