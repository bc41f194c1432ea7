"""The main screens, each as values and the keys that lead to it."""

from collections.abc import Callable
from contextlib import asynccontextmanager
from types import SimpleNamespace

from msgspec import Struct, field

from core.approval.values import Freeze, Gate
from core.health.values import HEALTHY
from core.model.errors import ClusterError, InputError, Problem
from core.model.structs import replace
from core.plan.reasons import Cause
from core.plan.values import Action, Task
from core.session.values import Link
from core.sync.events import Outcome
from tests.console import still_dialogs, stills
from tests.console.driving import still
from tests.console.stills import StillProject, plan, view
from tui.console.screens.dialogs.dialog import error_dialog
from tui.console.screens.dialogs.lookup import Lookup

_EXCERPT = ((7, "spec:"), (8, "  replicas: 3"), (9, "  replicas: 4"))
_BROKEN = InputError([Problem('duplicate key "replicas"', "base/web.yaml", 9, _EXCERPT)])
_BAD_THEME = InputError([Problem("invalid TOML: Expected ']'", "themes/mine.toml", 1)])
_LOST = ClusterError("cannot reach the cluster of context prod-eu: connection refused")
_SAME = [replace(task, action=Action.UNCHANGED, changes=()) for task in stills.TASKS[1:7]]
_HELD = Task(
    stills.key("Deployment", "api"),
    Action.BLOCKED,
    reason=Cause.CONFLICT.of("spec.replicas is held by the autoscaler"),
)


_FROZEN = plan(stills.TASKS[1:3], gate=Gate(freeze=Freeze("audit", stills.NOW + 3600, "ann")))


class Scene(Struct):
    keys: str = ""
    projects: list = field(default_factory=lambda: [StillProject()])
    running: bool = False
    awaited: str = ""  # text that arrives a moment later
    dialog: Callable | None = None  # makes one that no key can open without a cluster
    then: str = ""  # keys for that dialog
    options: dict = field(default_factory=dict)


def _of(keys="", **fields):
    return Scene(keys, [StillProject(view(**fields))])


def _many():
    good = (stills.record(1, Outcome.SUCCEEDED, ""),)

    def project(name, **fields):
        usual = {"plan": plan(_SAME), "history": good, "images": (f"r.example/{name}:2.1",)}
        return StillProject(view(name=name, **usual | fields))

    return [
        project("shop", plan=plan()),
        project("billing", plan=plan(stills.TASKS[1:3])),
        project("search", plan=None, error=_BROKEN),
        *(project(f"service-{n:02}") for n in range(26)),
        project("reports", plan=plan(_SAME, gate=_FROZEN.gate)),
        project("mail", other_run=stills.OTHERS_RUN),
        project("checkout", health={stills.WEB: stills.CRASHING}, history=view().history),
    ]


