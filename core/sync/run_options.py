"""How a run goes. None of it alters what the run does, so none of it is in the digest."""

from __future__ import annotations

from msgspec import Struct

from core.config.values import ProjectConfig
from core.model.deadline import Deadline


class RunOptions(Struct, frozen=True):
    wait: bool = True
    pause: bool = False
    timeout: float | None = None
    plan_again: bool = False  # time has passed since the plan was made
    gives_way: bool = False  # to another run of the project, which will do the same

    def limit(self) -> Deadline:
        """Of what begins now."""
        return Deadline.after(self.timeout, "--timeout")


def reconcile_deadline(config: ProjectConfig, limit: Deadline) -> Deadline:
    return min(Deadline.after(config.reconcile_timeout, "reconcile_timeout"), limit)
