"""Approval of `capture` and `promote`, which edit the work tree and no cluster."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from core.model.keys import ObjectKey
from core.operations.capture import Capture
from core.operations.file_edits import FileEdits
from core.operations.operation import Approval, Requirements
from core.operations.promote import Promote
from core.operations.workspace import Workspace
from tui.console.background import Say, say_result
from tui.console.screens.dialogs.ask import Ask
from tui.console.screens.dialogs.confirm import Choice, Confirm
from tui.console.screens.dialogs.environments import other_environments
from tui.console.screens.dialogs.picker import Picker, name_picker
from tui.console.state.project import ProjectState
from tui.presentation.edits import edit_lines, edit_summary
from tui.presentation.lines import Line, labelled, wrap


class FileEditsDialog(Confirm[FileEdits]):
    verb = "edit the files"
    waiting = "Trying edits"
    nothing: str

    def __init__(self, caption: str, target: ProjectState, say: Say) -> None:
        super().__init__(caption, target)
        self._say, self._commits = say, False

    def head(self, width: int) -> list[Line]:
        if self.found is None or not self.found.write.files:
            return []
        plan = self.found.write
        where = labelled(
            "Branch", [(plan.context, "title"), ("  no cluster is changed", "dim")], width
        )
        return where + labelled("Edits", [(edit_summary(plan, self.nothing), "")], width)

    def describe(self, found: FileEdits, width: int) -> list[Line]:
        lines = edit_lines(found.write) or [(0, [(f"{self.nothing}.", "")])]
        return [
            row
            for indent, line in lines
            for row in wrap(line, width, [(" " * indent, "")], [("    ", "")])
        ]

    def needs(self, found: FileEdits) -> Requirements:
        found.commits = self._commits
        return found.requirements()

    def obstacle(self, found: FileEdits) -> str | None:
        refusals = self.needs(found).refusals if found.write.files else ["Nothing to write."]
        return next(iter(refusals), None)

    def choices(self, found: FileEdits) -> list[Choice]:
        return [Choice("commit", self._commits, self._flip)] if found.write.files else []

    def _flip(self) -> None:
        self._commits = not self._commits

    def start(self, found: FileEdits, approval: Approval) -> None:
        say_result(self.app, self._say, found.run(approval).result)


class CaptureDialog(FileEditsDialog):
    nothing = "No hand edits"

    def __init__(self, target: ProjectState, only: tuple[str | ObjectKey, ...], say: Say) -> None:
        selected = "the selected objects of " * bool(only)
        super().__init__(f"Capture hand edits of {selected}{target.status.view.name}", target, say)
        self._only = only

    async def look(self) -> FileEdits:
        return await Capture.prepare(self.project, self._only)


class PromoteDialog(FileEditsDialog):
    nothing = "Nothing to promote"

    def __init__(self, target: ProjectState, to: str, say: Say) -> None:
        super().__init__(f"Promote {target.status.view.name} to {to}", target, say)
        self._to, self._fields = to, tuple[str, ...]()

    async def look(self) -> FileEdits:
        return await Promote.prepare_from(self.project, self._to, self._fields)

    def choices(self, found: FileEdits) -> list[Choice]:
        return [*super().choices(found), Choice("other fields", bool(self._fields), self._ask)]

    def look_again(self) -> None:
        if self.error:  # a path may have been mistyped
            self._fields = ()
        super().look_again()

    def _ask(self) -> None:
        def read(paths: str) -> Callable[[], object]:
            self._fields = tuple(paths.split())
            return self.look_again

        about = "Fields to take along, as a plan shows them. Spaces separate several."
        self.app.push_screen(Ask("Other fields", about, {"Fields": "such as spec.replicas"}, read))


def promotion_picker(workspace: Workspace, source: ProjectState, say: Say) -> Picker:
    caption = f"Promote {source.status.view.name} to which folder or project?"
    offers = partial(other_environments, workspace, source.project)
    return name_picker(caption, offers, lambda name: PromoteDialog(source, name, say))
