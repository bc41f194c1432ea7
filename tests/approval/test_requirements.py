"""What each write needs, and what an approval then covers. No cluster."""

import pytest

from core.approval.grant import Approval, grant, require_approved_digests
from core.approval.requirements import Flags, Policy, requirements
from core.model.errors import Refused
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.reasons import Cause
from core.plan.values import RestartPlan
from tests.support.planning import body, live, plan_of

STAYS = body("ConfigMap/stays")
CREATES = plan_of([STAYS])
PRUNES = plan_of([STAYS], [live("Secret/s")])
LOSES_DATA = plan_of([STAYS], [live("PersistentVolumeClaim/data")], allow_dangerous=True)
TAKES_DATA = plan_of(
    [STAYS],
    [live("Widget/db")],
    [live("PersistentVolumeClaim/data", None, ["Widget/db"])],
    allow_dangerous=True,
)
EMPTY, EMPTY_ALLOWED = plan_of([], [live(STAYS)]), plan_of([], [live(STAYS)], allow_dangerous=True)
BLOCKED = plan_of([STAYS], said={"ConfigMap/stays": {"refusal": "no"}})
RESTART = RestartPlan(ObjectKey("apps", "Deployment", "ns", "web"), "staging", "uid", ())
PROTECTED = ("stag*",)
YES = Flags(yes=True)

# The write, the policy, and what must be answered: nothing, y, or names.
NEEDS = {
    "console": (CREATES, Policy(), "y"),
    "console, a delete": (PRUNES, Policy(), "staging"),
    "console, protected": (CREATES, Policy(PROTECTED), "staging"),
    "console, data": (LOSES_DATA, Policy(), "staging data"),
    "console, data taken along": (TAKES_DATA, Policy(), "staging db"),
    "console, an accident": (EMPTY_ALLOWED, Policy(), "staging"),
    "console, a restart": (RESTART, Policy(), "y"),
    "console, a protected restart": (RESTART, Policy(PROTECTED), "staging"),
    "prompt": (CREATES, Policy(flags=Flags()), "y"),
    "prompt, data": (LOSES_DATA, Policy(flags=Flags()), "staging"),
    "--yes": (LOSES_DATA, Policy(flags=YES), ""),
    "--approve": (PRUNES, Policy(flags=Flags(digests=(PRUNES.digest,))), ""),
    "--approve of another": (PRUNES, Policy(flags=Flags(digests=(CREATES.digest,))), "staging"),
    "--yes, protected": (CREATES, Policy(PROTECTED, YES), "staging"),
    "--yes --context": (CREATES, Policy(PROTECTED, Flags(yes=True, context="staging")), ""),
    "--context alone": (CREATES, Policy(PROTECTED, Flags(context="staging")), "staging"),
}


@pytest.mark.parametrize(("write", "policy", "answers"), NEEDS.values(), ids=NEEDS)
def test_only_the_right_answers_approve(write, policy, answers):
    needed, right = requirements(write, policy), answers.split()
    assert grant(needed, right).asked == bool(right)
    for wrong in (None, [], ["n"], right[:-1], ["staging"] if right == ["y"] else ["y"]):
        if right:
            with pytest.raises(Refused):
                grant(needed, wrong)


@pytest.mark.parametrize(("plan", "why"), [(BLOCKED, "is blocked"), (EMPTY, "--allow-dangerous")])
def test_no_answer_approves_a_plan_that_cannot_run(plan, why):
    with pytest.raises(Refused, match=why):
        grant(requirements(plan, Policy(flags=YES)), ["staging"])


def test_an_approval_covers_its_own_write_alone():
    approval = grant(requirements(CREATES, Policy(flags=YES)))
    approval.require_covers(plan_of([STAYS]))
    for other in (PRUNES, RESTART, plan_of([STAYS], denied=["create"])):
        with pytest.raises(Refused):
            approval.require_covers(other)


def test_a_danger_that_appears_after_the_approval_voids_it():
    """The digest covers no danger: another sync can make this clone stale, and change no task."""
    approval = grant(requirements(LOSES_DATA, Policy(flags=YES)))
    stale = replace(LOSES_DATA, dangers=(Cause.STALE_CLONE.of("abc", "def"),))
    with pytest.raises(Refused, match="no longer the approved one: abc does not descend"):
        approval.require_covers(stale)
    grant(requirements(stale, Policy(flags=YES))).require_covers(stale)


def test_only_grant_makes_an_approval():
    with pytest.raises(TypeError):
        Approval(CREATES, False, object())


def test_one_digest_that_differs_refuses_every_project():
    require_approved_digests([CREATES.digest, PRUNES.digest], [CREATES, PRUNES])
    with pytest.raises(Refused, match="the changes to the cluster differ"):
        require_approved_digests([CREATES.digest], [CREATES, PRUNES])
