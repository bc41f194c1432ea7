"""A plan's counts and summary, and what is said of each task."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from core.model.text import counted
from core.plan.reasons import Cause, Reason
from core.plan.values import APPLYING, Action, Plan, Rollback, Task
from tui.presentation.lines import Line, joined, plain
from tui.presentation.signs import ACTIONS, Look

_TAKEN_A_LINE = 5
_WEIGHTY = (Cause.SET_BY_HAND, Cause.SURPLUS, Cause.TAKES_UNSEEN)
# The console's option for each inventory policy, and the policy that each hindrance needs.
ADOPTIONS = {"adopt_if_no_inventory": "adopt", "adopt_all": "adopt from other projects"}
ADOPTED_BY = {
    **dict.fromkeys((Cause.UNOWNED, Cause.CONTROLLED), "adopt_if_no_inventory"),
    **dict.fromkeys((Cause.OTHER_PROJECT, Cause.OTHER_INVENTORY, Cause.NAMESAKE), "adopt_all"),
}


class Remark(NamedTuple):
    sign: str
    text: str
    role: str


def sync_state(plan: Plan) -> Look:
    if plan.differs:
        return Look("~", "out of sync", "changed")
    return Look("=", "in sync", "good") if plan.in_sync else Look("?", "unknown", "warning")


def _tally(plan: Plan, *left_out: Action) -> Iterator[tuple[Action, int]]:
    return ((a, plan.counts[a]) for a in ACTIONS if plan.counts[a] and a not in left_out)


def signs(plan: Plan) -> Line:
    """Such as "+1 ~2 -1"."""
    tally = _tally(plan, Action.UNCHANGED, Action.HOOK)
    return joined(([(f"{ACTIONS[a].sign}{n}", ACTIONS[a].role)] for a, n in tally), " ")


def amount(action: Action, count: int) -> Line:
    if action is Action.HOOK:
        text = counted(count, "hook")
    elif action in (*APPLYING, Action.PRUNE):
        text = f"{count} to {action}"
    else:
        text = f"{count} {'kept' if action is Action.KEEP else action}"
    return [(text, ACTIONS[action].role)]


def counts(plan: Plan) -> Line:
    """Such as "1 to create, 2 to update, 1 hook"."""
    return joined((amount(*each) for each in _tally(plan, Action.UNCHANGED)), ", ")


def summary(plan: Plan) -> str:
    if plan.options.prune_only and plan.in_sync and not plan.tasks:
        return "Nothing to prune"  # it has not looked at whether the rest is in sync
    every = plain(joined((amount(*each) for each in _tally(plan)), ", "))
    return f"{sync_state(plan).word.capitalize()}: {every or 'no objects'}"


def action_label(task: Task) -> Line:
    look = ACTIONS[task.action]
    return [(f"{look.sign} {look.word:7} ", look.role)]


def in_console(reason: Reason | str) -> str:
    """What a command line has flags for, the console has options in the dialog."""
    if isinstance(reason, str):
        return reason
    if reason.cause is Cause.PRUNING_OFF:
        return str(reason).replace("--no-prune", 'the option "prune"')
    words = reason.worded(lambda switch: f'"{switch}"'.replace("_", " "), "switch on")
    for policy, option in ADOPTIONS.items():
        words = words.replace(f"--inventory-policy {policy}", f'the option "{option}"')
    return f"{words} (flags are given when the console starts)" if " --" in words else words


def rolled_back(rollback: Rollback, when: Callable[[float], str]) -> str:
    to = f" to {rollback.to[:7]}" if rollback.to else ""
    return f"This was rolled back{to} by {rollback.who} at {when(rollback.time)}"


def is_worth_showing(task: Task) -> bool:
    return task.action is not Action.UNCHANGED or bool(task.surplus or task.warnings)


def remarks(task: Task, word: Callable[[Reason], str] = str, *, notes: bool = True) -> list[Remark]:
    """Why it is as it is, what follows from it, and what else is worth knowing.

    Without `notes`, only those that bear on an approval.
    """
    found = []
    if task.reason:
        found.append(Remark("·", word(task.reason), ACTIONS[task.action].role))
    if task.renamed_from:
        found.append(Remark("·", f"renamed from {task.renamed_from.name}", "dim"))
    if task.renamed_to:
        found.append(Remark("·", f"renamed to {task.renamed_to.name}", "dim"))
    found += [Remark("→", text, "warning") for text in task.impact]
    taken = [str(each.key) for each in task.takes if not each.derived]
    for n in range(0, len(taken), _TAKEN_A_LINE):  # a long line would be clipped
        text = f"takes with it: {', '.join(taken[n : n + _TAKEN_A_LINE])}"
        found.append(Remark("-", text, "removed"))
    found += [Remark("!", f"the server warns: {text}", "warning") for text in task.warnings]
    for note in task.notes:
        if note.cause in _WEIGHTY:
            found.append(Remark("!", word(note), "warning"))
        elif notes:
            found.append(Remark("·", word(note), "dim"))
    return found
