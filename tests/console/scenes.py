"""The main screens, each as values and the keys that lead to it."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

from msgspec import Struct, field

from core.model.errors import ClusterError, InputError, Problem
from core.model.structs import replace
from core.plan.reasons import Cause
from core.plan.values import Action, Task
from core.session.values import Link
from tests.console import stills
from tests.console.driving import still
from tests.console.stills import StillProject, plan, view
from tui.console.screens.dialogs.lookup import Lookup

_EXCERPT = ((7, "spec:"), (8, "  replicas: 3"), (9, "  replicas: 4"))
_BROKEN = InputError([Problem('duplicate key "replicas"', "base/web.yaml", 9, _EXCERPT)])
_LOST = ClusterError("cannot reach the cluster of context prod-eu: connection refused")
_SAME = [replace(task, action=Action.UNCHANGED, changes=()) for task in stills.TASKS[1:7]]
_HELD = Task(
    stills.key("Deployment", "api"),
    Action.BLOCKED,
    reason=Cause.CONFLICT.of("spec.replicas is held by the autoscaler"),
)


class Scene(Struct):
    keys: str = ""
    projects: list = field(default_factory=lambda: [StillProject()])
    running: bool = False
    awaited: str = ""  # text that arrives a moment later
    options: dict = field(default_factory=dict)


def _of(keys="", **fields):
    return Scene(keys, [StillProject(view(**fields))])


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
    "home": Scene(
        "o",
        [
            StillProject(),
            StillProject(view(name="billing", context="staging", plan=plan(_SAME))),
            StillProject(view(name="search", plan=None, error=_BROKEN)),
        ],
    ),
}


def is_looking(dialog):
    return isinstance(dialog, Lookup) and not (dialog.found or dialog.error)


@asynccontextmanager
async def staged(name, **options):
    scene = SCENES[name]
    async with still(*scene.projects, **scene.options, **options) as console:
        if scene.running:
            run = SimpleNamespace(events=stills.RUN_EVENTS, finished=None, started_as=None)
            console.screen.project.began(run, console.screen.status.view.plan)
            await console.settle()
        for key in scene.keys.split():
            await console.press(key)
            await console.until(lambda: not is_looking(console.dialog))
        await console.until(scene.awaited)
        yield console
