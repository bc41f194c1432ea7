"""Questions about a run that is under way: go on, abort, or quit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from core.plan.values import Action, Step
from tui.dialogs.dialog import Dialog
from tui.dialogs.plan_lines import task_lines
from tui.presentation.lines import Line, labelled, prose
from tui.project_screen import ProjectScreen
from tui.widgets.bars import hints
from tui.widgets.field import Press

_AFTER_ABORT = "What was applied stays applied. A later sync goes on from there."


class Answer(NamedTuple):
    key: str
    label: str
    then: Callable[[], None]


class Question(Dialog):
    def __init__(self, title: str, screens: Sequence[ProjectScreen], *answers: Answer) -> None:
        super().__init__()
        self.title, self.screens, self._answers = title, screens, answers

    def tick(self) -> None:
        if not any(screen.status.running for screen in self.screens):
            self.close()

    def head(self, width: int) -> list[Line]:
        return [
            line
            for view in (screen.status.view for screen in self.screens)
            for line in labelled(
                "Context", [(view.context, "title"), (f"  {view.name}", "")], width
            )
        ]

    def body(self, width: int) -> list[Line]:
        return prose(_AFTER_ABORT, width)

    def foot(self, width: int) -> list[Line]:
        return [hints([*(answer[:2] for answer in self._answers), ("Esc", "back")], width)]

    def press(self, press: Press) -> bool:
        seen = self.was_seen_before(press)
        if press.key in ("escape", "n"):
            self.close()
        elif answer := next((a for a in self._answers if seen and a.key == press.key), None):
            self.close()
            answer.then()
        else:
            self.scrolled(press)
        return True


class NextWave(Question):
    def __init__(self, screen: ProjectScreen, step: Step, proceed: Callable[[], None]) -> None:
        super().__init__(f"Go on with {step}", [screen], Answer("y", "go on", proceed))
        self._step = step

    def body(self, width: int) -> list[Line]:
        run = self.screens[0].status.own_run
        tasks = [t for t in run.plan.tasks if t.step == self._step] if run and run.plan else []
        idle = (Action.UNCHANGED, Action.KEEP)
        lines = [line for t in tasks if t.action not in idle for line in task_lines(t, width)]
        return lines or prose("Nothing changes in it; its health is awaited.", width)
