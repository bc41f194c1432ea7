"""Which signatures count, and when a freeze holds. No cluster."""

from datetime import datetime

import pytest

from core.approval.gate import weigh_gate
from core.approval.requests import ApprovalState
from core.approval.requirements import Flags, Policy, requirements
from core.approval.rules import RulesInForce
from core.approval.signing import sign, signer_of
from core.approval.values import Freeze, Gate, Rules, Signer, Statement
from core.config.reading import parse_config
from core.config.values import Window
from core.model.errors import InputError
from core.model.structs import replace
from core.projects.argo.sync_windows import windows_for
from tests.support.approvers import entry, make_key
from tests.support.planning import body, live, plan_of

GOOD = Statement("digest", "run", 200)
ANN, BOB = Signer("ann", "a"), Signer("bob", "b")
SIGNED = {
    "two people": ([(GOOD, ANN), (GOOD, BOB)], ("ann", "bob")),
    "one signer twice": ([(GOOD, ANN), (replace(GOOD, expires=300), ANN)], ("ann",)),
    "one person, two keys": ([(GOOD, ANN), (GOOD, Signer("ann", "c"))], ("ann",)),
    "one key, two names": ([(GOOD, ANN), (GOOD, Signer("al", "a"))], ("ann",)),
    "another digest": ([(replace(GOOD, digest="other"), ANN)], ()),
    "used by a run": ([(replace(GOOD, after_run="earlier"), ANN)], ()),
    "expired": ([(replace(GOOD, expires=100), ANN)], ()),
}


@pytest.mark.parametrize(("signed", "signers"), SIGNED.values(), ids=SIGNED)
def test_signers(signed, signers):
    approval_state = ApprovalState(
        100, RulesInForce(Rules(2)), after_run="run", signed=tuple(signed)
    )
    assert weigh_gate("digest", approval_state).signers == signers


def test_a_signature_holds_for_its_own_statement_and_for_keys_in_every_list(tmp_path):
    ann, bob = (make_key(tmp_path, name) for name in ("ann", "bob"))
    old, new = entry("ann", ann), entry("ann", ann) + entry("bob", bob)
    by_ann, by_bob = (sign(GOOD, str(key), (), may_ask=False) for key in (ann, bob))
    assert signer_of(by_ann, (old, new)).name == "ann"
    assert (signer_of(by_bob, (new,)).name, signer_of(by_bob, (old, new))) == ("bob", None)
    for change in ({"digest": "other"}, {"after_run": "later"}, {"expires": 999}):
        assert signer_of(replace(by_ann, statement=replace(GOOD, **change)), (old,)) is None
    assert signer_of(replace(by_ann, armour="nonsense"), (old,)) is None


def at(text):
    return datetime.fromisoformat(f"2026-{text}:00+00:00").timestamp()


HOUR = 3600
WEEKEND = Window("0 16 * * 5", 64 * HOUR, "Europe/Berlin", "weekend")
OFFICE = Window("0 9 * * *", 8 * HOUR, allows=True)
# Berlin's clocks go forward on 29 March 2026, and back on 25 October. Times here are UTC.
FREEZES = {
    "before, in winter": ([WEEKEND], "03-27T14:59", None),
    "at its start": ([WEEKEND], "03-27T15:00", "03-30T07:00"),
    "after the clocks went forward": ([WEEKEND], "03-30T06:59", "03-30T07:00"),
    "at its end": ([WEEKEND], "03-30T07:00", None),
    "an hour earlier in summer": ([WEEKEND], "04-03T14:00", "04-06T06:00"),
    "after the clocks went back": ([WEEKEND], "10-25T12:00", "10-26T06:00"),
    "a start that the clocks skip": (
        [Window("30 2 * * *", HOUR, "Europe/Berlin")],
        "03-29T01:10",
        "03-29T02:00",
    ),
    "a start that comes twice": (
        [Window("30 2 * * *", HOUR / 2, "Europe/Berlin")],
        "10-25T01:45",
        None,
    ),
    "within the repeated hour": (
        [Window("30 2 * * *", HOUR, "Europe/Berlin")],
        "10-25T01:10",
        "10-25T01:30",
    ),
    "one runs into the next": (
        [WEEKEND, Window("0 6 * * 1", 3 * HOUR)],
        "03-28T00:00",
        "03-30T09:00",
    ),
    "inside an allow window": ([OFFICE], "03-27T10:00", None),
    "outside it": ([OFFICE], "03-27T18:00", "03-28T09:00"),
}


