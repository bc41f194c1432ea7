"""What every screen shares: keys, the status bar, help and quitting."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding, BindingType
from textual.command import CommandPalette
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import Input

from core.model.errors import GitopsError
from core.model.text import counted, printable
from themes.loader import theme_names
from tui.console import programs
from tui.console.actions import ACTIONS, BY_ID, Action
from tui.console.background import in_background
from tui.console.host import Host, host_of
from tui.console.keymap import textual_keys
from tui.console.screens.dialogs.help import Help
from tui.console.screens.dialogs.picker import Picker, entry
from tui.console.screens.dialogs.questions import Answer, CommandQuestion, Question
from tui.console.state.console import ConsoleState
from tui.console.text.bars import badge, too_small
from tui.console.user_commands import VARIABLES, UserCommand
from tui.console.widgets.lines import Lines
from tui.console.widgets.status_bar import StatusBar
from tui.console.widgets.views import FAR
from tui.presentation.lines import BLANK, Line, fit, width_of

# Terminals drop an OSC 52 sequence beyond about 100 kB, which is this much before base64.
_MOST_COPIED = 74_000
_ALWAYS_HINTED = ("help", "quit")
_GUIDED_FROM = 21  # rows


class ConsoleScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    # With priority, a key takes one step to its action and not one for each widget on the way.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "end_typing(False)", priority=True),
        Binding("enter", "end_typing(True)", priority=True),
        *(Binding(",".join(a.keys), f"do('{a.id}')", id=a.id, priority=True) for a in ACTIONS),
    ]

    def __init__(self, state: ConsoleState) -> None:
        super().__init__()
        self.state = state
        self.is_ready = False
        self.status_bar = StatusBar()
        self._typing: tuple[str, Callable[[str], None]] | None = None  # the label, and for whom
        self._hints: list[tuple[str, str]] = []
        self._frame, self._too_small = Vertical(id="frame"), Lines("too-small")
        self._header, self._guide = Lines("header", "bar"), Lines("guide")

    def compose(self) -> ComposeResult:
        yield self._too_small
        with self._frame:
            yield self._header
            yield from self.compose_body()
            yield from (self._guide, self.status_bar)

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def header(self, width: int) -> list[Line]:
        raise NotImplementedError

    def redraw_body(self) -> None:
        raise NotImplementedError

    def hinted(self) -> dict[str, str]:
        """The actions that matter most where the user is, each with a label if not its own."""
        return {}

    def move(self, by: int) -> None:
        raise NotImplementedError

    def page(self, direction: int) -> None:
        raise NotImplementedError

    def guidance(self) -> str:
        return ""

    @property
    def read_only(self) -> str | None:
        return None

    @property
    def arrangement(self) -> object:
        """It changes when widgets come into sight or change their size."""
        return None

    @property
    def host(self) -> Host:
        return host_of(self)

    def on_mount(self) -> None:
        self.is_ready = True
        self.redraw()

    def on_resize(self) -> None:
        self.host.redraw()

    def redraw(self) -> None:
        width, height = self.app.size
        self._too_small.show(complaint := too_small(width, height))
        self._frame.display = not complaint
        self.redraw_body()
        self._header.show(self.header(width))
        hint = self.guidance() if self.state.guide and height >= _GUIDED_FROM else ""
        self._guide.show(
            [[(" ", ""), *badge("Demo", "accent"), (f" {hint}", "accent")]] * bool(hint)
        )
        self._redraw_status_bar(width)

    def _redraw_status_bar(self, width: int) -> None:
        if self._typing:
            self.status_bar.show([(f" {self._typing[0]}", "key")], typing=True)
        elif self.state.message:
            self.status_bar.show(fit([(" ", ""), self.state.message], width))
        elif self.app.screen is not self:
            self.status_bar.show(BLANK)
        else:
            note: Line = BLANK
            if reason := self.read_only:
                text = "read-only" if "--read-only" in reason else f"read-only: {reason}"
                note = [(" ", ""), *fit([(text, "warning")], min(len(text), width - 26)), (" ", "")]
            if forwards := self.state.live_forwards:
                note = [*note, (f" {counted(len(forwards), 'port')} forwarded ", "busy")]
            self.status_bar.show(note, keys=True)
            if (hints := self._fitting_hints(width - width_of(note))) != self._hints:
                self._hints = hints
                self.refresh_bindings()

    def _fitting_hints(self, width: int) -> list[tuple[str, str]]:
        hints = [
            (id, label or BY_ID[id].label)
            for id, label in (self.hinted() | dict.fromkeys(_ALWAYS_HINTED, "")).items()
            if self.state.keymap[id] and self.is_possible(BY_ID[id])
        ]
        while len(hints) > len(_ALWAYS_HINTED):
            if sum(len(f" {self.state.keys[id]} {label} ") for id, label in hints) <= width:
                break
            del hints[-len(_ALWAYS_HINTED) - 1]
        return hints

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """What Textual's footer shows: of some sixty keys, those that matter here, in order."""
        hints = Binding.make_bindings(
            Binding(
                textual_keys(id, self.state.keymap[id][:1]),
                f"do('{id}')",
                label,
                key_display=self.state.keys[id],
            )
            for id, label in self._hints
        )
        return {hint.key: ActiveBinding(self, hint, True) for hint in hints}

    def offered(self) -> Iterator[Action]:
        """The actions of this screen, apart from those that read-only mode takes away."""
        return (action for action in ACTIONS if self._offers(action))

    def _offers(self, action: Action) -> bool:
        if action.id == "next_act":
            return self.state.guide is not None
        name = f"action_{action.id}"  # Textual's screens have some of these names too
        is_ours = getattr(type(self), name, None) is not getattr(Screen, name, None)
        return is_ours and not (action.writes and self.read_only)

    def is_possible(self, action: Action) -> bool:
        return self._offers(action) and self.hindrance(action.id) is None

    def hindrance(self, id: str) -> str | None:
        """Why an action cannot be done now."""
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "do":  # in the field, the other keys edit
            return not self._typing or parameters[0] in ("down", "up")
        return action != "end_typing" or self.is_typing

    async def action_do(self, id: str) -> None:
        action = BY_ID[id]
        if action.writes and self.read_only:
            self.state.say(f"Read-only: {self.read_only}", "warning")
        elif not self._offers(action):
            self.not_here(action)
        elif hindrance := self.hindrance(id):
            self.state.say(hindrance)
        else:
            await self.run_action(id)
        self.host.changed()

    def commands(self) -> list[UserCommand]:
        """Those of the user's that may run here."""
        return [each for each in self.state.commands if each.reads_only or not self.read_only]

    def variables(self) -> dict[str, str]:
        """What the cursor is on, for a user's command."""
        return dict.fromkeys(VARIABLES, "")

    def on_key(self, event: events.Key) -> None:
        for command in () if self.is_typing else self.state.commands:
            if event.key in command.keys or event.character in command.keys:
                self.run_command(command)

    def run_command(self, command: UserCommand) -> None:
        async def run(words: list[str]) -> str:
            code = await programs.run_program(words, values)
            if command.wait or code:
                await programs.wait_for_enter()
            return f"{command.name} ended with code {code}." if code else ""

        values = self.variables()
        try:
            if command not in self.commands():
                raise GitopsError(f"Read-only: {self.read_only}")
            start = partial(self.with_terminal, partial(run, words := command.words(values)))
        except GitopsError as error:
            self.state.say(str(error), "warning")
        else:
            if command.reads_only:
                start()
            else:
                self.app.push_screen(CommandQuestion(command.name, words, values, start))
        self.host.changed()

    def with_terminal(self, work: Callable[[], Awaitable[str]]) -> None:
        """The console steps aside, and goes on with its runs. `work` returns what to say."""
        state, host = self.state, self.host

        async def lend() -> None:
            try:
                with host.lend_terminal():
                    said = (await work(), "title")
            except GitopsError as error:
                said = (str(error), "bad")
            if said[0]:
                state.say(*said)

        in_background(self.app, lend)

    def not_here(self, action: Action) -> None:
        """The key of an action that another screen has was pressed."""

    @property
    def is_typing(self) -> bool:
        return self._typing is not None

    def start_typing(self, label: str, typed: Callable[[str], None]) -> None:
        """`typed` hears the text as it changes, and an empty one if the user cancels."""
        self._typing = (label, typed)
        self.status_bar.field.clear()
        self.status_bar.field.display = True
        self.set_focus(self.status_bar.field)
        typed("")

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._typing:
            self._typing[1](event.input.value)

    def action_end_typing(self, keep: bool) -> None:
        if self._typing and not keep:
            self._typing[1]("")
        self._typing = None

    def copy(self, text: str) -> None:
        text = printable(text)
        kept = text.encode()[:_MOST_COPIED].decode(errors="ignore")
        if not kept:
            self.state.say("There is nothing to copy here.")
            return
        self.app.copy_to_clipboard(kept)
        amount = counted(len(kept.splitlines()), "line") if "\n" in kept else kept
        self.state.say(f"Copied {amount if kept == text else f'the first {amount}'}")

    def action_down(self) -> None:
        self.move(1)

    def action_up(self) -> None:
        self.move(-1)

    def action_top(self) -> None:
        self.move(-FAR)

    def action_bottom(self) -> None:
        self.move(FAR)

    def action_page_down(self) -> None:
        self.page(1)

    def action_page_up(self) -> None:
        self.page(-1)

    def action_theme(self) -> None:
        names, in_use = theme_names(), self.host.painter.theme.name
        entries = [
            entry(name, "in use" * (name == in_use), partial(self.host.choose_theme, name))
            for name in names
        ]
        self.app.push_screen(
            Picker("Theme", entries, names.index(in_use) if in_use in names else 0)
        )

    def action_palette(self) -> None:
        self.app.push_screen(CommandPalette(placeholder="Find a command"))

    def action_help(self) -> None:
        own = (Action("Yours", each.id, each.keys, each.name) for each in self.commands())
        self.app.push_screen(Help([*self.offered(), *own], self.state.keymap))

    def action_next_act(self) -> None:
        if self.state.guide:
            self.state.say(self.state.guide.next_act())
            for each in self.state.projects:
                each.project.refresh()

    def action_suspend(self) -> None:
        if self.state.is_busy:
            self.state.say("Not during a run: a stopped process would lose its lock.", "warning")
        else:
            self.app.action_suspend_process()

    def action_quit(self) -> None:
        if self.state.is_busy:
            now = Answer("y", "abort it and quit", self.host.leave)
            later = Answer("w", "quit when it ends", self._quit_when_idle)
            caption = "A run is under way. Quit?"
            self.app.push_screen(
                Question(caption, self.state.running, lambda: self.state.is_busy, now, later)
            )
        else:
            self.host.leave()

    def _quit_when_idle(self) -> None:
        self.state.quits_when_idle = True
        self.state.say("The console will quit when the run ends.")
