"""A dialog in which typing narrows what there is to choose from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from tui.dialogs.dialog import Dialog
from tui.presentation.lines import Line
from tui.widgets.field import Field, Press


class TypedChoice(Dialog, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.field = Field()

    @abstractmethod
    def narrow(self) -> None:
        """Called when the typed text has changed."""

    @abstractmethod
    def moved(self, key: str) -> bool:
        """False for a key that does not move the cursor."""

    @abstractmethod
    def chosen(self) -> Callable[[], None] | None:
        """What Enter would do."""

    def head(self, width: int) -> list[Line]:
        return [[(": ", "key"), *self.field.line(width - 2)]]

    def paste(self, text: str) -> None:
        self.field.insert(text)
        self.narrow()

    def press(self, press: Press) -> bool:
        if press.cancels:
            self.close()
        elif press.key == "enter" and (then := self.chosen()):
            self.close()
            then()
        elif not self.moved(press.key) and self.field.edit(press):
            self.narrow()
        return True
