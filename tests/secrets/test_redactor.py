"""A secret value is hidden in each of its spellings; ordinary words and lines are not."""

import base64
import itertools

import pytest

from core.build.values import Build, Manifest, Origin
from core.secrets.redactor import Redactor
from tests.support.manifests import manifest
from tests.support.site import config_map, secret

FILE = (
    "[main]\nenabled: true\nlevel: warning\npassword: in-a-file-7\n-----END KEY-----\nQUJDREVGRw=="
)
VALUES = {
    "plain": "canary-5be1",
    "marks": 'it\'s <a&b> "é"',
    "rare": "marzipan",
    "common": "required",
    "app": "checkout",
    "short": "x7z",
    "file": FILE,
    "url": "postgres://app:in-a-url-3@db/shop",
}
SECRET = secret("s", **VALUES)


def redactor(*bodies, declared=(), copied=()):
    manifests = [Manifest(b, Origin("f", 1), secret_values=frozenset(copied)) for b in bodies]
    manifests += [Manifest(b, Origin("f", 1)) for b in (SECRET, config_map("checkout-web"))]
    return Redactor.of(Build(tuple(manifests), None, secret_values=frozenset(declared)))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("mysql -pcanary-5be1x", "mysql -p(hidden)x"),
        ("Y2FuYXJ5LTViZTE=", "(hidden)"),
        (r'"it' + r"'s \u003ca\u0026b\u003e \"é\"" + '"', '"(hidden)"'),
        ("?p=it%27s+%3Ca%26b%3E+%22%C3%A9%22", "?p=(hidden)"),
        ("using marzipan.", "using (hidden)."),
        ("login in-a-file-7 or in-a-url-3", "login (hidden) or (hidden)"),
        ("QUJDREVGRw==", "(hidden)"),
        ("DB_PASSWORD=required app:required@db", "DB_PASSWORD=(hidden) app:(hidden)@db"),
        ("a name is required", None),
        ("Deployment checkout-web: checkout failed", None),
        ("x7z marzipans", None),
        ("[main]\nenabled: true\nlevel: warning\n-----END KEY-----", None),
    ],
)
def test_logs_and_events(text, shown):
    assert redactor().text(text) == (shown or text)


@pytest.mark.parametrize(
    ("value", "is_hidden"),
    [("q7~z1", True), ("x7z9", True), ("48213", True), ("5432", False), ("admin", False)],
)
def test_a_short_value_alone_in_a_log(value, is_hidden):
    shown = Redactor([value]).outside_text(f"got {value} and a{value}b")
    assert shown == f"got {'(hidden)' if is_hidden else value} and a{value}b"


@pytest.mark.parametrize("length", [6, 7, 8, 60])
def test_a_value_is_found_however_it_is_aligned(length):
    value = "".join(f"k{n}" for n in range(30))[:length]
    for before, after in itertools.product(["", "é", " ", "   ", "    "], ["", " "]):
        assert Redactor([value]).text(before + value + after) == f"{before}(hidden){after}"


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_a_value_is_found_inside_base64(user):
    encoded = base64.b64encode(f"{user}canary-5be1\n".encode()).decode()
    assert len(redactor().text(encoded).replace("(hidden)", "")) <= len(encoded) - 14


@pytest.mark.parametrize(
    ("about", "text", "shown"),
    [
        (SECRET, 'Invalid value: "required": required', 'Invalid value: "(hidden)": required'),
        (SECRET, 'Invalid value: "x7z"', 'Invalid value: "(hidden)"'),
        (SECRET, "denied the request: required is weak", "denied the request: (hidden) is weak"),
        (config_map("c", a="required"), 'Unsupported value: "required"', None),
        (config_map("c"), "unknown field marzipan", None),
        (config_map("c", a="marzipan"), "bad marzipan", "bad (hidden)"),
    ],
)
def test_the_servers_errors(about, text, shown):
    assert redactor().text(text, about) == (shown or text)


def test_an_ordinary_value_is_hidden_in_the_object_that_it_was_copied_to_alone():
    target = config_map("admin", url="db://admin@host", role="administrator", port=5432)
    hider = redactor(target, copied=["admin", "5432"])
    data = {"url": "db://(hidden)@host", "role": "administrator", "port": "(hidden)"}
    assert hider.object(target) == target | {"data": data}
    assert hider.object(other := config_map("other", user="admin")) == other


def test_a_declared_value_is_hidden_where_it_is_a_whole_field():
    hider = redactor(declared=["admin", "true", "checkout"])
    body = config_map("c", user="admin", on="true", app="checkout")
    assert hider.object(body)["data"] == body["data"] | {"user": "(hidden)"}
    assert hider.object(other := config_map("c", text="ask an admin")) == other


@pytest.mark.parametrize(
    "body",
    [
        manifest("v1", "Secret", "s", stringdata={"a": "abc"}),
        manifest("v1", "Secret", "s", a="abc"),
        manifest("v1", "Secert", "s", data={"a": "abc"}),
        manifest("v2", "Secrets", "s", stringData={"a": "abc"}),
        {"kind": "Secret", "metadata": {"name": "s", "stringData": {"a": "abc"}}},
        manifest("example.com/v1", "Template", "t", objects=[secret("s", a="abc")]),
    ],
)
def test_a_slip_does_not_make_a_secret_public(body):
    assert "abc" not in str(Redactor().object(body))


def test_an_ordinary_word_in_an_encrypted_secret_is_not_hidden_in_other_objects():
    body = config_map("c", mode="required")
    assert redactor(declared=["required"]).object(body) == body
