"""The only way to a write: look it up afresh, show it, and ask in proportion to the risk."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, TypeVar

from msgspec import Struct
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal
from textual.widget import Widget
from textual.widgets import Checkbox

from core.model.errors import GitopsError
from core.operations.operation import Approval, Name, Requirements, grant
from tui.console.screens.dialogs.dialog import SCROLLING
from tui.console.screens.dialogs.lookup import Lookup
from tui.console.state.project import ProjectState
from tui.console.text.bars import hints
from tui.console.widgets.inputs import Field, Option
from tui.console.widgets.lines import Lines
from tui.console.widgets.views import FAR
from tui.presentation.lines import Line, prose, width_of, wrap

T = TypeVar("T")
_SCROLL_LETTERS = {"j": 1, "k": -1, "g": -FAR, "G": FAR}


class Choice(Struct, frozen=True):
    """An option of the dialog."""

    label: str
    on: bool
    toggle: Callable[[], None]


class _NameField(Field):
    def __init__(self, scroll: Callable[[int], None]) -> None:
        super().__init__()
        self.wanted = ""
        self._scroll_body = scroll

    def on_key(self, event: events.Key) -> None:
        """j and k scroll until typing has begun. A name may start with one, which does both."""
        typed, letter = self.value, event.character or ""
        begun = typed not in ("", *_SCROLL_LETTERS)
        spells = self.wanted.startswith(typed + letter)
        if letter in _SCROLL_LETTERS and not (begun or (typed and spells)):
            self._scroll_body(_SCROLL_LETTERS[letter])
            if not spells:
                event.prevent_default().stop()

    def action_paste(self) -> None:
        """What was copied in the console counts no more than other pasted text."""


class Confirm(Lookup[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *SCROLLING,
        Binding("enter", "submit", priority=True),
        Binding("tab", "next_option(1)"),
        Binding("shift+tab", "next_option(-1)"),
        Binding("y", "agree"),
        Binding("n,q", "close"),
    ]

    verb = "go on"

    def __init__(self, caption: str, target: ProjectState) -> None:
        super().__init__(caption, target)
        self.moved: str | None = None
        self.field = _NameField(self.action_move)
        self._names: tuple[Name, ...] = ()  # to type, for what is on the screen
        self._typed: list[str] = []
        self._complaint = ""
        self._choices: dict[str, Choice] = {}
        self._options: dict[str, Option] = {}
        self._grid, self._row = Grid(id="options"), Horizontal(id="answer")
        self._long_question, self._question = Lines("long-question"), Lines("question")

    def needs(self, found: T) -> Requirements:
        raise NotImplementedError

    def start(self, found: T, approval: Approval) -> None:
        raise NotImplementedError

    def choices(self, found: T) -> list[Choice]:
        return []

    def obstacle(self, found: T) -> str | None:
        """Why it cannot be approved as it stands."""
        return None

    def outdated(self, found: T) -> str | None:
        return None

    def compose_controls(self) -> ComposeResult:
        yield from (self._grid, self._long_question)
        with self._row:
            yield from (self._question, self.field)

    def look_again(self) -> None:
        self.moved, self._typed, self._complaint = None, [], ""
        self.field.clear()
        super().look_again()

    def update_controls(self, width: int) -> int:
        found, self._names = self.found, ()
        if found is not None:
            self.moved = self.moved or self.outdated(found)
            names = self.needs(found).names
            self.set_class(bool(names), "-risky")
            self._names = () if self.moved or self.obstacle(found) else names
            self._choices = {} if self.moved else {c.label: c for c in self.choices(found)}
        rows = self._show_options(width) + self._show_question(width)
        if self.focused not in self._stops():
            self.set_focus(self._stops()[0])
        return rows

    def _show_options(self, width: int) -> int:
        for label in [label for label in self._choices if label not in self._options]:
            self._options[label] = Option(label)
            self._grid.mount(self._options[label])
        for label, option in self._options.items():
            option.display = label in self._choices
            with option.prevent(Checkbox.Changed):
                option.value = option.display and self._choices[label].on
        columns = max(1, width // (max(map(len, self._choices), default=0) + len(">[x]  ")))
        rows = -(-len(self._choices) // columns)
        self._grid.styles.grid_size_columns, self._grid.styles.height = columns, rows
        return rows

    def _show_question(self, width: int) -> int:
        self._row.display = bool(names := self._names)
        if not names:
            self._long_question.show([])
            return 0
        name = self._wanted()
        count = f" ({len(self._typed) + 1} of {len(names)})" if len(names) > 1 else ""
        ask = [(f"Type the name of the {name.of}{count}, ", ""), (name.text, "bad"), (": ", "")]
        fits = width_of(ask) + len(name.text) + 2 < width
        self.field.wanted = name.text
        self._question.show([ask] if fits else [])
        self._long_question.show([] if fits else wrap(ask, width))
        return 1 + len(self._long_question.lines)

    def _wanted(self) -> Name:
        return self._names[min(len(self._typed), len(self._names) - 1)]

    def _stops(self) -> list[Widget | None]:
        """Where Tab goes."""
        options = (option for option in self._options.values() if option.display)
        return [self.field if self._names else None, *options]

    def foot(self, width: int) -> list[Line]:
        found, cancel = self.found, ("Esc", "cancel")
        if self.error:
            return [hints([("Enter", "try again"), cancel], width)]
        if found is None:
            return [hints([cancel], width)]
        if self.moved:
            notice = prose(f"! This is out of date: {self.moved}", width, "bad")[:3]
            return [*notice, hints([("Enter", "take a new look"), cancel], width)]
        lines: list[Line] = []
        keys = [cancel, *[("Tab, Space", "options")] * bool(self._choices)]
        if obstacle := self.obstacle(found):
            lines += prose(obstacle, width, "warning")
        elif self._names:
            is_last = len(self._typed) + 1 >= len(self._names)
            keys = [("Enter", self.verb if is_last else "next"), *keys, ("j k", "scroll")]
        else:
            keys.insert(0, ("y", self.verb))
        if self._complaint:
            lines += prose(self._complaint, width, "bad")
        return [*lines, hints(keys, width)]

    def admits(self, typed: events.Key | events.Paste) -> bool:
        if isinstance(typed, events.Paste):
            self._complaint = "Pasted text does not count here. Type it."
            return False
        if typed.key in ("escape", "ctrl+c"):
            return True
        if not self.was_seen_before(typed):
            return False
        self._complaint = ""
        if self._names and typed.is_printable and typed.key != "space":
            self.set_focus(self.field)  # from an option, typing goes on with the name
        return True

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        if choice := self._choices.get(event.checkbox.label.plain):
            choice.toggle()
        self.redraw()

    def action_next_option(self, by: int) -> None:
        stops = self._stops()
        at = stops.index(self.focused) if self.focused in stops else 0
        self.set_focus(stops[(at + by) % len(stops)])

    def action_agree(self) -> None:
        if self.found is not None and not self._names:
            self._confirm(self.found, ["y"])

    def action_submit(self) -> None:
        if self.error or self.moved:
            self.look_again()
        elif self.found is not None and self._names:
            text, wanted = self.field.value, self._wanted()
            self.field.clear()
            if text != wanted.text:
                self._complaint = f"That is not the name of the {wanted.of}."
            elif len(self._typed) + 1 >= len(self._names):
                self._confirm(self.found, [*self._typed, text])
            else:
                self._typed.append(text)

    def _confirm(self, found: T, answers: list[str]) -> None:
        self.moved = self.moved or self.outdated(found)
        if self.moved or self.obstacle(found):
            return
        try:
            self.start(found, grant(self.needs(found), answers))
        except GitopsError as error:
            self.found, self.error = None, error
        else:
            self.close()
