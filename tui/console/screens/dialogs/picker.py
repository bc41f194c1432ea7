"""A list to choose from by typing: a theme, a container, a commit."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from core.model.errors import GitopsError
from tui.console.background import in_background
from tui.console.host import host_of
from tui.console.screens.dialogs.dialog import Dialog
from tui.console.text.bars import hints
from tui.console.widgets.inputs import Field
from tui.presentation.lines import Line, plain, spread

_IN_NAME = 2  # the last rank at which the typed words stand in a name
_TALLEST = 24


class Entry(NamedTuple):
    name: str
    lines: Callable[[int], list[Line]]
    then: Callable[[], object]


def entry(name: str, detail: str, then: Callable[[], object]) -> Entry:
    return Entry(name, lambda width: [spread([(name, "")], [(f" {detail}", "dim")], width)], then)


def _rank(choice: Entry, query: str) -> int | None:
    name = choice.name.lower()
    text = " ".join((name, *map(plain, choice.lines(200)))).lower()
    letters = iter(name)
    tests = (
        name == query,
        name.startswith(query),
        all(word in name for word in query.split()),
        all(word in text for word in query.split()),
        all(letter in letters for letter in query),
    )
    return tests.index(True) if any(tests) else None


class Picker(Dialog):
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,tab", "move(1)"),
        Binding("up,shift+tab", "move(-1)"),
        Binding("pagedown", "move(10)"),
        Binding("pageup", "move(-10)"),
    ]

    def __init__(
        self,
        caption: str,
        entries: Sequence[Entry],
        start: int = 0,
        *,
        typed: Callable[[str], Entry] | None = None,
        later: Callable[[], Awaitable[Sequence[Entry]]] | None = None,
        prompt: str = "type to narrow the list",
    ) -> None:
        """With `typed`, any text can be chosen. `later` finds entries that take a moment."""
        super().__init__(caption)
        self._entries, self._typed, self._later, self._start = entries, typed, later, start
        self._listed: Sequence[Entry] = ()
        self._listed_for: object = None
        self._field, self._list = Field(), OptionList(classes="body", compact=True)
        self._list.can_focus, self._field.placeholder = False, prompt

    def compose_body(self) -> ComposeResult:
        yield self._list

    def compose_controls(self) -> ComposeResult:
        yield self._field

    def on_mount(self) -> None:
        if self._later:
            in_background(self, self._fill)

    async def _fill(self) -> None:
        assert self._later is not None
        with suppress(GitopsError):  # a name can still be typed
            self._entries = await self._later()

    def update_controls(self, width: int) -> int:
        return 1

    def update_body(self, width: int, most: int) -> int:
        if self._listed_for != (subject := (self._field.value, id(self._entries), width)):
            self._listed_for, self._listed = subject, self._narrowed()
            painter = host_of(self).painter
            self._list.set_options(
                Text("\n").join(painter.text(line, width) for line in each.lines(width))
                for each in self._listed
            )
            self._list.highlighted, self._start = self._start if self._listed else None, 0
        # As tall as the whole list, so that the box holds still while one types.
        tall = sum(len(each.lines(width)) for each in self._entries) + bool(self._typed)
        return min(tall, _TALLEST)

    def _narrowed(self) -> list[Entry]:
        text = self._field.value.strip()
        ranks = ((_rank(each, text.lower()), n) for n, each in enumerate(self._entries))
        ranked = sorted((rank, n) for rank, n in ranks if rank is not None)
        listed = [self._entries[n] for _, n in ranked]
        if self._typed and text and all(text != each.name for each in listed):
            listed.insert(sum(rank <= _IN_NAME for rank, _ in ranked), self._typed(text))
        return listed

    def foot(self, width: int) -> list[Line]:
        return [hints([("↑↓", "move"), ("Enter", "choose"), ("Esc", "close")], width)]

    def action_move(self, by: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted = max(0, self._list.highlighted + by)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close()
        self._listed[event.option_index].then()
        host_of(self).changed()


def name_picker(
    caption: str, offers: Callable[[], Awaitable[dict[str, str]]], then: Callable[[str], Dialog]
) -> Picker:
    """`offers` finds names, each with a detail. `then` makes the dialog for the chosen one."""

    def named(name: str, detail: str = "") -> Entry:
        return entry(name, detail, lambda: picker.app.push_screen(then(name)))

    async def later() -> list[Entry]:
        return [named(*offer) for offer in (await offers()).items()]

    picker = Picker(caption, [], typed=named, later=later, prompt="choose one, or type any other")
    return picker