@pytest.mark.parametrize(("windows", "now", "until"), FREEZES.values(), ids=FREEZES)
def test_freezes(windows, now, until):
    gate = weigh_gate("", ApprovalState(at(now), RulesInForce(Rules(freezes=tuple(windows)))))
    assert (gate.freeze and gate.freeze.until) == (until and at(until))
    assert gate.holds_until > at(now)


def test_a_commit_lifts_no_rule():
    approval_state = ApprovalState(
        at("03-28T00:00"), RulesInForce(recorded=Rules(2, freezes=(WEEKEND,)))
    )
    gate = weigh_gate("", approval_state)
    assert (gate.needed, gate.freeze.reason, gate.changes_rules) == (2, "weekend", True)


C = body("ConfigMap/c")
WORK, NO_WORK = plan_of([C]), plan_of([C], [live(C)])
UNSIGNED, FROZEN = Gate(2, ("ann",)), Gate(freeze=Freeze("release"))
FOR_WATCH = Gate(freeze=Freeze("window", manual_passes=True))
YES, WATCH = Flags(yes=True), Flags(yes=True, watching=True)
REFUSED = {
    "--yes, unsigned": (WORK, UNSIGNED, YES, "1 of 2 approvals (ann)"),
    "--yes, signed": (WORK, Gate(1, ("ann",)), YES, None),
    "the console waits": (WORK, UNSIGNED, None, None),
    "--watch waits": (WORK, UNSIGNED, WATCH, None),
    "frozen": (WORK, FROZEN, None, "frozen until it is lifted: release"),
    "nothing to do": (NO_WORK, replace(FROZEN, needed=2), YES, None),
    "a window that people pass": (WORK, FOR_WATCH, YES, None),
    "the same for --watch": (WORK, FOR_WATCH, WATCH, "frozen"),
    "--break-glass": (plan_of([C], break_glass="fire"), replace(FROZEN, needed=2), YES, None),
}


@pytest.mark.parametrize(("plan", "gate", "flags", "why"), REFUSED.values(), ids=REFUSED)
def test_refusals(plan, gate, flags, why):
    refusals = requirements(replace(plan, gate=gate), Policy(flags=flags)).refusals
    assert [why in each for each in refusals] == ([True] if why else [])


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("approvals: 2", "need an approvers_file"),
        ("approvals: -1", "0 or more"),
        ("freezes: [{schedule: '0 25 * * *', duration: 1h}]", "bad hour"),
        ("freezes: [{schedule: '0 0 0 * * *', duration: 1h}]", "five fields"),
        ("freezes: [{schedule: '0 0 * * *', duration: 1h, timezone: Berlin}]", "Europe/Berlin"),
        ("freezes: [{schedule: '0 0 * * *'}]", "duration"),
    ],
)
def test_bad_rules_name_their_line(setting, cause):
    with pytest.raises(InputError, match=rf"c\.yaml:[34]: .*{cause}"):
        parse_config(f"gitops:\n  contexts:\n  - name: a\n    {setting}\n", "c.yaml")


@pytest.mark.parametrize(
    ("scope", "applies"),
    [
        ({"applications": ["sh*"]}, True),
        ({"applications": ["other"], "clusters": ["prod-*"]}, True),
        ({"applications": ["other"], "clusters": ["prod-*"], "andOperator": True}, False),
        ({"applications": ["*"], "namespaces": ["web"], "andOperator": True}, True),
        ({}, False),
    ],
)
def test_which_sync_windows_apply(scope, applies):
    window = {"kind": "allow", "schedule": "0 9 * * *", "duration": "8h", **scope}
    found = windows_for([window], "shop", {"name": "prod-eu", "namespace": "web"})
    assert found == (replace(OFFICE, reason="a sync window"),) * applies
