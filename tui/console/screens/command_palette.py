"""Gives Textual's command palette the actions of the screen below it, and the themes."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator
from functools import partial

from rich.text import Text
from textual.command import DiscoveryHit, Hit, Hits, Provider

from themes.loader import theme_names
from tui.console.screens.base import ConsoleScreen
from tui.presentation.lines import spread

_WIDEST = 100


class Commands(Provider):
    def _commands(self) -> Iterator[tuple[str, str, Text, Callable[[], object]]]:
        """Each one's name, help, row and work."""
        screen = self.screen
        assert isinstance(screen, ConsoleScreen)
        width, painter = min(screen.size.width, _WIDEST) - 5, screen.host.painter

        def row(name: str, help: str, key: str) -> Text:
            left = [(f"{name:20} ", ""), (help, "dim")]
            return painter.text(spread(left, [(f" {key}", "key")], width))

        for action in screen.offered():
            if action.group != "Move" and screen.is_possible(action):
                shown = row(action.label, action.help, screen.state.keys[action.id])
                yield action.label, action.help, shown, partial(screen.action_do, action.id)
        for each in screen.commands():
            key = screen.state.keys[each.id] * bool(each.keys)
            shown = row(each.name, shlex.join(each.run), key)
            yield each.name, "", shown, partial(screen.run_command, each)
        for name in theme_names():
            shown = row(f"theme {name}", "in use" * (name == painter.theme.name), "")
            yield f"theme {name}", "", shown, partial(screen.host.choose_theme, name)

    async def discover(self) -> Hits:
        for name, _, row, work in self._commands():
            yield DiscoveryHit(row, work, text=name)

    async def search(self, query: str) -> Hits:
        matcher, query = self.matcher(query), query.lower()
        for name, help, row, work in self._commands():
            in_help = all(word in f"{name} {help}".lower() for word in query.split())
            tests = (name == query, name.startswith(query), query in name, in_help)
            if any(tests) or matcher.match(name):
                yield Hit((1 + sum(tests)) / (1 + len(tests)), row, work, text=name)
