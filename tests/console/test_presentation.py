"""One plan reads alike in the console, a dialog, text and Markdown."""

import json
import re

import pytest

from core.model.structs import replace
from core.plan.reasons import Cause
from core.plan.values import Action, Change, Surplus, Taken, Task
from tests.console import stills
from tests.console.driving import still
from tui.cli import plan_text
from tui.console.text.diff_layout import Mode, Style, page_of
from tui.console.text.plan_lines import plan_lines
from tui.presentation.lines import plain
from tui.presentation.plan import counts, in_console, signs
from tui.presentation.signs import ACTIONS


def text_of(lines):
    return "\n".join(line if isinstance(line, str) else plain(line) for line in lines)


def update(live, desired, path="data.key"):
    return Task(stills.WEB, Action.UPDATE, changes=(Change(path, live, desired),))


def diff_of(task, mode=Mode.FIELDS, width=100):
    return page_of(task, Style(mode), width, stills.NOW).lines


def marked(lines):
    return [text for line in lines for text, roles in line if "_word" in roles and text]


@pytest.mark.parametrize("action", sorted(set(Action) - {Action.UNCHANGED}))
def test_an_action_has_one_sign_of_its_own(action):
    plan, sign = stills.plan([Task(stills.WEB, action)]), ACTIONS[action].sign
    assert [look.sign for look in ACTIONS.values()].count(sign) == 1
    for lines in (plan_text.plan_lines(plan), plan_text.markdown_lines(plan)):
        assert f"{sign} {action}" in text_of(lines)
    assert f"{sign} {action}" in text_of(plan_lines(plan, (), 80))


def test_the_header_the_dialog_and_the_text_count_alike():
    plan = stills.plan()
    assert plain(signs(plan)) == "+2 ~1 -2"
    assert plain(counts(plan)) == "2 to create, 1 to update, 2 to prune, 1 hook"
    assert plain(counts(plan)) in text_of(plan_text.plan_lines(plan))


@pytest.mark.parametrize(("before", "after"), [(450, 0), (450, 450), (5000, 5000), (90_000, 9)])
def test_the_part_of_a_long_value_that_differs_is_shown(before, after):
    task = update(*(f"{'x' * before} {word} {'y' * after}" for word in ("OLD", "NEW")))
    plan = stills.plan([task])
    for lines in (plan_text.plan_lines(plan), plan_text.markdown_lines(plan)):
        signed = {line.strip()[:1]: line for line in text_of(lines).split("\n")}
        assert "OLD" in signed["-"] and "NEW" in signed["+"]
    assert marked(diff_of(task)) == ["OLD", "NEW"]
    assert "OLD" in (dialog := text_of(plan_lines(plan, (), 200))) and "NEW" in dialog


@pytest.mark.parametrize(
    ("live", "desired"), [("1", 1), ("a", "a "), ("a\nb\n", "a\nb"), ("a\r\nb\r\n", "a\nb\n")]
)
def test_values_that_look_alike_are_told_apart(live, desired):
    lines = text_of(plan_text.plan_lines(stills.plan([update(live, desired)]))).split("\n")
    old, new = ([x.strip()[2:] for x in lines if x.strip()[0] == sign] for sign in "-+")
    assert old != new


def test_a_file_in_a_config_map_is_compared_by_line_and_folded():
    old = "".join(f"key{n}: {n}\n" for n in range(100))
    new = old.replace("key50: 50", "key50: 51")
    bodies = [stills.body("ConfigMap", "a", data={"app.yaml": text}) for text in (old, new)]
    task = replace(update(old, new, 'data["app.yaml"]'), before=bodies[0], after=bodies[1])
    for mode in Mode:
        lines = diff_of(task, mode)
        assert marked(lines) == ["50", "51"]
        assert len(lines) < 15 and "equal lines" in text_of(lines)
        assert any("syntax_key" in roles and "key49" in text for x in lines for text, roles in x)


def test_a_line_of_json_is_spread_out():
    old, new = (json.dumps({"panels": list(range(90)), "step": step}) for step in (15, 30))
    assert marked(diff_of(update(old, new))) == ["15", "30"]


def test_side_by_side_gives_way_where_it_cannot_be_read():
    wide, narrow = (text_of(diff_of(stills.TASKS[1], Mode.SIDE_BY_SIDE, w)) for w in (120, 78))
    assert "│" in wide and "│" not in narrow
    assert narrow == text_of(diff_of(stills.TASKS[1], Mode.UNIFIED, 78))


async def test_takes_warnings_and_surplus_show_wherever_a_plan_does():
    takes = tuple(Taken(stills.key("Secret", f"{'long-' * 9}{n}"), "", False) for n in range(60))
    left = Surplus("spec.paused", "kubectl-patch", by_hand=True)
    tasks = [
        Task(stills.WEB, Action.UNCHANGED, surplus=(left,), notes=(Cause.SET_BY_HAND.of(left),)),
        Task(stills.key("Service", "old"), Action.UNCHANGED, warnings=("v1 is deprecated",)),
        Task(stills.key("ConfigMap", "owner"), Action.PRUNE, takes=takes),
    ]
    plan = stills.plan(tasks, notices=(Cause.HELM_RELEASE_REMAINS.of("web"),))
    texts = [text_of(write(plan)) for write in (plan_text.plan_lines, plan_text.markdown_lines)]
    async with still(stills.StillProject(stills.view(plan=plan)), size=(200, 100)) as console:
        assert re.search(r"= Deployment web +surplus.*= Service old +warning", console.text, re.S)
        await console.press("A")
        texts.append(await console.until("long-59"))
        await console.press("s")
        texts.append(await console.until("[ ] forget helm release"))
        assert "--forget" not in console.text
    for text in texts:
        for wanted in ("spec.paused (kubectl-patch)", "warns: v1 is deprecated", "long-59"):
            assert wanted in text


def test_a_flag_is_named_only_where_the_console_says_when_to_give_it():
    for cause in Cause:
        words = in_console(cause.of(*"abcd"))
        assert ("--" in words) == ("when the console starts" in words), words


async def test_a_long_plan_is_laid_out_as_far_as_it_is_read():
    body = stills.body("ConfigMap", "a", data={f"key{n}": "x" for n in range(20)})
    tasks = [Task(stills.key("ConfigMap", f"c{n}"), Action.CREATE, after=body) for n in range(90)]
    tasks.append(Task(stills.key("Service", "last"), Action.KEEP))
    async with still(stills.StillProject(stills.view(plan=stills.plan(tasks)))) as console:
        await console.press("A")
        await console.until(lambda: len(console.screen.plan.lines) > 1000)
        await console.pilot.pause(0.3)
        assert "more objects" in plain(console.screen.plan.lines[-1])
        await console.press("G")
        await console.until("Service shop/last")
