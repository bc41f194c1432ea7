"""Every action that needs no cluster, through Pilot. test_approval.py has the others."""

import random
import re

import pytest
from rich.cells import cell_len

from core.health.values import Health, HealthState
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.plan.reasons import Cause
from core.plan.values import Action, Change, Task
from core.session.values import Link
from tests.console import stills
from tests.console.driving import key_event, still
from tests.console.scenes import SCENES
from tests.console.stills import StillProject, key, plan, view
from themes.choice import remembered
from tui.console.actions import ACTIONS, BY_ID

LONG = Task(
    key("ConfigMap", "long"),
    Action.UPDATE,
    wave=2,
    changes=tuple(Change(f"data.field{n}", "old", f"new{n}") for n in range(30)),
)
NEEDS_GIT = ("compare_commit", "compare_environment", "capture", "promote")
OF_SEVERAL = ("projects", "sort", "next_project", "previous_project")
TO_LONG = "/ l o n g enter escape"


def projects():
    first = view(plan=plan([*stills.TASKS[:8], LONG, *stills.TASKS[8:]]))
    return StillProject(first), StillProject(view(name="billing")), StillProject(view(name="mail"))


def at(text):
    return lambda console: text in console.cursor_row


def shows(text):
    return lambda console: text in console.text


def hides(text):
    return lambda console: text not in console.text


# The action, the keys that come before it, and what holds after it and not before.
CASES = {
    "down": ("", at("site-9h2")),
    "up": ("", at("migrate")),
    "top": ("G", at("migrate")),
    "bottom": ("", at("4 unchanged")),
    "page_down": (f"{TO_LONG} l", shows("new7")),
    "page_up": (f"{TO_LONG} l pagedown", shows("new0")),
    "scroll_down": (TO_LONG, hides("ConfigMap shop/long")),
    "scroll_up": (f"{TO_LONG} J", shows("ConfigMap shop/long")),
    "next": ("", at("site-9h2")),
    "previous": ("", at("site-5tb")),
    "to_pane": ("", shows("/ search")),
    "to_list": ("l", shows("/ filter")),
    "open": ("G", shows("page-3")),
    "back": ("/ w e b enter", shows("migrate")),
    "diff": ("4", shows("shop/web:1.4.2")),
    "waves": ("", shows("A sync would run")),
    "hooks": ("", shows("BeforeHookCreation")),
    "events": ("", shows("BackOff x7")),
    "jenkins": ("", shows("git is 5.2.0")),
    "history": ("", shows("by deploy@bastion, in 42 s")),
    "logs": ("j", shows("on a pod, a Job or a workload")),
    "live": ("", shows("in the cluster")),
    "plan": ("", shows("2 to create, 2 to update")),
    "unhealthy": ("", shows("No object is unhealthy")),
    "unfold": ("", shows("Every line is shown")),
    "container": ("", shows("─ Container")),
    "wrap": ("L", lambda console: not console.screen.logs.wrapped),
    "timestamps": ("L", lambda console: console.screen.logs.stamped),
    "next_pane": ("", shows("A sync would run")),
    "previous_pane": ("5", shows("BackOff x7")),
    "zoom": ("", hides("Job migrate")),
    "select": ("", shows("1 selected")),
    "filter": ("", shows("filter /")),
    "view": ("", shows("-   replicas: 5")),
    "unchanged": ("", shows("page-3")),
    "tree": ("", shows("Pod …-x2k4p      1/2   7   3m")),
    "warnings": ("4", lambda console: "BackOff" in console.lines[3]),
    "copy": ("", lambda console: console.app.clipboard == "deployment/web"),
    "projects": ("", shows("3 projects")),
    "select_all": ("", shows("7 selected")),
    "filter_logs": ("", shows("keep lines with &")),
    "save_logs": ("j", shows("There is no log here to save")),
    "edit": ("", shows("Edit where which field is set?")),
    "sort": ("o", shows("by name")),
    "next_project": ("", lambda console: console.lines[0].startswith(" billing")),
    "previous_project": ("", lambda console: console.lines[0].startswith(" mail")),
    "theme": ("", shows("high-contrast")),
    "palette": ("", shows("Find a command")),
    "help": ("", shows(BY_ID["sync"].help)),
    "quit": ("", lambda console: console.app.leaving),
}


def test_every_action_has_a_case():
    needs_terminal = {"suspend", "next_act", *NEEDS_GIT}
    assert set(CASES) == {a.id for a in ACTIONS if a.group != "Cluster"} - needs_terminal


@pytest.mark.parametrize("id", CASES)
async def test_action(id):
    before, holds = CASES[id]
    async with still(*projects()[: 3 if id in OF_SEVERAL else 1]) as console:
        await console.send(*map(key_event, before.split()))
        assert not holds(console)
        await console.press(BY_ID[id].keys[0])
        await console.until(lambda: holds(console), timeout=10)


