"""What the history says of a commit or an object. Runs are written oldest first."""

import pytest

from core.approval.requirements import Flags, Policy, requirements
from core.model.structs import replace
from core.plan.values import Action, Rollback
from core.records.past_syncs import last_to_touch, rollback_of
from core.records.values import SyncDetails
from core.sync.events import Outcome
from tests.console import stills


def history(runs):
    """Such as "sync:a rollback:b:failed". A commit's content is its first letter."""
    records = []
    for number, (what, commit, *rest) in enumerate((run.split(":") for run in runs.split()), 1):
        outcome = next((Outcome(word) for word in rest if word != "partial"), Outcome.SUCCEEDED)
        fields = {"what": what, "commit": commit, "partial": "partial" in rest}
        records.append(stills.record(number, outcome, "", details=SyncDetails(commit[0]), **fields))
    return records[::-1]


@pytest.mark.parametrize(
    ("runs", "commit", "held_at", "undone"),
    [
        ("sync:a sync:b", "b", None, False),
        ("sync:a sync:b rollback:a", "b", None, True),
        ("sync:a sync:b:failed rollback:a", "b", None, True),
        ("sync:a sync:b rollback:a:failed", "b", None, True),
        ("sync:a sync:b rollback:a:refused", "b", None, False),
        ("sync:a sync:b sync:c rollback:a", "b", None, True),
        ("sync:a sync:b rollback:a", "b-with-a-new-readme", None, True),
        ("sync:a sync:b rollback:a", "c", "c", True),
        ("sync:a sync:b rollback:a", "c", "b", False),
        ("sync:a sync:b rollback:a", "a-by-git-revert", "b", False),
        ("sync:z sync:a sync:b rollback:a", "z", None, False),
        ("sync:a sync:b rollback:a prune:b", "b", None, True),
        ("sync:a sync:b rollback:a sync:b:partial", "b", None, True),
        ("sync:a sync:b rollback:a sync:b:failed", "b", None, True),
        ("sync:a sync:b rollback:a sync:b", "b", None, False),
        ("sync:a sync:b rollback:a sync:c", "b", None, True),
    ],
)
def test_what_a_rollback_undid(runs, commit, held_at, undone):
    found = rollback_of(history(runs), commit, commit[0], held_at)
    assert (found and (found.who, found.to)) == (("deploy@bastion", "a") if undone else None)


def test_it_takes_the_typed_name_and_flags_still_answer():
    plan = stills.plan(stills.TASKS[:2])
    undone = replace(plan, rolled_back=Rollback("ci", stills.NOW, "a"))
    assert requirements(plan, Policy()).names == ()
    assert [name.text for name in requirements(undone, Policy()).names] == ["prod-eu"]
    assert not requirements(undone, Policy(flags=Flags(yes=True))).asks


@pytest.mark.parametrize(
    ("newest", "found"),
    [
        (SyncDetails(unlisted=0), (1, True)),
        (SyncDetails(touched=((Action.UPDATE, stills.WEB),), unlisted=9), (2, True)),
        (SyncDetails(unlisted=9), (2, False)),
        (SyncDetails(), (2, False)),
        (None, (2, False)),
    ],
)
def test_a_run_with_an_incomplete_list_may_have_touched_anything(newest, found):
    second, first = history("sync:a sync:b")
    first = replace(first, details=SyncDetails("a", ((Action.CREATE, stills.WEB),), 0))
    record, certain = last_to_touch([replace(second, details=newest), first], stills.WEB)
    assert (record.number, certain) == found
