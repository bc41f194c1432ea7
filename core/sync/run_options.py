"""How a run goes. None of it alters what the run does, so none of it is in the digest."""

from __future__ import annotations

from msgspec import Struct


class RunOptions(Struct, frozen=True):
    wait: bool = True
    pause: bool = False
    timeout: float | None = None
    plan_again: bool = False  # time has passed since the plan was made
    gives_way: bool = False  # to another run of the project, which will do the same
