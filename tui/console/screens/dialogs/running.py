"""Questions about a run that is under way: go on, abort, or quit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType

from core.plan.values import Action, Step
from tui.console.screens.dialogs.dialog import SCROLLING, Dialog
from tui.console.state.project import ProjectState
from tui.console.text.bars import hints
from tui.console.text.plan_lines import task_lines
from tui.presentation.lines import Line, labelled, prose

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
