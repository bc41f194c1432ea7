"""The only way to a write: look it up afresh, show it, and ask in proportion to the risk."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct

from core.model.errors import GitopsError
from core.operations.operation import Approval, Name, Operation, Requirements, grant
from tui.background import Background
from tui.dialogs.lookup import Lookup
from tui.presentation.lines import Line, prose, width_of, wrap
from tui.project_screen import ProjectScreen
from tui.widgets.bars import hints
from tui.widgets.field import Field, Press

T = TypeVar("T")


class Checkbox(Struct, frozen=True):
    label: str
    on: bool
    toggle: Callable[[], None]


class Confirm(Lookup[T]):
    verb = "go on"

    def __init__(self, screen: ProjectScreen, background: Background) -> None:
        super().__init__(screen, background)
        self.moved: str | None = None
        self._field = Field()
        self._needs: Requirements | None = None
        self._typed: list[str] = []  # the names so far
        self._complaint = ""
        self._switch: str | None = None  # the label of the one with the focus

    @abstractmethod
    def operation(self, found: T) -> Operation[Any]: ...

    @abstractmethod
    def start(self, found: T, approval: Approval) -> None: ...

    def switches(self, found: T) -> list[Checkbox]:
        return []

    def obstacle(self, found: T) -> str | None:
        """Why it cannot be approved as it stands."""
        return None

    def outdated(self, found: T) -> str | None:
        return None

    def look_again(self) -> None:
        self.moved, self._field, self._typed, self._complaint = None, Field(), [], ""
        super().look_again()

    def tick(self) -> None:
        if self.found is not None:
            self.moved = self.moved or self.outdated(self.found)
            self.border = "bad" if self.needs(self.found).names else "accent"

    def needs(self, found: T) -> Requirements:
        operation = self.operation(found)
        if self._needs is None or self._needs.write is not operation.write:
            self._needs = operation.requirements()
        return self._needs

    def paste(self, text: str) -> None:
        self._complaint = "Pasted text does not count here. Type it."

    def press(self, press: Press) -> bool:
        found = self.found
        if press.cancels:
            self.close()
        elif not self.was_seen_before(press):
            pass
        elif self.error or self.moved:
            if press.key == "enter":
                self.look_again()
            else:
                self.scrolled(press)
        elif found is not None and not self._switched(press, self.switches(found)):
            self._answer(press, found)
        return True

    def _switched(self, press: Press, switches: list[Checkbox]) -> bool:
        labels = [None, *(switch.label for switch in switches)]
        at = labels.index(self._switch) if self._switch in labels else 0
        if press.key in ("tab", "shift+tab"):
            self._switch = labels[(at + (1 if press.key == "tab" else -1)) % len(labels)]
        elif press.key == "space" and at:
            switches[at - 1].toggle()
        else:
            return False
        return True

    def _answer(self, press: Press, found: T) -> None:
        self._complaint = ""
        names = self.needs(found).names
        if self.obstacle(found) or not names:
            if press.key == "y" and not self.obstacle(found):
                self._confirm(found, [press.key])
            elif press.key in ("n", "q"):
                self.close()
            else:
                self.scrolled(press)
        elif press.key == "enter":
            wanted = names[min(len(self._typed), len(names) - 1)]
            if self._field.text != wanted.text:
                self._complaint = f"That is not the name of the {wanted.of}."
            elif len(self._typed) + 1 >= len(names):
                self._confirm(found, [*self._typed, self._field.text])
            else:
                self._typed.append(self._field.text)
            self._field = Field()
        else:
            self._type_or_scroll(press, names[min(len(self._typed), len(names) - 1)].text)

    def _type_or_scroll(self, press: Press, name: str) -> None:
        """j and k scroll until typing has begun. A name may start with one, which does both."""
        typed = self._field.text
        begun = len(typed) > 1 or typed not in ("", *"jkgG")
        spells = bool(press.character) and name.startswith(typed + press.character)
        if not (begun or (typed and spells)) and self.scrolled(press) and not spells:
            return
        if self._field.edit(press):
            self._switch = None
        else:
            self.scrolled(press)

    def _confirm(self, found: T, answers: list[str]) -> None:
        self.tick()
        if self.moved:
            return
        try:
            self.start(found, grant(self.needs(found), answers))
        except GitopsError as error:
            self.found, self.error = None, error
        else:
            self.close()

    def foot(self, width: int) -> list[Line]:
        found, cancel = self.found, ("Esc", "cancel")
        if self.error:
            return [hints([("Enter", "try again"), cancel], width)]
        if found is None:
            return [hints([cancel], width)]
        if self.moved:
            notice = prose(f"! This is out of date: {self.moved}", width, "bad")[:3]
            return [*notice, hints([("Enter", "take a new look"), cancel], width)]
        switches, names = self.switches(found), self.needs(found).names
        lines: list[Line] = []
        for switch in switches:
            here = switch.label == self._switch
            box = f"{'>' if here else ''}[{'x' if switch.on else ' '}] {switch.label}"
            span = (box, "cursor" if here else "")
            if lines and width_of([*lines[-1], span]) + 3 <= width:
                lines[-1] = [*lines[-1], ("   ", ""), span]
            else:
                lines.append([span])
        keys = [cancel, *[("Tab, Space", "options")] * bool(switches)]
        if obstacle := self.obstacle(found):
            lines += prose(obstacle, width, "warning")
        elif names:
            lines += self._prompt(names, width)
            keys += [("j k", "scroll")] * (len(self.scroll.lines) > self.scroll.height)
            keys.insert(0, ("Enter", self.verb if len(self._typed) + 1 >= len(names) else "next"))
        else:
            keys.insert(0, ("y", self.verb))
        if self._complaint:
            lines += prose(self._complaint, width, "bad")
        return [*lines, hints(keys, width)]

    def _prompt(self, names: tuple[Name, ...], width: int) -> list[Line]:
        name = names[min(len(self._typed), len(names) - 1)]
        count = f" ({len(self._typed) + 1} of {len(names)})" if len(names) > 1 else ""
        ask = [(f"Type the name of the {name.of}{count}, ", ""), (name.text, "bad"), (": ", "")]
        room = width - width_of(ask)
        if room > len(name.text) + 2:
            return [[*ask, *self._field.line(room)]]
        return [*wrap(ask, width), self._field.line(width)]
