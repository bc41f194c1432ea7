import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from core.model.text import one_line
from core.plan.values import Action, Change, Task
from tests.console.stills import WEB
from tui.console.text.diff_layout import Mode, Style, page_of
from tui.presentation.diff import hunks, word_marks
from tui.presentation.lines import crop, fit, plain, wrap

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
texts = st.text("ab ./[]\x1b\n\t設é", max_size=60)
lines = st.lists(st.tuples(texts, st.just("")), max_size=4)


@quick
@given(lines, st.integers(1, 50), st.data())
def test_fit_and_crop_give_the_exact_width(line, width, data):
    fitted = fit(line, width)
    assert cell_len(plain(fitted)) == width and plain(fitted).isprintable()
    start = data.draw(st.integers(0, width - 1))
    end = data.draw(st.integers(start + 1, width))
    assert cell_len(plain(crop(fitted, start, end))) == end - start


@quick
@given(lines, st.integers(2, 50))
def test_wrap_loses_nothing(line, width):
    rows = wrap(line, width)
    assert "".join(map(plain, rows)) == one_line(plain(line))
    assert max(cell_len(plain(row)) for row in rows) <= width


@quick
@given(st.lists(st.sampled_from("abcd")), st.lists(st.sampled_from("abcd")))
def test_hunks_make_up_both_sides(old, new):
    parts = list(hunks(old, new))
    assert [line for hunk in parts for line in hunk.old] == old
    assert [line for hunk in parts for line in hunk.new] == new
    assert all(hunk.old == hunk.new for hunk in parts if hunk.same)


def test_the_changed_word_is_marked():
    old, new = word_marks([("level: info for all", "")], [("level: debug for all", "")])
    assert [span for span in old + new if "word" in span[1]] == [
        ("info", "removed_word"),
        ("debug", "added_word"),
    ]


@pytest.mark.parametrize(
    ("live", "desired", "shown"),
    [
        (1, "1", ["- 1", '+ "1"']),
        (None, {"a": [1]}, ["+ a:", "+ - 1"]),
        (False, None, ["- false"]),
        ("", "x ", ['- ""', '+ "x "']),
        ("a\n", "a", ["  a", "- "]),
        ("hidden", "hidden", ["- hidden", "+ hidden"]),
    ],
)
def test_values_that_differ_look_different(live, desired, shown):
    task = Task(WEB, Action.UPDATE, changes=(Change("field", live, desired),))
    page = page_of(task, Style(Mode.FIELDS), 80, 0)
    padded = [line if line[0] == " " else line.ljust(80) for line in shown]
    assert [plain(line) for line in page.lines[1:-1]] == padded


def test_key_order_is_no_difference_in_yaml():
    changes = (Change("b", 2, 3),)
    task = Task(
        WEB, Action.UPDATE, changes=changes, before={"b": 2, "a": 1}, after={"a": 1, "b": 3}
    )
    page = page_of(task, Style(Mode.UNIFIED), 80, 0)
    assert [plain(line).rstrip() for line in page.lines] == ["  a: 1", "- b: 2", "+ b: 3"]
