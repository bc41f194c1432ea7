"""Starts the console. Importing this loads neither Textual nor the cluster client."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING

from core.config.values import Selection
from core.model.errors import GitopsError
from core.model.text import printable

if TYPE_CHECKING:
    from tui.console import Console, Guide


def terminal_problem() -> str | None:
    """Why the console cannot run here, and what to use instead."""
    if not (os.isatty(0) and os.isatty(1)):
        cause = "the console needs a terminal"
    elif os.environ.get("TERM") in ("dumb", "unknown"):
        cause = f"the console cannot draw on TERM={os.environ['TERM']}"
    else:
        return None
    return f"{cause}; `gitops-tui plan` prints the same changes as plain text"


def shows_unicode() -> bool:
    """Read from the locale's name, since the terminal is far away and its locale often not
    installed here. Python turns the C locale into UTF-8 by setting LC_CTYPE, which is ignored."""
    names = ("LC_ALL", "LANG") if sys.flags.utf8_mode else ("LC_ALL", "LC_CTYPE", "LANG")
    locale = next(filter(None, map(os.environ.get, names)), "UTF-8")
    return "utf8" in locale.lower().replace("-", "")


def run_console(
    selection: Selection,
    *,
    theme: str | None = None,
    banner: str | None = None,
    guide: Guide | None = None,
) -> int:
    if problem := terminal_problem():
        return _refuse(problem)
    # Its events are cached, and so carry the time of an earlier press. Approval needs the true one.
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    for name in ("COLUMNS", "LINES"):  # they would pin the size against a resize
        os.environ.pop(name, None)
    if not os.environ.get("NO_COLOR") or theme:
        os.environ.pop("NO_COLOR", None)
    gc.disable()  # tui.collector does it
    # A key passes through three threads. Each would wait 5 ms for one that builds or plans.
    sys.setswitchinterval(0.001)

    from themes.choice import starting_theme
    from tui.actions import BY_ID, DEFAULT_KEYS
    from tui.console import Console
    from tui.keymap import load_keymap

    try:
        chosen, passed_over = starting_theme(theme)
        keymap = load_keymap(DEFAULT_KEYS)
    except GitopsError as error:
        return _refuse(str(error))
    console = Console(chosen, BY_ID, keymap, banner)
    console.guide = guide
    if passed_over:
        console.report("The remembered theme cannot be used", passed_over)
    return _show(console, selection)


def _show(console: Console, selection: Selection) -> int:
    from tui.opening import Opening
    from tui.widgets.canvas import Canvas

    canvas = Canvas(unicode=shows_unicode())
    with closing(Opening(console, canvas)) as opening:
        opening.draw()
        from tui.app import ConsoleApp
        from tui.process import ConsoleProcess

        return ConsoleProcess(selection, ConsoleApp(console, canvas, opening)).run()


def _refuse(message: str) -> int:
    sys.stderr.write(f"gitops-tui: {printable(message)}\n")
    return 2
