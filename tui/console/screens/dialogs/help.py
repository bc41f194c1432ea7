"""The keys of a screen, from the registry of actions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, zip_longest

from tui.console.actions import Action
from tui.console.keymap import Keymap, spelled
from tui.console.screens.dialogs.dialog import Reading
from tui.presentation.lines import BLANK, Line, fit, packed, sections, wrap
from tui.presentation.signs import ACTIONS

_COLUMN = 76


class Help(Reading):
    gives_way = True
    widest = 2 * _COLUMN + 4

    def __init__(self, actions: Sequence[Action], keymap: Keymap) -> None:
        super().__init__("Keys")
        self._actions, self._keys = actions, keymap

    def _entry(self, action: Action, width: int) -> list[Line]:
        keys = " ".join(map(spelled, self._keys[action.id]))
        return wrap([(action.help, "")], width, [(f"{keys:13} ", "key")])

    def body(self, width: int) -> list[Line]:
        if width < 2 * _COLUMN:
            return self._listing(width)
        lines = self._listing(_COLUMN - 2)
        middle = (len(lines) + 1) // 2
        pairs = zip_longest(lines[:middle], lines[middle:], fillvalue=BLANK)
        return [[*fit(left, _COLUMN), *right] for left, right in pairs]

    def _listing(self, width: int) -> list[Line]:
        groups = [
            (group, "title", [line for action in members for line in self._entry(action, width)])
            for group, members in groupby(self._actions, lambda action: action.group)
        ]
        signs = ([(look.sign, look.role), (f" {look.word}", "")] for look in ACTIONS.values())
        return sections(*groups, ("Signs", "title", packed(signs, width)))
