"""What a row says at a glance: of an object in the list, and of a project at home."""

import re
from types import SimpleNamespace

import pytest

from core.approval.values import Freeze, Gate
from core.health.values import HEALTHY
from core.model.errors import ClusterError
from core.model.structs import replace
from core.plan.values import Action, Task
from core.sync import events
from tests.console import stills
from tests.console.driving import still
from tests.console.scenes import staged
from tests.console.stills import WAVE_0, StillProject, key, plan, view
from tui.console.text.project_rows import fitted_cell

GOOD = (stills.record(1, events.Outcome.SUCCEEDED, ""),)


def well(name, **fields):
    usual = {"plan": plan([Task(stills.WEB, Action.UNCHANGED)]), "history": GOOD}
    return StillProject(view(name=name, **usual | fields))


async def test_done_pending_and_failing_differ_and_many_creates_are_not_called_unchanged():
    keys = [key("ConfigMap", f"c{n:03}") for n in range(130)]
    tasks = [Task(stills.WEB, Action.CREATE), *(Task(each, Action.CREATE) for each in keys)]
    project = StillProject(view(plan=plan(tasks), health={stills.WEB: stills.CRASHING}))
    said = [
        events.RunStarted("sync", ((WAVE_0, (stills.WEB, *keys)),)),
        events.StepStarted(WAVE_0),
        events.TaskProgress(WAVE_0, stills.WEB, events.TaskState.WAITING),
        events.TaskProgress(WAVE_0, keys[0], events.TaskState.DONE),
    ]
    async with still(project) as console:
        console.screen.project.began(SimpleNamespace(events=said, started_as=None), plan(tasks))
        await console.settle()
        rows = [" ".join(line[1:32].split()) for line in console.lines[4:7]]
        assert rows == [
            "! Deployment web degraded",
            "✓ ConfigMap c000 done",
            "+ ConfigMap c001 create",
        ]
        said += [events.TaskProgress(WAVE_0, task.key, events.TaskState.DONE) for task in tasks]
        said.append(events.RunFinished(events.Outcome.SUCCEEDED, ""))
        synced = plan([replace(task, action=Action.UNCHANGED) for task in tasks])
        project.view = view(plan=synced, health={stills.WEB: HEALTHY})
        await console.settle()
        assert re.search("✓ Deployment web +created", console.text)
        assert "✓ 130 more synced" in console.text and "unchanged" not in console.lines[5][:33]


async def test_a_kind_has_one_name_in_a_list():
    tasks = [Task(key("PodDisruptionBudget", name), Action.CREATE) for name in ("a", "a" * 40)]
    async with still(StillProject(view(plan=plan(tasks))), size=(160, 48)) as console:
        assert [line[4:].split()[0] for line in console.lines[4:6]] == ["pdb", "pdb"]


async def test_a_rollback_to_a_sync_that_failed_says_so():
    history = (stills.record(2, events.Outcome.FAILED, "web crashes"), *GOOD)
    async with still(StillProject(view(history=history))) as console:
        await console.press("b")
        assert "#1 is the last good sync" in console.text
        await console.press("k", "b")
        await console.until("That sync failed: web crashes")


async def test_home_is_not_green_while_a_cluster_s_projects_are_not_known():
    async with still(well("a"), well("b"), at_home=True) as console:
        assert "ALL IN SYNC" in console.lines[0]
        console.state.workspace.config_error = ClusterError("the projects of eu are not known")
        await console.settle()
        assert re.search("UNKNOWN +some not listed", console.lines[0])
        assert "the projects of eu" in console.text


async def test_at_home_a_key_acts_on_the_selected_project_whatever_the_cursor_is_on():
    projects = StillProject(), well("other", read_only="no rights")
    async with still(*projects, at_home=True) as console:
        await console.press("space", "s")
        await console.until("Sync shop")


async def test_a_scheduled_freeze_leaves_room_for_one_by_hand():
    scheduled = plan(gate=Gate(freeze=Freeze("weekend", manual_passes=True)))
    async with still(StillProject(view(plan=scheduled))) as console:
        await console.press("Z")
        assert "Freeze shop" in console.text


@pytest.mark.parametrize(
    ("images", "width", "shown"),
    [
        ("indexer:0.9.4", 13, "indexer:0.9.4"),
        ("indexer:0.9.4", 9, "0.9.4"),
        ("redis:7.4 web:1.4.1", 12, "redis:7.4 +1"),
        ("redis:7.4 web:1.4.1", 9, "7.4 +1"),
    ],
)
def test_a_narrow_column_of_images_keeps_the_tag_whole(images, width, shown):
    assert fitted_cell("Images", [(images, "dim")], width) == [(shown, "dim")]


async def test_the_help_at_home_lists_no_key_of_a_pane():
    async with staged("home-few", size=(160, 48)) as console:
        await console.press("?")
        assert "Scroll the pane" not in await console.until("Quit; asks first")


async def test_a_long_wave_says_how_many_objects_it_does_not_name():
    step, keys = stills.WAVE_0, tuple(stills.key("ConfigMap", f"c{n}") for n in range(35))
    done = [events.TaskProgress(step, key, events.TaskState.DONE, "created") for key in keys]
    said = [events.RunStarted("sync", ((step, keys),)), events.StepStarted(step), *done]
    async with staged("diff", size=(100, 30)) as console:
        run = SimpleNamespace(events=said, finished=None, started_as=None)
        console.screen.project.began(run, stills.plan([Task(key, Action.CREATE) for key in keys]))
        await console.until("and 23 more")
