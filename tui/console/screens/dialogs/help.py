"""The keys of a screen, from the registry of actions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from tui.console.actions import Action
from tui.console.keymap import Keymap, spelled
from tui.console.screens.dialogs.dialog import Reading
from tui.presentation.lines import Line, packed, sections, wrap
from tui.presentation.signs import ACTIONS


class Help(Reading):
    gives_way = True

    def __init__(self, actions: Sequence[Action], keymap: Keymap) -> None:
        super().__init__("Keys")
        self._actions, self._keys = actions, keymap

    def _entry(self, action: Action, width: int) -> list[Line]:
        keys = " ".join(map(spelled, self._keys[action.id]))
        return wrap([(action.help, "")], width, [(f"{keys:13} ", "key")])

    def body(self, width: int) -> list[Line]:
        groups = [
            (group, "title", [line for action in members for line in self._entry(action, width)])
            for group, members in groupby(self._actions, lambda action: action.group)
        ]
        signs = ([(look.sign, look.role), (f" {look.word}", "")] for look in ACTIONS.values())
        return sections(*groups, ("Signs", "title", packed(signs, width)))