async def test_every_key_of_an_action_leads_to_it(monkeypatch):
    async with still() as console:
        done = []
        monkeypatch.setattr(console.screen, "action_do", lambda id: done.append(id))
        await console.send(*(key_event(key) for action in ACTIONS for key in action.keys))
        assert done == [action.id for action in ACTIONS for _ in action.keys]


def test_no_default_key_is_bound_twice_or_eaten_by_tmux():
    keys = [key for action in ACTIONS for key in action.keys]
    assert len(keys) == len(set(keys))
    assert {key for key in keys if "+" in key} == {"shift+tab", *(f"ctrl+{c}" for c in "cduz")}


async def test_help_and_palette_come_from_the_registry():
    async with still(size=(160, 110)) as console:
        await console.press("?")
        assert [a.id for a in ACTIONS if a.help not in console.text] == ["sort", "next_act"]
        await console.press("escape", ":")
        await console.type("hist")
        assert console.screen.pane is console.screen.history


@pytest.mark.parametrize("keys", ["bj", "6G", "4j", "ujjlJ", "8J", "tj2"])
async def test_keys_that_arrive_together_do_what_they_do_one_by_one(keys):
    places = []
    for batches in (keys, [keys]):
        async with still() as console:
            for batch in batches:
                await console.send(*map(key_event, batch))
            places.append(console.text)
    assert places[0] == places[1]


async def test_the_palette_changes_the_theme_and_remembers_it():
    async with still() as console:
        await console.press(":")
        await console.type("theme light")
        background = next(iter(console.strips[20])).style.bgcolor
        assert (background.name, remembered()) == ("#fcfcfa", "light")


async def test_writing_actions_are_absent_when_read_only():
    async with still(StillProject(view(read_only="no rights")), size=(160, 80)) as console:
        writing = [action for action in ACTIONS if action.writes]
        assert "s sync" not in console.text
        for opener in "?:":
            await console.press(opener)
            assert [action.id for action in writing if action.help in console.text] == []
            await console.press("escape")
        for action in writing:
            await console.press(action.keys[0])
            assert console.dialog is None
            assert "Read-only: no rights" in console.lines[-1]


async def test_the_cursor_stays_on_its_object_while_the_list_changes():
    project = StillProject()
    async with still(project) as console:
        assert "Deployment web" in console.cursor_row
        earlier = [Task(key("ConfigMap", f"new-{n}"), Action.CREATE) for n in range(50)]
        settled = replace(stills.TASKS[1], action=Action.UNCHANGED, changes=())
        project.view = view(plan=plan([*earlier, settled]))
        await console.settle()
        assert "= Deployment web" in console.cursor_row


async def test_an_unchanged_object_that_is_unhealthy_is_not_folded():
    health = {key("ConfigMap", "page-2"): Health(HealthState.DEGRADED, "broken")}
    async with still(StillProject(view(health=health))) as console:
        assert "page-2" in console.text
        assert "1 degraded" in console.lines[0]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("deploy/web", ["web"]),
        ("PRUNE", ["legacy", "site-5tb"]),
        ("cm/page !page-1 !page-2", ["page-0", "page-3"]),
        ("[", []),
    ],
)
async def test_filter(words, names):
    async with still() as console:
        await console.send(*map(key_event, ["/", *words]))
        assert console.dialog is None
        assert [r.key.name for r in console.screen.objects.rows if isinstance(r, Task)] == names


async def test_search_marks_matches_and_goes_round():
    async with still(*projects()) as console:
        await console.press(*TO_LONG.split(), "l", "/", *"new2", "enter")
        assert console.text_in("match")[3] == "new2"
        await console.press("n")
        assert "new20" in console.lines[3]
        await console.press("N", "N")
        assert "new29" in console.text


async def test_next_goes_through_the_changes_of_a_long_diff_and_then_on():
    async with still(*projects()) as console:
        await console.press(*TO_LONG.split(), "n")
        assert "data.field4 " in console.lines[3]
        await console.press("l", "G", "n", "h")
        assert "legacy" in console.cursor_row


@pytest.mark.parametrize(
    ("fields", "age"),
    [
        ({"link": Link.STALE}, 1),
        ({"link": Link.DISCONNECTED}, 1),
        ({"link": Link.CONNECTING}, 1),
        ({"error": InputError([Problem("bad")])}, 1),
        (
            {
                "plan": plan(
                    [Task(stills.WEB, Action.UNKNOWN, reason=Cause.UNREADABLE.of("forbidden"))]
                )
            },
            1,
        ),
        ({}, 30),
    ],
)
async def test_in_sync_is_never_claimed_without_knowing(fields, age):
    project = StillProject(view(plan=plan([Task(stills.WEB, Action.UNCHANGED)])))
    async with still(project) as console:
        assert "IN SYNC" in console.text
        project.view, project.last_contact = replace(project.view, **fields), stills.NOW - age
        await console.settle()
        assert "in sync" not in console.text.lower()
        assert "matches Git" not in console.text


