"""Arranges the panes for a terminal's size, into one frame of lines."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct, field

from core.health.values import HealthState
from tui import header
from tui.actions import footer_hints
from tui.console import Console
from tui.presentation.lines import (
    BLANK,
    Line,
    crop,
    fit,
    over,
    plain,
    shorten,
    spread,
    under,
    width_of,
)
from tui.presentation.signs import HEALTH
from tui.widgets import bars
from tui.widgets.viewport import ListView, Viewport

SMALLEST = (40, 12)
_NARROW = 70  # below it, the list and the pane take turns
_SHARED_FROM = 100  # below it, a pane that has the focus has the whole width
_TOP = 3  # rows: the header's two, and the tabs
_ROOMY = (120, 34)  # from here on, two more panes show below the one in front
_MOST_PROJECTS = 5


class Region(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def contains(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


class Frame(Struct):
    lines: list[Line] = field(default_factory=list)
    panes: list[tuple[Region, Viewport]] = field(default_factory=list)
    tab_at: dict[int, int] = field(default_factory=dict)  # by column of the title row
    shows_dialog: bool = False

    def point(self, console: Console, x: int, y: int, wheel: int) -> None:
        """A click, or a turn of the wheel. The mouse approves nothing."""
        screen = console.screen
        pane = next((pane for region, pane in self.panes if region.contains(x, y)), None)
        if console.dialog or console.prompt:
            if console.dialog and wheel:
                console.dialog.scroll.move(3 * wheel)
        elif y == _TOP - 1 and x in self.tab_at and not wheel:
            console.show(screen.tabs[self.tab_at[x]])
        elif pane and wheel:
            pane.move(wheel * (1 if isinstance(pane, ListView) else 3))
        elif pane:
            pane.click(y - next(region.y for region, each in self.panes if each is pane))
            screen.pane_focused = pane is not screen.objects
            if screen.pane_focused:
                screen.tab = pane

    def place(self, pane: Viewport, region: Region, focused: bool) -> list[Line]:
        self.panes.append((region, pane))
        lines = pane.window(region.width - pane.margin, region.height, focused)
        return [[(" " * pane.margin, ""), *line] for line in lines]


def _beside(left: list[Line], right: list[Line]) -> list[Line]:
    def joint(a: Line, b: Line) -> str:
        """Rules meet the line between the columns."""
        ends, starts = plain(a[-1:]).endswith("─"), plain(b[:1]).startswith("─")
        return ("┬" if starts else "┤") if ends else "├" if starts else "│"

    return [[*a, (joint(a, b), "border"), *b] for a, b in zip(left, right, strict=True)]


def _projects(console: Console, width: int) -> list[Line]:
    screens, here = console.screens, console.screens.index(console.screen)
    first = max(0, min(here - _MOST_PROJECTS // 2, len(screens) - _MOST_PROJECTS))
    lines: list[Line] = []
    for screen in screens[first : first + _MOST_PROJECTS]:
        view, look = screen.status.view, screen.status.state
        if screen.status.current and screen.status.health[HealthState.DEGRADED]:
            look = HEALTH[HealthState.DEGRADED]
        name = shorten(view.name, width - len(look.word) - 6)
        left = [(f"  {look.sign} ", look.role), (name, ""), (f" {view.context}", "dim")]
        line = spread(left, [(f" {look.word} ", look.role)], width)
        lines.append(over(line, "cursor_idle title") if screen is console.screen else line)
    keys = f"{console.keys['previous_project']} {console.keys['next_project']}"
    label = [(f"project {here + 1} of {len(screens)}, ", "dim"), (keys, "key")]
    return [*lines, bars.rule(label, width)]


def _list_column(console: Console, frame: Frame, width: int, height: int) -> list[Line]:
    screen = console.screen
    lines = _projects(console, width) if len(console.screens) > 1 and height > 12 else []
    footnote = screen.objects.footnote()
    region = Region(0, _TOP + len(lines), width, height - len(lines) - bool(footnote))
    lines += frame.place(screen.objects, region, screen.focus is screen.objects)
    return [*lines, fit([(" ", ""), *footnote], width)] if footnote else lines


def _title(console: Console, pane: Viewport) -> tuple[str, str]:
    keys = console.keymap[pane.title.lower()]
    return console.keys[pane.title.lower()] if keys else ":", pane.title


def _tabs(console: Console, frame: Frame, left: int, width: int) -> Line:
    """Over the pane if they fit there, and else across the list too."""
    screen = console.screen
    tabs = [_title(console, tab) for tab in screen.tabs]
    x = left + 1 if left and bars.tabs_width(tabs) < width - left else 0
    focused = screen.focus is screen.tab
    row, owners = bars.tab_row(tabs, screen.tabs.index(screen.tab), focused, width - x)
    frame.tab_at = dict(enumerate(owners, x))
    if not x:
        return row
    title = [("Objects", "dim" if focused else "title")]
    return [*bars.rule(title, left, "border" if focused else "accent"), ("┬", "border"), *row]


def _pane_column(console: Console, frame: Frame, x: int, width: int, height: int) -> list[Line]:
    screen = console.screen
    roomy = x and x + width >= _ROOMY[0] and height + _TOP + 2 >= _ROOMY[1]
    below = height // 3 if roomy and not screen.tab.takes_focus else 0
    lines = frame.place(
        screen.tab, Region(x, _TOP, width, height - below), screen.focus is screen.tab
    )
    if not below:
        return lines
    first, second = [p for p in (screen.waves, screen.hooks, screen.events) if p is not screen.tab][
        :2
    ]
    if screen.tab not in (screen.waves, screen.events) and not screen.status.running:
        first, second = screen.waves, screen.events

    def titled(pane: Viewport, left: int, cells: int) -> list[Line]:
        key, title = _title(console, pane)
        region = Region(left, _TOP + len(lines) + 1, cells, below - 1)
        return [
            bars.rule([(key, "key"), (f" {title}", "dim")], cells),
            *frame.place(pane, region, False),
        ]

    half = width // 2
    return lines + _beside(titled(first, x, half), titled(second, x + half + 1, width - half - 1))


def _list_width(console: Console, width: int) -> int:
    """0 when the pane has the whole width."""
    screen = console.screen
    no_list = screen.status.view.plan is None and len(console.screens) == 1
    if console.zoomed or no_list or (screen.pane_focused and width < _SHARED_FROM):
        return 0
    if width < _NARROW:
        return width if screen.focus is screen.objects else 0
    return max(38 if screen.objects.tree else 32, min(64, width * 35 // 100 + 5))


def _footer(console: Console, width: int) -> Line:
    if console.prompt:
        label = "filter" if console.screen.focus is console.screen.objects else "search"
        left = [(f" {label} /", "key"), *console.prompt.line(width - 36)]
        keys = bars.hints([("Enter", "keep"), ("Esc", "clear")], width)
        return spread(left, [*keys, (" ", "")], width)
    if console.message:
        return fit([(" ", ""), console.message], width)
    if console.dialog:
        return fit(BLANK, width)
    reason = console.screen.status.view.read_only
    note: Line = BLANK
    if reason:
        text = "read-only" if "--read-only" in reason else f"read-only: {reason}"
        note = [*fit([(text, "warning")], min(len(text), width - 26)), ("  ", "")]
    keys = bars.hints(footer_hints(console), width - 2 - width_of(note), keep=2)
    return fit([(" ", ""), *note, *keys], width)


def compose(console: Console, width: int, height: int) -> Frame:
    frame, screen = Frame(), console.screen
    if width < SMALLEST[0] or height < SMALLEST[1]:
        frame.lines = [fit([(f"Too small: needs {SMALLEST[0]}x{SMALLEST[1]}", "warning")], width)]
        return frame
    screen.objects.update()
    hint = console.guide.hint(screen.status) if console.guide and height > 20 else ""
    rows, left = height - _TOP - 1 - bool(hint), _list_width(console, width)
    if left == width:
        body = _list_column(console, frame, width, rows)
    elif left:
        body = _beside(
            _list_column(console, frame, left, rows),
            _pane_column(console, frame, left + 1, width - left - 1, rows),
        )
    else:
        body = _pane_column(console, frame, 0, width, rows)
    body.insert(0, _tabs(console, frame, left, width))
    if hint:
        body.append(fit([(" ", ""), *bars.badge("Demo", "accent"), (f" {hint}", "accent")], width))
    body.append(under(_footer(console, width), "bar"))
    if console.dialog:  # it may cover the footer, but not the header
        box, frame.shows_dialog = console.dialog.box(width, len(body)), True
        top, cells = (len(body) - len(box)) // 2, width_of(box[0])
        x = (width - cells) // 2
        body = [[(text, "border") for text, _ in line] for line in body]
        for y, line in enumerate(box, top):
            body[y] = [*crop(body[y], 0, x), *line, *crop(body[y], x + cells, width)]
    run = header.run_row(screen.status, console.banner, width)
    frame.lines = [header.state_row(screen.status, width), run, *body]
    return frame
