"""What screens and widgets ask of the app that they run in."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Protocol, cast

from textual.dom import DOMNode

from tui.console.painter import Painter


class Host(Protocol):
    painter: Painter

    def changed(self) -> None:
        """Something that is shown may be out of date. The screen is redrawn soon."""

    def redraw(self) -> None: ...

    def leave(self) -> None: ...

    def choose_theme(self, name: str) -> None: ...

    def lend_terminal(self) -> AbstractContextManager[None]: ...

    def set_title(self, text: str) -> None: ...

    def ring(self) -> None: ...


def host_of(node: DOMNode) -> Host:
    return cast("Host", node.app)
