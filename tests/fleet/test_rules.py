"""Spreading, order, stages and the grouping of changes, with no cluster."""

import pytest

from core.approval.requirements import Flags, Policy, requirements
from core.config.reading import parse_config
from core.config.values import Config, ProjectConfig, Stage
from core.fleet.order import Order, State, Turn
from core.fleet.soak import complaint_about
from core.fleet.spread import spread
from core.health.values import Health, HealthState
from core.model.errors import InputError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.values import Action, Change, RestartPlan, Task
from tui.presentation.fleet import shares

KNOWN = ["prod-us", "prod-eu", "canary", "dev"]
WEB = ObjectKey("apps", "Deployment", "shop", "web")
FLEET = Config(
    (
        ProjectConfig(name="web", contexts=("canary", "prod-*", "prod-eu")),
        ProjectConfig(name="db", context="prod-eu"),
    ),
    stages=(Stage(("canary",)),),
)


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        (None, "web@canary web@prod-eu web@prod-us db@prod-eu"),
        ("canary", "web@canary"),
        ("prod-*", "web@prod-eu web@prod-us db@prod-eu"),
        ("canary, prod-us", "web@canary web@prod-us"),
    ],
)
def test_the_flag_narrows_a_fleet_and_moves_no_project(flag, expected):
    assert " ".join(f"{p.name}@{p.context}" for p in spread(FLEET, KNOWN, flag)) == expected


@pytest.mark.parametrize(
    ("config", "flag", "cause"),
    [
        (FLEET, "dev", 'no chosen project goes to "dev"'),
        (FLEET, "canery,prod-*", 'no chosen project goes to "canery"'),
        (replace(FLEET, stages=(Stage(("canery",)),)), None, '"canery" matches no context'),
        (Config((ProjectConfig(contexts=("qa-*",)),)), None, r'"qa-\*" matches no context'),
        (replace(FLEET, projects=(ProjectConfig(),)), "prod-*", "must name one"),
    ],
)
def test_a_name_that_matches_nothing_is_an_error(config, flag, cause):
    with pytest.raises(InputError, match=cause):
        spread(config, KNOWN, flag)


def test_a_canary_that_the_kubeconfig_lacks_is_not_skipped():
    assert spread(FLEET, ["prod-eu"], None)[0].context == "canary"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("manifest_projects: [{context: a, contexts: [b]}]", "either context or contexts"),
        ("manifest_projects: [{name: db}, {name: a, depends_on: [dbs]}]", 'did you mean "db"'),
        ("manifest_projects: [{name: a, depends_on: [a]}]", "cycle: a -> a"),
        ("rollout: {stages: [{contexts: []}]}", "at least one context"),
        ("rollout: {stages: [{soak: 1m}]}", "contexts is required"),
        ("rollout: {stages: [{contexts: [a], parallel: 0}]}", "at least 1"),
        ("rollout: {stages: [{contexts: [a], soak: 5}]}", "such as 90s"),
    ],
)
def test_a_bad_config_names_its_line(text, cause):
    with pytest.raises(InputError, match=f"c.yaml:2: .*{cause}"):
        parse_config(f"gitops:\n  {text}\n", "c.yaml")


def turn(text):
    return Turn(*text.split("@"))


def starts(order, let_in=(), **states):
    """The waiting turns that may start, and those that never will."""
    now = dict.fromkeys(order.turns, State.WAITING)
    now |= {turn(t): State[name.upper()] for name, turns in states.items() for t in turns.split()}
    holds = order.delays(now, let_in)
    waiting = [t for t in order.turns if now[t] is State.WAITING]
    free = [t for t in waiting if t not in holds]
    never = [t for t in waiting if t in holds and holds[t].for_good]
    return tuple(" ".join("@".join(t) for t in each) for each in (free, never))


CHAIN = Order(
    {
        turn("app@a"): ["db"],
        turn("db@a"): ["crds", "not-chosen"],
        turn("crds@a"): [],
        turn("app@b"): ["db"],
    }
)


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ({}, ("crds@a app@b", "")),
        ({"running": "crds@a app@b"}, ("", "")),
        ({"synced": "crds@a app@b"}, ("db@a", "")),
        ({"failed": "crds@a"}, ("app@b", "app@a db@a")),
        ({"left_out": "crds@a", "done": "db@a app@b"}, ("", "app@a")),
    ],
)
def test_dependencies_hold_within_one_cluster(states, expected):
    assert starts(CHAIN, **states) == expected


