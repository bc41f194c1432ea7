"""Starts the console. Importing this loads neither Textual nor the cluster client."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from core.config.values import Selection
from core.model.errors import InputError
from core.model.text import printable

if TYPE_CHECKING:
    from tui.console.state.console import Guide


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
    # A key passes through three threads. Each would wait 5 ms for one that builds or plans.
    sys.setswitchinterval(0.001)
    # Textual reads the environment as it is imported, and a refusal need not wait for it.
    from tui.console.process import run

    try:
        return run(selection, theme, banner, guide, unicode=shows_unicode())
    except InputError as error:
        return _refuse(str(error))


def _refuse(message: str) -> int:
    sys.stderr.write(f"gitops-tui: {printable(message)}\n")
    return 2
