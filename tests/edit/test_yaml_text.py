"""An edit changes its own lines, and no other byte."""

import pytest

from core.edit.encoding import saved_like, text_of
from core.edit.goals import ABSENT, with_value
from core.edit.yaml_text import documents_in, rewritten
from core.yamlio import load_documents

ODD = """\
# first
---
a: &n 1   # one
b: *n
...
---
list:
     -   name: x
         text: 'q'  # kept

     # about y
     -   name: y
         text: |
               one
                 two
base: &base {k: v}
own:
  <<: *base
  z: 1
8080: web
flow: [{name: web, newTag: "v1"}]
# last
"""
CASES = {
    "anchored": (0, ("a",), 2, "a: &n 1   # one\n", "a: &n 2   # one\n"),
    "alias": (0, ("b",), 3, "b: *n\n", "b: 3\n"),
    "quotes": (1, ("list", 0, "text"), "r", "'q'  # kept", "'r'  # kept"),
    "block": (1, ("list", 1, "text"), "one\n  three\n", "    two\n", "    three\n"),
    "new key": (1, ("list", 0, "n"), "on", "# kept\n", '# kept\n         "n": "on"\n'),
    "removed": (1, ("list", 0, "text"), ABSENT, "         text: 'q'  # kept\n", ""),
    "merged": (1, ("own", "k"), "w", "  z: 1\n", "  z: 1\n  k: w\n"),
    "number key": (1, ("8080",), "api", "8080: web", "8080: api"),
    "flow": (1, ("flow", 0, "newTag"), "1.10", '"v1"', '"1.10"'),
}
SAVED = {
    "plain": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text[:-1].encode(),
    "mixed": lambda text: text.replace("# first\n", "# first\r\n").encode(),
}


def edited(data, index, path, value):
    text = text_of(data)
    return saved_like(
        data, rewritten(text, index, with_value(documents_in(text)[index].value, path, value))
    )


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", CASES)
def test_only_the_edited_line_differs(case, saved):
    index, path, value, old, new = CASES[case]
    assert edited(SAVED[saved](ODD), index, path, value) == SAVED[saved](ODD.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "y",
        "No",
        "1e3",
        "0o7",
        "1.10",
        "1_0",
        "~",
        "",
        "a: b",
        "a #b",
        "2024-01-01",
        "é\t",
        "*a",
        "a,b]",
    ],
)
@pytest.mark.parametrize("start", ["a: b\n", "x: {a: b}\n", '{"a": "b"}\n'])
def test_a_string_stays_that_string_to_go(start, text):
    path = ("x", "a") if start[0] == "x" else ("a",)
    result = edited(start.encode(), 0, path, text).decode()
    for dialect in ("kubectl", "kustomize"):
        assert load_documents(result, "", dialect)[0].value == with_value({}, path, text)


def test_a_file_of_comments_gets_its_first_document():
    assert rewritten("# none yet\n", 0, {"a": 1}) == "# none yet\na: 1\n"
    assert rewritten("a: [", 0, {"a": 1}) is None
