"""What the console assumes of Textual's private members. Run these when it is upgraded."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from textual.app import App
from textual.drivers._writer_thread import WriterThread
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen
from textual.widgets import DataTable, Input

ROOT = Path(__file__).parents[2]
# Each with the parameters that it takes, if it is a method.
MEMBERS = {
    (App, "_handle_exception"): 1,
    (LinuxDriver, "_file"): None,
    (LinuxDriver, "_writer_thread"): None,
    (LinuxDriver, "_sigcont_application"): 1,
}


def source_of(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("textual")]
    return "".join(Path(inspect.getfile(base)).read_text(encoding="utf-8") for base in ours)


@pytest.mark.parametrize(("kind", "name"), MEMBERS)
def test_textual_still_has_and_uses_it(kind, name):
    assert re.search(rf"(self|app)\.{name}\b", source_of(kind) + inspect.getsource(Screen))
    if MEMBERS[kind, name] is not None:
        assert len(inspect.signature(getattr(kind, name)).parameters) == 1 + MEMBERS[kind, name]


def test_the_writer_thread_writes_to_the_file_that_we_replace():
    assert "WriterThread(self._file)" in inspect.getsource(LinuxDriver)
    assert callable(WriterThread.stop)


def test_the_driver_asks_for_mouse_moves_by_a_write_of_its_own():
    assert r'write("\x1b[?1003h")' in inspect.getsource(LinuxDriver)


def test_no_other_module_touches_one_and_none_is_unlisted():
    private = r"(?:self\.|def )(_[a-z]\w*)"
    theirs = set(
        re.findall(private, "".join(map(source_of, (App, Screen, DataTable, Input, LinuxDriver))))
    )
    used = {}
    for file in (ROOT / "tui").rglob("*.py"):
        text = file.read_text(encoding="utf-8")
        classes = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.ClassDef) and n.bases]
        names = set(re.findall(private, "".join(map(ast.unparse, classes)))) & theirs
        if "console" in file.parts and names:
            used[file.name] = names
    assert used == {"textual_internals.py": {name for _, name in MEMBERS}}
