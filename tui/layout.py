"""Arranges the panes for a terminal's size, into one frame of lines."""

from __future__ import annotations

from dataclasses import dataclass, field

from textual.geometry import Region

from tui import header
from tui.actions import footer_hints
from tui.console import Console
from tui.widgets import bars
from tui.widgets.lines import BLANK, Line, crop, fit, over, shorten, spread, under, width_of
from tui.widgets.viewport import ListView, Viewport

SMALLEST = (40, 12)
_NARROW = 70  # below it, the list and the pane take turns
_ROOMY = (120, 34)  # from here on, two more panes show below the one in front
_MOST_PROJECTS = 5


@dataclass
class Frame:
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
        elif y == 1 and x in self.tab_at and not wheel:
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
    return [[*a, ("│", "border"), *b] for a, b in zip(left, right, strict=True)]


def _projects(console: Console, width: int) -> list[Line]:
    screens, here = console.screens, console.screens.index(console.screen)
    first = max(0, min(here - _MOST_PROJECTS // 2, len(screens) - _MOST_PROJECTS))
    lines: list[Line] = []
    for screen in screens[first : first + _MOST_PROJECTS]:
        view, look = screen.status.view, screen.status.state
        name = shorten(view.name, width - len(look.word) - 6)
        left = [(f"  {look.sign} ", look.role), (name, ""), (f" {view.context}", "dim")]
        line = spread(left, [(f" {look.word} ", look.role)], width)
        lines.append(over(line, "cursor_idle title") if screen is console.screen else line)
    keys = f"{console.keys['previous_project']} {console.keys['next_project']}"
    rule = [(f"─ project {here + 1} of {len(screens)}, ", "dim"), (keys, "key"), (" ", "")]
    return [*lines, crop([*rule, ("─" * width, "border")], 0, width)]


def _list_column(console: Console, frame: Frame, width: int, height: int) -> list[Line]:
    screen = console.screen
    focused = screen.focus is screen.objects
    title: Line = [(" OBJECTS", "title" if focused else "dim")]
    banner = header.banner_line(console.banner, width - 11) if console.banner else BLANK
    lines: list[Line] = [spread(title, [*banner, (" ", "")], width)]
    if len(console.screens) > 1 and height > 14:
        lines += _projects(console, width)
    footnote = screen.objects.footnote()
    region = Region(0, 1 + len(lines), width, height - len(lines) - bool(footnote))
    lines += frame.place(screen.objects, region, focused)
    return [*lines, fit([(" ", ""), *footnote], width)] if footnote else lines


def _pane_column(console: Console, frame: Frame, x: int, width: int, height: int) -> list[Line]:
    screen = console.screen
    focused = screen.focus is screen.tab
    titles = [f"{console.keys[tab.title.lower()]} {tab.title}" for tab in screen.tabs]
    banner = header.banner_line(console.banner, width // 3) if console.banner and not x else BLANK
    room = width - width_of(banner) - bool(banner)
    row, owners = bars.tab_row(titles, screen.tabs.index(screen.tab), focused, room)
    frame.tab_at = dict(enumerate(owners, x))
    roomy = x and x + width >= _ROOMY[0] and height + 2 >= _ROOMY[1]
    below = height // 3 if roomy else 0
    lines: list[Line] = [fit([*row, *banner], width)]
    lines += frame.place(screen.tab, Region(x, 2, width, height - 1 - below), focused)
    if not below:
        return lines
    first, second = [p for p in (screen.waves, screen.hooks, screen.events) if p is not screen.tab][
        :2
    ]
    if screen.tab not in (screen.waves, screen.events) and not screen.status.running:
        first, second = screen.waves, screen.events

    def titled(pane: Viewport, left: int, cells: int) -> list[Line]:
        rule = [
            ("─ ", "border"),
            (titles[screen.tabs.index(pane)], "dim"),
            (" " + "─" * cells, "border"),
        ]
        region = Region(left, len(lines) + 2, cells, below - 1)
        return [crop(rule, 0, cells), *frame.place(pane, region, False)]

    half = width // 2
    return lines + _beside(titled(first, x, half), titled(second, x + half + 1, width - half - 1))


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
    rows = height - 2
    no_list = screen.status.view.plan is None and len(console.screens) == 1
    if not (console.zoomed or no_list or width < _NARROW):
        left = max(32, min(64, width * 35 // 100 + 5))
        body = _beside(
            _list_column(console, frame, left, rows),
            _pane_column(console, frame, left + 1, width - left - 1, rows),
        )
    elif screen.focus is screen.objects and not console.zoomed:
        body = _list_column(console, frame, width, rows)
    else:
        body = _pane_column(console, frame, 0, width, rows)
    body.append(under(_footer(console, width), "bar"))
    if console.dialog:
        # It may cover the footer, but neither the header nor the banner.
        first = bool(console.banner)
        box, frame.shows_dialog = console.dialog.box(width, len(body) - first), True
        top, cells = first + (len(body) - first - len(box)) // 2, width_of(box[0])
        x = (width - cells) // 2
        body = [[(text, "dim") for text, _ in line] for line in body]
        for y, line in enumerate(box, top):
            body[y] = [*crop(body[y], 0, x), *line, *crop(body[y], x + cells, width)]
    frame.lines = [header.header(screen.status, width), *body]
    return frame
