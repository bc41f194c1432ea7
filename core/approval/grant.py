"""Turns answers into an Approval, without which nothing is written."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass

from core.approval.digest import what_moved
from core.approval.requirements import Requirements, Write, refusals, require_runnable
from core.model.errors import Refused
from core.plan.values import Plan

_SEAL = object()


@dataclass(frozen=True, eq=False)
class Approval:
    write: Write
    asked: bool  # a question may have stood for an hour, so the plan is made again
    seal: InitVar[object]
    watching: bool = False

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only grant() makes an Approval")

    def require_covers(self, write: Write) -> None:
        """Raises unless this is what was approved, and may run now."""
        self.require_same(write)
        if isinstance(write, Plan):
            require_runnable(refusals(write, watching=self.watching))

    def require_same(self, write: Write) -> None:
        """Raises unless this is what was approved, or a fresh plan that does the same."""
        approved = self.write
        if not (isinstance(write, Plan) and isinstance(approved, Plan)):
            if write != approved:
                raise Refused("this is not what was approved")
            return
        dangers = (str(danger) for danger in write.dangers if danger not in approved.dangers)
        if moved := what_moved(approved.digest, write.digest) or next(dangers, None):
            raise Refused(f"the plan is no longer the approved one: {moved}")


def grant(needed: Requirements, answers: Sequence[str] | None = None) -> Approval:
    """`answers` are what the user typed; None when there is nobody to ask."""
    require_runnable(needed.refusals)
    if not needed.asks:
        return Approval(needed.write, False, _SEAL, needed.watching)
    if answers is None and needed.protected:
        raise Refused(f'context "{needed.write.context}" is protected; name it with --context')
    if needed.names:
        agreed = list(answers or ()) == [name.text for name in needed.names]
    else:
        agreed = [answer.lower() for answer in answers or ()] in (["y"], ["yes"])
    if not agreed:
        raise Refused("not approved; nothing was changed")
    return Approval(needed.write, True, _SEAL)


def grant_covered(needed: Requirements) -> Approval:
    """For a part of what the user has approved, which asked for all that this one would."""
    return grant(needed, [name.text for name in needed.names] or ["y"])


def require_approved_digests(digests: Sequence[str], plans: Iterable[Plan]) -> None:
    """One mismatch refuses every project."""
    for plan in plans:
        if digests and plan.digest not in digests:
            nearest = max(digests, key=lambda each: sum(map(str.__eq__, each, plan.digest)))
            moved = what_moved(nearest, plan.digest)
            raise Refused(f"the plan of {plan.project} is not the approved digest's: {moved}")
