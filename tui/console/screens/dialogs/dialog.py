"""A box over the screen that takes every key while it is open."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from core.model.errors import GitopsError
from core.model.text import counted
from tui.console.last_seen import LastSeen
from tui.console.text.bars import hints, rule, too_small
from tui.console.text.summary import error_lines
from tui.console.widgets.lines import Lines
from tui.console.widgets.views import FAR, TextView
from tui.presentation.lines import BLANK, Line, shorten

_HEADER_ROWS = 2  # of the screen below, which stay in sight
_FRAME_ROWS = 3  # the border, and the rule above the foot

SCROLLING: list[BindingType] = [
    Binding("down,j", "move(1)"),
    Binding("up,k", "move(-1)"),
    Binding("home,g", f"move({-FAR})"),
    Binding("end,G", f"move({FAR})"),
    Binding("pagedown,space", "page(1)"),
    Binding("pageup", "page(-1)"),
]


class Dialog(ModalScreen[None], inherit_bindings=False):
    """A fixed head, a body that scrolls, and a fixed foot."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "close", priority=True)]

    widest = 104
    gives_way = False  # a key that it has no use for closes it, and then does its usual work

    def __init__(self, caption: str, view: TextView | None = None) -> None:
        """`view` takes the place of `body`, and of all the height that there is."""
        super().__init__()
        self.caption = caption
        self.is_ready = False
        # When the user could first see what it now asks. None: not yet.
        self.seen_at: float | None = None
        self.view = TextView() if view is None else view
        self.view.can_focus = False
        self.view.add_class("body")
        self._is_tall = view is not None
        self._box, self._too_small = Vertical(id="box"), Lines("too-small")
        self._head, self._rule, self._foot = Lines("head"), Lines("rule"), Lines("foot")
        self._body_seen = LastSeen()

    def compose(self) -> ComposeResult:
        yield self._too_small
        with self._box:
            yield self._head
            yield from self.compose_body()
            yield self._rule
            yield from self.compose_controls()
            yield self._foot

    def compose_body(self) -> ComposeResult:
        yield self.view

    def compose_controls(self) -> ComposeResult:
        """Fields and options, above the foot."""
        yield from ()

    def head(self, width: int) -> list[Line]:
        return []

    def body(self, width: int) -> list[Line]:
        return []

    def foot(self, width: int) -> list[Line]:
        return [hints([("Esc", "close")], width)]

    def content(self) -> object:
        """The body is laid out again when this is replaced."""
        return None

    def update_body(self, width: int, most: int) -> int:
        """Returns the rows that it would like."""
        if self._is_tall:
            return most
        if self._body_seen.changed(self.content(), width):
            self.view.lines = self.body(width)
        return len(self.view.lines)

    def update_controls(self, width: int) -> int:
        """Returns the rows that they take."""
        return 0

    def on_mount(self) -> None:
        self.is_ready = True
        self.redraw()
        self.watch(self.view, "scroll_y", self._count_lines_below, init=False)

    def on_screen_resume(self) -> None:
        if self.seen_at is not None:  # another dialog was over it
            self.ask_anew()

    def on_resize(self) -> None:
        if self.is_ready:
            self.redraw()

    def redraw(self) -> None:
        columns, rows = self.app.size
        self._too_small.show(complaint := too_small(columns, rows))
        self._box.display = not complaint
        if complaint:
            return
        width = columns if columns <= 80 else min(columns - 4, self.widest)
        inner, room = width - 4, rows - _HEADER_ROWS - _FRAME_ROWS
        room -= (controls := self.update_controls(inner))
        foot = self.foot(inner)[-max(1, room - 2) :]
        head = self.head(inner)[: max(0, room - len(foot) - 3)]
        head += [BLANK] * bool(head)
        room -= len(head) + len(foot)
        body = max(1, min(self.update_body(inner, room), room))
        self._head.show(head)
        self._foot.show(foot)
        self._box.border_title = Content(shorten(self.caption, inner - 2))
        self._box.styles.width = width
        self._box.styles.height = _FRAME_ROWS + len(head) + body + controls + len(foot)
        self._body_size = (inner, body)
        self.view.redraw()
        self._count_lines_below()

    def _count_lines_below(self) -> None:
        width, height = self._body_size
        below = len(self.view.lines) - self.view.top - height
        more = [(f"↓ {counted(below, 'more line')}", "warning")] if below > 0 else BLANK
        self._rule.show([rule(more, width)])

    @property
    def is_drawn(self) -> bool:
        return self.is_ready and self._box.display and self._foot.is_drawn

    def ask_anew(self) -> None:
        """No key counts until what it shows now has been on the screen."""
        self.seen_at = None
        self.redraw()
        self._foot.show(self._foot.lines, again=True)

    def was_seen_before(self, key: events.Key) -> bool:
        """False for a key that was typed ahead, at something not yet on the screen."""
        return self.seen_at is not None and key.time >= self.seen_at

    def admits(self, typed: events.Key | events.Paste) -> bool:
        """Asked before any widget gets it."""
        return True

    def gives_way_to(self, key: events.Key) -> bool:
        return self.gives_way and key.key not in self.active_bindings

    def close(self) -> None:
        if self.is_active and self.app.screen is self:
            self.dismiss()

    def action_close(self) -> None:
        self.close()

    def action_move(self, by: int) -> None:
        self.view.move(by)

    def action_page(self, direction: int) -> None:
        self.view.page(direction)


class Reading(Dialog):
    """One that asks nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING, Binding("enter,q,?", "close")]


class TextDialog(Reading):
    def __init__(self, caption: str, lines: Callable[[int], list[Line]]) -> None:
        super().__init__(caption)
        self._lines = lines

    def body(self, width: int) -> list[Line]:
        return self._lines(width)


def error_dialog(caption: str, error: GitopsError) -> Dialog:
    return TextDialog(caption, lambda width: error_lines(error, width)[:-1])
