import codecs
import random

import pytest

from core.model.errors import InputError
from core.yamlio import decode_text, limits, load_documents

CLEAN = "a: é\nb: |\n  one\n  two\n"
SAVED_AS = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "empty documents": f"---\n# note\n--- # more\n{CLEAN}...\n---\nnull\n".encode(),
    "directive": f"%YAML 1.1\n---\n{CLEAN}".encode(),
    "joined with cat": f"# one\n---\n\ufeff{CLEAN}".encode(),
    "json with tabs": b'{\n\t"a":\t"\\u00e9",\n\t"b": "one\\ntwo\\n"\n}',
}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
FAULTS = {
    "duplicate key": ("a: 1\nb:\n  c: 1\n  c: 2\n", 4, 'duplicate key "c"'),
    "duplicate by meaning": ("on: 1\ntrue: 2\n", 2, 'duplicate key "true"'),
    "duplicate in JSON": ('{"a": 1,\n"a": 2}', 2, 'duplicate key "a"'),
    "tab": ("a:\n\tb: 1\n", 2, "a tab"),
    "conflict": ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", 2, "conflict markers"),
    "template value": ("a: 1\nb: {{ .Values.b }}\n", 2, "unrendered template"),
    "template line": ("{{- if .Values.a }}\na: 1\n{{- end }}\n", 1, "unrendered template"),
    "fence": ("```yaml\na: 1\n```\n", 1, "Markdown"),
    "comment in JSON": ('{\n  // note\n  "a": 1\n}', 2, "comments"),
    "open quote": ('a: 1\nb: "x\nc: 2\n', 2, "quoted scalar"),
    "no-break space": ("a:\n  b: 1\n\xa0\xa0c: 2\n", 3, "special space"),
    "control character": ("a: é\nb: \x01\n", 2, "control character"),
    "infinity": ("a: .inf\n", 1, "infinity"),
    "null key": ("a: 1\n~: 2\n", 2, "null"),
    "unknown alias": ("a: *b\n", 1, "no anchor"),
    "alias to itself": ("a: &a [*a]\n", 1, "no anchor"),
    "bad merge": ("<<: 1\n", 1, "takes a map"),
    "deep": ("[" * 100_000, 1, "nest"),
    "deep but closed": ("[" * 300 + "]" * 300, 1, "nested more than"),
    "alias bomb": (BOMB, 18, "aliases expand"),
    "long aliased text": (f"a: &a {'x' * 10**6}\nb: [{'*a,' * 99}]", 2, "aliases expand"),
}


def problems(text):
    with pytest.raises(InputError) as raised:
        load_documents(text, "f.yaml")
    return raised.value.problems


@pytest.mark.parametrize("name", SAVED_AS)
def test_files_as_people_save_them(name):
    documents = load_documents(decode_text(SAVED_AS[name], "f"), "f")
    assert [document.value for document in documents] == [{"a": "é", "b": "one\ntwo\n"}]


def test_a_legacy_encoding_is_named_with_its_line():
    with pytest.raises(InputError, match=r"f:2: .*save the file as UTF-8"):
        decode_text("a: 1\nb: café\n".encode("cp1252"), "f")


@pytest.mark.parametrize("name", FAULTS)
def test_faults_are_named(name):
    text, line, cause = FAULTS[name]
    (problem,) = problems(text)
    assert (problem.file, problem.line) == ("f.yaml", line)
    assert cause in problem.message


def test_the_number_of_values_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 50)
    assert "more than 50 values" in problems("a: 1\n---\n" * 20)[0].message


def test_the_number_of_documents_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENTS", 5)
    assert "more than 5 documents" in problems("---\n" * 6)[0].message


def test_json_streams_and_surrogate_pairs():
    first, second = load_documents('{"a": "\\ud83d\\ude00",\n "b": 1.0}\n\n{"c": 1}', "f")
    assert (first.value, second.value, second.line) == ({"a": "😀", "b": 1}, {"c": 1}, 4)
    assert first.line_of(("b",)) == 2


def test_lines_of_fields():
    text = "# 😀\na: 1\n---\nbase: &b\n  k: 1\nlist:\n- x\n- name: z\n  <<: *b\non: 1.10\n"
    document = load_documents(text, "f")[1]
    paths = [(), ("list", 1, "name"), ("list", 1, "k"), ("list", 7, "absent"), ("true",)]
    assert [document.line_of(path) for path in paths] == [4, 8, 5, 6, 10]


def test_aliases_are_copies():
    value = load_documents("a: &a {k: []}\nb: *a\n", "f")[0].value
    assert value["a"] == value["b"] and value["a"]["k"] is not value["b"]["k"]


@pytest.mark.parametrize(
    "entries",
    [
        "  a: canary\n\tb: canary\n",
        "  a: *canary\n",
        "  a: !!int canary\n",
        "  a: canary: canary\n",
        '  a: "canary\n  canary: x\n',
        "  a: |\n    canary: canary\n   canary\n",
        "  a: canary\n  a: canary # canary\n",
        "  a: {b: canary, b: canary}\n",
        "  # canary\n  a:canary\n  b: canary\n",
        "  a:\n    canary\n  a: x\n",
    ],
)
@pytest.mark.parametrize("head", ["kind: Secret\nstringData:\n", "values:\n"])
def test_no_secret_value_is_quoted(head, entries):
    found = problems(head + entries)
    assert found[0].excerpt
    assert "canary" not in repr(found)


def test_other_kinds_are_quoted_as_they_are():
    assert (3, "  port: 80") in problems("kind: Service\nspec:\n  port: 80\n  port: 81\n")[
        0
    ].excerpt


def test_noise_gives_documents_or_an_input_error():
    pick = random.Random(3)
    pieces = [*"\n\n\n :-[]{},\"'|>?#\t1é", ": ", "- ", "&a ", "*a", "<<: ", "!!int ", "---", "!"]
    outcomes = set()
    for _ in range(5000):
        text = "".join(pick.choices(pieces, k=pick.randint(1, 12)))
        try:
            for document in load_documents(text, "f", pick.choice(["kubectl", "kustomize"])):
                assert document.line_of(("1", 0)) >= document.line
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
