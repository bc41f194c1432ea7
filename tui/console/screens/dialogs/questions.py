"""Questions that one key answers: go on, abort, quit, or run a command."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType

from core.plan.values import Action, Step
from tui.console.screens.dialogs.dialog import SCROLLING, Dialog
from tui.console.state.project import ProjectState
from tui.console.text.bars import hints
from tui.console.text.plan_lines import task_lines
from tui.presentation.lines import Line, labelled, prose, wrap
from tui.presentation.plan import counts

if TYPE_CHECKING:
    from core.operations.rollout.selected import SelectedRun

_AFTER_ABORT = "What was applied stays applied. A later sync goes on from there."


class Answer(NamedTuple):
    key: str
    label: str
    then: Callable[[], None]


class Question(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING, Binding("n", "close")]

    def __init__(
        self,
        caption: str,
        projects: Sequence[ProjectState],
        still_stands: Callable[[], bool],
        *answers: Answer,
    ) -> None:
        super().__init__(caption)
        self.projects, self._still_stands, self._answers = projects, still_stands, answers

    def redraw(self) -> None:
        super().redraw()
        if not self._still_stands():
            self.call_later(self.close)

    def head(self, width: int) -> list[Line]:
        views = (each.status.view for each in self.projects)
        places = ([(view.context, "title"), (f"  {view.name}", "")] for view in views)
        return [line for place in places for line in labelled("Context", place, width)]

    def body(self, width: int) -> list[Line]:
        return prose(_AFTER_ABORT, width)

    def foot(self, width: int) -> list[Line]:
        return [hints([*(answer[:2] for answer in self._answers), ("Esc", "back")], width)]

    def on_key(self, event: events.Key) -> None:
        for answer in self._answers:
            if answer.key == event.key and self.was_seen_before(event) and self._still_stands():
                self.close()
                answer.then()


class NextWave(Question):
    def __init__(self, target: ProjectState, step: Step, proceed: Callable[[], None]) -> None:
        def is_paused() -> bool:
            return target.status.running is not None and target.status.running.paused == step

        super().__init__(f"Go on with {step}", [target], is_paused, Answer("y", "go on", proceed))
        self._step = step

    def body(self, width: int) -> list[Line]:
        run = self.projects[0].status.own_run
        tasks = [t for t in run.plan.tasks if t.step == self._step] if run and run.plan else []
        idle = (Action.UNCHANGED, Action.KEEP)
        lines = [line for t in tasks if t.action not in idle for line in task_lines(t, width)]
        return lines or prose("Nothing changes in it; its health is awaited.", width)


class CommandQuestion(Question):
    """A command of the user's that may write. No single key does that."""

    def __init__(
        self, name: str, words: list[str], variables: Mapping[str, str], run: Callable[[], None]
    ) -> None:
        super().__init__(f"Run {name}?", (), lambda: True, Answer("y", "run", run))
        self._words, self._variables = words, variables

    def body(self, width: int) -> list[Line]:
        given = ((name, value) for name, value in self._variables.items() if value)
        return [
            *prose(shlex.join(self._words), width, "title"),
            *(
                line
                for name, value in given
                for line in wrap([(value, "")], width, [(f"{name:11}", "dim")])
            ),
        ]


class NextStage(Question):
    def __init__(self, run: SelectedRun, stage: int, contexts: list[str]) -> None:
        answers = (
            Answer("y", "go on", run.proceed),
            Answer("x", "stop here", lambda: run.proceed(False)),
        )
        super().__init__(
            f"Go on with stage {stage}", (), lambda: run.paused == (stage, contexts), *answers
        )
        self._plans = [sync.plan for sync in run.syncs.values() if sync.plan.context in contexts]

    def body(self, width: int) -> list[Line]:
        titled = ([(f"{p.project} on {p.context}  ", "title"), *counts(p)] for p in self._plans)
        return [row for line in titled for row in wrap(line, width)]
