"""Text from Git, the cluster and Jenkins is shown as it is, and breaks nothing."""

from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from core.health.values import Health, HealthState
from core.jenkins.values import CheckResult, JenkinsView, Verdict
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.plan.values import Action, Change, Phase, Task
from core.session.values import ClusterEvent
from core.sync import events
from tests.console import stills
from tests.console.driving import still

TEXTS = {
    "markup": ("[bold]x[/] [/]", "[bold]x[/] [/]"),
    "json": ('{"a":["b"]}', '["b"]'),
    "escapes": ("\x1b[2J\x1b]0;x\x07\r\x9b\u202e", r"\x1b[2J"),
    "cjk": ("設定ファイル" * 20, "設定ファイル"),
    "megabyte": ("start" + "x" * 2**20, "startxxx"),
}


def project(text):
    key = stills.key("ConfigMap", text)
    before, after = ({"metadata": {"annotations": {"note": v}}} for v in ("plain", text))
    changes = (Change("metadata.annotations.note", "plain", text),)
    tasks = [
        Task(stills.MIGRATE, Action.HOOK, Phase.PRE_SYNC),
        Task(key, Action.UPDATE, changes=changes, impact=(text,), before=before, after=after),
    ]
    checks = (CheckResult("plugins", Verdict.FAIL, text, text),)
    view = stills.view(
        name=text,
        context=text,
        plan=stills.plan(tasks, notices=(text,)),
        health={key: Health(HealthState.DEGRADED, text)},
        events=(ClusterEvent(key, True, text, text, 1, stills.NOW),),
        history=(stills.record(1, events.Outcome.FAILED, text, who=text),),
    )
    controller = replace(stills.JENKINS.controllers[0], summary=text, checks=checks)
    return stills.StillProject(view, JenkinsView((controller,)))


@pytest.mark.parametrize("name", TEXTS)
async def test_in_every_pane_and_dialog(name):
    text, shown = TEXTS[name]
    made = project(text)

    def in_pane():
        return [line[0 if console.screen.pane_focused else 34 :] for line in console.lines[3:-1]]

    async def check():
        await console.until(lambda: shown in "".join(in_pane()))
        for line in console.lines:
            assert line.isprintable() and cell_len(line) == 80

    async with still(made) as console:
        for keys in ("1", "G", "l G", "v G", "v G", "4", "5", "6", "9"):
            await console.press(*keys.split())
            if keys != "G":
                await console.press("c")
                assert console.app.clipboard.replace("\n", "").isprintable()
                await console.press("g")
            await check()
        for opener in "sd":
            await console.press(opener)
            await console.until(shown)
            assert all(line.isprintable() and cell_len(line) == 80 for line in console.lines)
            await console.press("escape")
        said = [
            *stills.RUN_EVENTS[:2],
            events.TaskProgress(stills.PRE, stills.MIGRATE, events.TaskState.RUNNING),
            events.HookOutput(stills.PRE, stills.MIGRATE, (text,)),
            events.Notice(text),
        ]
        console.screen.project.began(SimpleNamespace(events=said, started_as=None), made.view.plan)
        await console.settle()
        for pane in "23":
            await console.press(pane, "l", "g")
            await check()
        made.view = replace(made.view, error=InputError([Problem(text, text, 1, ((1, text),))]))
        await console.press("1")
        await check()


async def test_one_character_changed_in_a_megabyte_is_in_sight():
    old, new = ("a" * 2**19 + middle + "z" * 2**19 for middle in ("<old>", "<new>"))
    task = Task(stills.WEB, Action.UPDATE, changes=(Change("data.blob", old, new),))
    async with still(stills.StillProject(stills.view(plan=stills.plan([task])))) as console:
        await console.until("equal")
        marked = ["".join(console.text_in(role)) for role in ("removed_word", "added_word")]
        assert marked == ["old", "new"]
