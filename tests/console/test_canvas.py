"""What the canvas sends, as a terminal reads it."""

import pyte
import pytest

from themes.loader import built_in
from tui.presentation.lines import fit
from tui.widgets.canvas import Canvas

DARK, LIGHT = built_in("dark"), built_in("light")


def frame(*texts):
    return [fit([(text, "title"), ("", "bad"), (" x", "dim")], 12) for text in texts]


@pytest.fixture
def truecolor(monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")


def test_a_terminal_shows_each_span_in_its_own_style_alone(truecolor):
    screen = pyte.Screen(12, 3)
    pyte.Stream(screen).feed(Canvas().update(frame("one", "日本"), LIGHT, 12, 3))
    assert [row.rstrip() for row in screen.display] == ["one x", "日本 x", ""]
    title, dim, padding = screen.buffer[0][0], screen.buffer[0][4], screen.buffer[2][11]
    assert (title.bold, dim.bold) == (True, False)
    assert f"#{dim.fg}" == LIGHT.style("dim").color.name
    assert padding.bg == "fcfcfa"


def test_only_changed_rows_are_sent_until_the_theme_or_the_terminal_changes():
    canvas = Canvas()
    canvas.update(frame("one", "two"), DARK, 12, 2)
    assert canvas.update(frame("one", "two"), DARK, 12, 2) == ""
    sent = canvas.update(frame("one", "2"), DARK, 12, 2)
    assert sent.startswith("\x1b[2;1H") and "one" not in sent
    assert "one" in canvas.update(frame("one", "2"), LIGHT, 12, 2)
    canvas.forget()
    assert "one" in canvas.update(frame("one", "2"), LIGHT, 12, 2)
