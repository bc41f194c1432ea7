"""What must be pressed, typed or passed for a write. The riskier it is, the more is asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct

from core.config.contexts import is_among, listed_in
from core.edit.values import EditPlan
from core.jenkins.values import JenkinsAction
from core.model.errors import Refused
from core.model.text import counted
from core.model.times import format_time
from core.plan.reasons import Cause
from core.plan.values import DELETING, Action, Plan, RecordChange, RestartPlan

Write = Plan | RestartPlan | JenkinsAction | RecordChange | EditPlan

_MOST_REFUSALS = 10


class Flags(Struct, frozen=True):
    """What a command line said in advance."""

    yes: bool = False
    digests: tuple[str, ...] = ()
    context: str | None = None
    watching: bool = False  # --watch


class Policy(Struct, frozen=True):
    protected_contexts: tuple[str, ...] = ()
    flags: Flags | None = None  # None in the console
    protected: bool = False  # by the cluster's records, whatever the context is called


class Name(Struct, frozen=True):
    """Something to type in full."""

    of: str
    text: str
    why: str


class Requirements(Struct, frozen=True, eq=False):
    write: Write
    refusals: tuple[str, ...]  # why no answer will do
    asks: bool  # False: the flags have answered
    names: tuple[Name, ...]  # to type in turn; with none, `y` is enough
    protected: bool
    watching: bool = False


def _is_named(context: str, flag: str | None, protected: Iterable[str]) -> bool:
    """By its name, or by the very pattern that protects it. A wider one, such as *, will not do."""
    given = listed_in(flag)
    return context in (flag, *given) or is_among(context, set(given).intersection(protected))


def requirements(write: Write, policy: Policy, *, signs: bool = False) -> Requirements:
    """With `signs`, for signing the plan and not for running it."""
    flags, plan = policy.flags, write if isinstance(write, Plan) else None
    recorded = policy.protected or (plan is not None and plan.gate.protected)
    protected = recorded or is_among(write.context, policy.protected_contexts)
    deletions = [task for task in plan.tasks if task.action in DELETING] if plan else []
    deletes = bool(deletions) or (isinstance(write, JenkinsAction) and write.deletes)
    # A box is ticked too easily: in the console, typing does what --allow-dangerous does.
    accident = flags is None and plan is not None and bool(plan.dangers)
    risks = {
        "it was rolled back": plan is not None and plan.rolled_back is not None,
        "it deletes": deletes,
        "it is protected": protected,
        "it is unusual": accident,
        "it adopts": plan is not None and plan.options.inventory_policy is not None,
        "it retires the project": flags is None and plan is not None and plan.options.retire,
    }
    names = [Name("context", write.context, why) for why, holds in risks.items() if holds][:1]
    if flags is None:
        names += [
            Name(task.key.kind, task.key.name, "it can lose data")
            for task in deletions
            if task.dangerous
        ]
        answered = False
    else:
        agreed = flags.yes or (plan is not None and plan.digest in flags.digests)
        named = _is_named(write.context, flags.context, policy.protected_contexts)
        answered = agreed and (not protected or named)
    # The console and --watch ask for signatures and wait; a one-off command does not.
    watching = flags is not None and flags.watching
    if plan is None or signs:  # what stops this user from running it may not stop the runner
        stops: tuple[str, ...] = ()
    else:
        stops = refusals(plan, waits=flags is None or watching, watching=watching)
    return Requirements(write, stops, not answered, tuple(names), protected, watching)


def refusals(plan: Plan, *, waits: bool = False, watching: bool = False) -> tuple[str, ...]:
    """Why a run of this plan is refused before its first write."""
    stuck = (Action.BLOCKED, Action.UNKNOWN)
    reasons = [f"{t.key} is {t.action}: {t.reason}" for t in plan.tasks if t.action in stuck]
    if not plan.options.allow_dangerous:
        reasons += [str(Cause.ACCIDENT.of(danger)) for danger in plan.dangers]
    return (*map(str, plan.obstacles), *reasons, *_at_the_gate(plan, waits, watching))


def awaits_signatures(plan: Plan) -> bool:
    return plan.has_work and bool(plan.gate.missing) and not plan.options.break_glass


def _at_the_gate(plan: Plan, waits: bool, watching: bool) -> Iterator[str]:
    gate, freeze = plan.gate, plan.gate.freeze
    if not plan.has_work or plan.options.break_glass:
        return
    if freeze and (watching or not freeze.manual_passes):
        end = f"until {format_time(freeze.until)}" if freeze.until else "until it is lifted"
        yield f"frozen {end}{f' by {freeze.who}' if freeze.who else ''}: {freeze.reason}"
    if gate.missing and not waits:
        signed = f" ({', '.join(gate.signers)})" if gate.signers else ""
        yield (
            f"it has {len(gate.signers)} of {counted(gate.needed, 'approval')}{signed}; "
            f"to sign it, run `gitops-tui approve --approve {plan.digest}` with the same flags"
        )


def require_runnable(stops: tuple[str, ...]) -> None:
    if stops:
        more = [f"and {len(stops) - _MOST_REFUSALS} more"] if stops[_MOST_REFUSALS:] else []
        raise Refused("\n".join((*stops[:_MOST_REFUSALS], *more)))