SCENES = {
    "diff": Scene(options={"banner": "sandbox: no container runs"}),
    "multi-line": Scene("j"),
    "yaml": Scene("v"),
    "side-by-side": Scene("v v z"),
    "tree": Scene("t j j", awaited="web says"),
    "filter": Scene("space / w e b enter"),
    "waves": Scene(running=True),
    "cause": Scene(
        "!",
        [StillProject(view(health={stills.WEB: stills.CRASHING}))],
        awaited="web says",
    ),
    "hooks": Scene("3", running=True),
    "events": Scene("4"),
    "jenkins": Scene("5"),
    "history": Scene("6"),
    "dry-run": Scene("d", awaited="accepted"),
    "approve": _of("s", plan=plan(stills.TASKS[:8])),
    "approve-deletion": _of("s", protected=True),
    "approve-blocked": _of("s tab", plan=plan([_HELD, *stills.TASKS[:3]])),
    "help": Scene("?"),
    "palette": Scene(":", awaited="dry-run"),
    "quit": Scene("q", running=True),
    "in-sync": _of(plan=plan(_SAME, notices=("ci.yaml is no manifest; skipped",))),
    "watching": _of("2", other_run=stills.OTHERS_RUN, read_only="you may not patch deployments"),
    "build-error": _of(plan=None, error=_BROKEN),
    "disconnected": Scene(
        projects=[
            StillProject(view(link=Link.DISCONNECTED, error=_LOST), last_contact=stills.NOW - 47)
        ]
    ),
    "empty": _of(plan=plan([]), health={}),
    "home": Scene("o", _many()),
    "home-selected": Scene("o / o u t enter space", _many()),
    "matrix": Scene("o", [*_many()[:2], StillProject(view(context="canary"))]),
    "on-record": _of(
        plan=None,
        error=_BROKEN,
        only_git_fails=True,
        on_record=plan([Task(task.key, Action.UNKNOWN) for task in stills.TASKS[1:5]]),
        health={stills.WEB: stills.CRASHING, stills.TASKS[2].key: HEALTHY},
    ),
    "logs": Scene("L & w e b enter", awaited="web says"),
    "live": Scene("i", awaited="Ready False"),
    "plan": Scene("A", awaited="kubectl-scale"),
    "past-sync": Scene("6 enter", awaited="shop/web:1.4.2"),
    "rollback": _of("b j b", plan=plan(stills.TASKS[:2])),
    "retire": _of("X", plan=plan(stills.TASKS[8:])),
    "frozen": _of("s", plan=_FROZEN),
    "break-glass": _of("s tab space", plan=_FROZEN),
    "freeze": Scene("Z a u d i t"),
    "lift": _of("Z", plan=_FROZEN),
    "abort": Scene("x", running=True),
    "shell": Scene("S"),
    "port-forward": Scene("P"),
    "edit": Scene("e", awaited="Edit where"),
    "container": Scene("C"),
    "theme": Scene("T"),
    "sign": Scene(dialog=still_dialogs.sign_dialog),
    "restart": Scene(dialog=still_dialogs.restart_dialog),
    "next-wave": Scene(running=True, dialog=still_dialogs.next_wave_dialog),
    "sync-several": Scene("o", _many()[:3], dialog=still_dialogs.selected_dialog),
    "command": Scene(dialog=still_dialogs.command_dialog),
    "restart-jenkins": Scene(dialog=still_dialogs.jenkins_dialog),
    "abort-another": Scene(dialog=still_dialogs.abort_dialog),
    "next-stage": Scene("o", _many()[:2], dialog=still_dialogs.next_stage_dialog),
    "which-project": Scene(dialog=still_dialogs.which_project_dialog),
    "compare-with": Scene("D", awaited="main..."),
    "compared": Scene("D H E A D enter", awaited="Compared with HEAD"),
    "capture": Scene(dialog=still_dialogs.capture_dialog),
    "promote": Scene(dialog=still_dialogs.promote_dialog),
    "other-fields": Scene(dialog=still_dialogs.promote_dialog, then="tab tab space"),
    "promote-to": Scene("M", awaited="../prod"),
    "compare-with-folder": Scene("E", awaited="../prod"),
    "freeze-review": Scene(dialog=still_dialogs.freeze_dialog),
    "suspend": Scene(dialog=still_dialogs.suspend_dialog),
    "error": Scene(dialog=lambda state: error_dialog("That theme cannot be used", _BAD_THEME)),
    "loading": Scene(projects=[], options={"is_loading": True}),
    "event": Scene("4 l enter"),
    "home-few": Scene("o", _many()[:3]),
    "home-bad-config": Scene(projects=[], options={"config_error": _BROKEN}),
}


def is_looking(dialog):
    return isinstance(dialog, Lookup) and not (dialog.found or dialog.error)


@asynccontextmanager
async def staged(name, **options):
    scene = SCENES[name]
    async with still(*scene.projects, **scene.options, **options) as console:
        if scene.running:
            run = SimpleNamespace(
                events=stills.RUN_EVENTS, finished=None, started_as=None, abort=None
            )
            console.screen.project.began(run, console.screen.status.view.plan)
            await console.settle()
        for key in scene.keys.split():
            await console.press(key)
            await console.until(lambda: not is_looking(console.dialog))
        if scene.dialog:
            console.app.call_later(lambda: console.app.push_screen(scene.dialog(console.state)))
            await console.until(lambda: console.dialog and not is_looking(console.dialog))
        await console.press(*scene.then.split())
        await console.until(scene.awaited)
        yield console
