"""The picker that opens when SOURCE holds several projects, and nothing says which is meant."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from core.model.text import counted, one_line
from tui.console.screens.dialogs.picker import Entry, Picker
from tui.presentation.lines import Line, spread

if TYPE_CHECKING:
    from core.operations.discover import Discovered


def _lines(each: Discovered, width: int) -> list[Line]:
    found = each.project.found
    assert found
    indent = "" if each.is_top else "  "
    name = [
        (f"{indent}{one_line(each.label)}", "title"),
        (f"  {one_line(found.path or '')}", "dim"),
    ]
    below = f" + {counted(each.declares, 'project')}" * bool(each.declares)
    problem = [[(f"{indent}  ! {one_line(each.problem)}", "bad")]] if each.problem else []
    return [spread(name, [(f" {found.kind}{below}", "accent")], width), *problem]


def project_picker(found: Sequence[Discovered], choose: Callable[[Discovered], None]) -> Picker:
    choices = [Entry(each.label, partial(_lines, each), partial(choose, each)) for each in found]
    return Picker("Which project?", choices)