async def test_a_long_context_leaves_room_for_state_and_freshness():
    context = "arn:aws:eks:eu-central-1:123456789012:cluster/payments-prod"
    project = StillProject(view(name="n" * 70, context=context, link=Link.DISCONNECTED))
    async with still(project) as console:
        for text in ("prod", "UNKNOWN", "disconnected"):
            assert text in console.lines[0]


async def test_a_config_that_never_was_good_shows_its_error():
    error = InputError([Problem("unknown key", "gitops-tui.yaml", 3)])
    async with still(config_error=error) as console:
        await console.press(*"sdprjJ56n/x", "enter", "1")
        assert "gitops-tui.yaml:3" in console.text
        assert "ERROR" in console.lines[0]


async def test_the_mouse_chooses_rows_and_tabs():
    async with still() as console:
        await console.pilot.click(offset=(8, 9))
        await console.settle()
        assert "Ingress" in console.cursor_row
        await console.pilot.click(offset=(console.lines[2].index("Events"), 2))
        await console.settle()
        assert "BackOff" in console.text


async def test_only_the_visible_rows_of_13000_are_drawn(monkeypatch):
    tasks = [Task(key("Pod", f"pod-{n}"), Action.CREATE) for n in range(13_000)]
    async with still(StillProject(view(plan=plan(tasks)))) as console:
        drawn, draw = set(), console.screen.objects.draw
        monkeypatch.setattr(
            console.screen.objects, "draw", lambda row, width: drawn.add(row) or draw(row, width)
        )
        await console.press("G", "k")
        assert "pod-12998" in console.cursor_row
        assert len(drawn) < 60


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
async def test_random_keys_sizes_and_views_break_nothing(seed):
    chance = random.Random(seed)
    keys = [
        k
        for a in ACTIONS
        if a.id not in ("quit", "suspend", "refresh", "approve", "edit", *NEEDS_GIT)
        for k in a.keys
    ]
    keys = [k for k in keys if k not in "rf:"] + ["escape"] * 6 + ["backspace", "e"]
    views = [scene.projects[0].view for scene in SCENES.values() if scene.projects]
    made = projects()
    async with still(*made) as console:
        for step in range(10):
            chance.choice(made).view = chance.choice(views)
            width, height = chance.randint(40, 170), chance.randint(12, 50)
            await console.pilot.resize_terminal(width, height)
            await console.send(*(key_event(chance.choice(keys)) for _ in range(8)))
            assert [cell_len(line) for line in console.lines] == [width] * height
            if step % 3 == 0 and not console.dialog:
                where = chance.randrange(width), chance.randrange(height - 1)
                await console.pilot.click(offset=where)


async def test_the_namespace_gives_way_unless_it_tells_two_rows_apart():
    keys = [
        key("Role", "reader", "team-a"),
        key("Role", "reader", "team-b"),
        key("Role", "a-longer-name"),
    ]
    tasks = [Task(each, Action.CREATE) for each in keys]
    async with still(StillProject(view(plan=plan(tasks)))) as console:
        names = [line[4:25].split()[1] for line in console.lines[4:7]]
        assert names == ["team-a/reader", "team-b/reader", "a-longer-name"]


@pytest.mark.parametrize(
    ("name", "keys", "typed", "scrolls"),
    [
        ("prod", "jjk", "", True),
        ("prod", "pk", "pk", False),
        ("kind-a", "kind-a", "kind-a", False),
        ("kind-a", "jjjkkind", "kind", True),
        ("jj-eu", "jj-eu", "jj-eu", True),
    ],
)
async def test_j_and_k_scroll_a_dialog_and_still_spell_a_name(name, keys, typed, scrolls):
    tasks = [Task(key("Service", f"s{n}"), Action.PRUNE) for n in range(40)]
    async with still(StillProject(view(plan=replace(plan(tasks), context=name)))) as console:
        await console.press("s")
        await console.until("Type the name")
        await console.send(*map(key_event, keys))
        assert re.search(f"{name}: {typed} +│", console.text)
        assert (console.dialog.view.top > 0) is scrolls


async def test_unhealthy_goes_round_the_degraded_and_on_to_other_projects():
    pages = {key("ConfigMap", f"page-{n}"): stills.CRASHING for n in (1, 3)}
    waiting = {stills.WEB: Health(HealthState.PROGRESSING)}
    ailing = StillProject(view(name="mail", health=pages | waiting))
    async with still(StillProject(), ailing) as console:
        await console.press("]", "/", "z", "enter", "[")
        for name in ("page-1", "page-3", "page-1"):
            await console.press("!")
            assert name in console.cursor_row and console.lines[0].startswith(" mail")
