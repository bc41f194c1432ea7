"""The pure parts of planning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.build.directives import BadDirective, read_directives, read_live_directives
from core.model.errors import GitopsError
from core.model.fast_json import canonical
from core.model.key_patterns import matches
from core.model.keys import ObjectKey
from core.plan.compare.changes import list_changes
from core.plan.compare.diff import describe, differences
from core.plan.compare.field_sets import subtract, union, without
from core.plan.desired.content_hash import content_hash
from tests.support.site import secret

SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)
A, B = {"name": "a", "value": "1"}, {"name": "b", "value": "2"}

CASES = {
    "key order": ({"a": 1, "b": 2}, {"b": 2, "a": 1}, []),
    "dotted key": ({"data": {"a.b": "1"}}, {"data": {"a.b": "2"}}, [('data["a.b"]', "1", "2")]),
    "new map": ({}, {"data": {"k": "v"}}, [("data.k", None, "v")]),
    "private-looking key": ({"__x": 1}, {"__x": 2}, [("__x", 1, 2)]),
    "keyed insert": ({"env": [B]}, {"env": [A, B]}, [("env[a]", None, A)]),
    "keyed order": ({"env": [A, B]}, {"env": [B, A]}, [("env", ["a", "b"], ["b", "a"])]),
    "plain insert": (
        {"args": ["a", "b", "c"]},
        {"args": ["x", "a", "b", "c"]},
        [("args[0]", None, "x")],
    ),
    "plain change": ({"args": ["a", "b"]}, {"args": ["a", "c"]}, [("args[1]", "b", "c")]),
    "null to empty": ({"a": None}, {"a": []}, [("a", None, [])]),
    "type": ({"port": "80"}, {"port": 80}, [("port", "80", 80)]),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_differences(before, after, expected):
    assert [(describe(t), old, new) for t, old, new in differences(before, after)] == expected


_VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, "", "a", "b"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "x"]), inner)
    ),
    max_leaves=8,
)


@SEEDED
@given(_VALUES, _VALUES)
def test_unequal_objects_always_have_a_difference(before, after):
    found = list(differences({"spec": before}, {"spec": after}))
    assert bool(found) == (canonical(before) != canonical(after))


def test_field_sets():
    ours = {"f:data": {"f:a": {}}}
    theirs = {"f:data": {".": {}, "f:a": {}, "f:b": {}}}
    assert subtract(theirs, ours) == {"f:data": {".": {}, "f:b": {}}}
    assert subtract(ours, theirs) == {}
    assert union([ours, {"f:data": {}}]) == {"f:data": {".": {}, "f:a": {}}}
    live = {"data": {"a": "1", "b": "2", "c": "3"}}
    assert without(live, theirs, ours) == {"data": {"a": "1", "c": "3"}}


def test_the_content_hash_covers_secret_values_and_is_salted():
    def digest(value, salt):
        return content_hash([secret("s", key=value)], (), salt).text

    assert digest("a", "x") == digest("a", "x")
    assert len({digest("a", "x"), digest("b", "x"), digest("a", "y")}) == 3


@SEEDED
@given(
    st.dictionaries(
        st.sampled_from(
            [
                "argocd.argoproj.io/sync-wave",
                "argocd.argoproj.io/hook",
                "helm.sh/hook",
                "config.kubernetes.io/depends-on",
            ]
        ),
        st.text("0123-+/, ²Syncnamespaces", max_size=24),
    )
)
def test_annotations_are_read_or_refused_by_name(annotations):
    body = {"metadata": {"annotations": annotations}}
    lenient = read_live_directives(body)
    try:
        assert read_directives(body) == lenient
    except BadDirective as error:
        assert error.annotation in annotations


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("deployment/web", True),
        ("Deployment.apps/shop/w*", True),
        ("*/web", True),
        ("deployment/other/web", False),
        ("service/web", False),
    ],
)
def test_patterns(pattern, expected):
    assert matches(pattern, ObjectKey("apps", "Deployment", "shop", "web")) == expected


@pytest.mark.parametrize("pattern", ["web", "a/", "a/b/c/d"])
def test_bad_patterns(pattern):
    with pytest.raises(GitopsError, match="KIND/NAME"):
        matches(pattern, ObjectKey("", "Pod", "n", "p"))


@pytest.mark.parametrize(
    "stray",
    [
        {"spec": {"template": {"log": "q7~z3"}}},
        {"spec": {"env": [{"name": "pin", "value": "q7~z3"}]}},
        {"strinData": {"nested": {"key": "q7~z3"}}},
        {"metadata": {"name": "s", "stray": {"nested": {"key": "q7~z3"}}}},
    ],
)
def test_a_change_at_any_depth_of_a_secrets_stray_field_is_masked(stray):
    plain = secret("s", a="b")
    for before, after in ((plain, plain | stray), (plain | stray, plain)):
        (change,) = list_changes(before, after, after)
        assert {change.live, change.desired} == {None, "(hidden)"}