def test_a_cycle_stops_its_members_and_no_other():
    order = Order({turn("a@x"): ["b"], turn("b@x"): ["a"], turn("c@x"): []})
    assert starts(order) == ("c@x", "a@x b@x")
    assert order.dependencies(turn("a@x")) == ()


STAGED = Order(
    dict.fromkeys(map(turn, ["w@other", "w@p1", "w@p2", "w@p3", "w@canary", "d@canary"]), ()),
    [Stage(("canary",), soak=60), Stage(("p*", "canary"), parallel=2)],
)
PASSED = "w@canary d@canary"


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ({}, (PASSED, "")),
        ({"synced": PASSED}, ("", "")),
        ({"done": "w@canary", "failed": "d@canary"}, ("", "w@other w@p1 w@p2 w@p3")),
        ({"done": "w@canary", "left_out": "d@canary"}, ("", "w@other w@p1 w@p2 w@p3")),
        ({"done": "w@canary", "unplanned": "d@canary"}, ("", "")),
        ({"done": PASSED}, ("w@p1 w@p2", "")),
        ({"done": PASSED, "running": "w@p1 w@p2"}, ("", "")),
        ({"done": PASSED, "running": "w@p1", "synced": "w@p2"}, ("w@p3", "")),
        ({"done": PASSED, "unplanned": "w@p1"}, ("w@p2 w@p3", "")),
        ({"done": PASSED, "left_out": "w@p1"}, ("w@p2 w@p3", "w@other")),
        ({"done": PASSED, "failed": "w@p1"}, ("w@p2", "w@other")),
        ({"done": PASSED, "failed": "w@p1 w@p2"}, ("", "w@other w@p3")),
        ({"done": f"{PASSED} w@p1 w@p2 w@p3"}, ("w@other", "")),
    ],
)
def test_stages(states, expected):
    assert starts(STAGED, **states) == expected


def test_a_pause_comes_before_its_stage():
    order = Order({turn("w@a"): (), turn("w@b"): ()}, [Stage(("a",)), Stage(("b",), pause=True)])
    assert starts(order, done="w@a") == ("", "")
    assert starts(order, let_in=[1]) == ("w@a", "")
    assert starts(order, let_in=[1], done="w@a") == ("w@b", "")


@pytest.mark.parametrize(
    ("health", "in_a_soak", "otherwise"),
    [
        (Health(HealthState.SUSPENDED), None, None),
        (Health(HealthState.PROGRESSING), False, False),
        (Health(HealthState.DEGRADED, may_recover=True), True, False),
        (Health(HealthState.DEGRADED), True, True),
        (Health(HealthState.MISSING), True, True),
        (Health(HealthState.UNKNOWN), True, False),
    ],
)
def test_what_ends_a_wait_for_health(health, in_a_soak, otherwise):
    found = [complaint_about({WEB: health}, soaking=soaking) for soaking in (True, False)]
    assert [each and each.fatal for each in found] == [in_a_soak, otherwise]


def test_a_change_is_listed_once_and_the_odd_cluster_last():
    def update(uid, live):
        return Task(WEB, Action.UPDATE, changes=(Change("spec.replicas", live, 3),), uid=uid)

    new = Task(WEB._replace(name="new"), Action.CREATE)
    found = shares(
        [("a", [update("1", "2"), new]), ("b", [update("2", 2), new]), ("c", [update("3", 2), new])]
    )
    assert [(s.contexts, [t.key.name for t in s.tasks]) for s in found] == [
        (("a", "b", "c"), ["new"]),
        (("b", "c"), ["web"]),
        (("a",), ["web"]),
    ]


@pytest.mark.parametrize(
    ("flag", "asks"),
    [("prod-eu", False), ("canary,prod-eu", False), ("prod-*", False), ("*", True), (None, True)],
)
def test_a_protected_context_is_named_in_full_or_by_its_own_pattern(flag, asks):
    policy = Policy(("prod-*",), Flags(yes=True, context=flag))
    assert requirements(RestartPlan(WEB, "prod-eu", "uid", ()), policy).asks is asks
