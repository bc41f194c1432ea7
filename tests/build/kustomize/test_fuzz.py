"""Seeded fuzzing of the small languages in a kustomization, and of its shape."""

import codecs
import copy
import json
import os
import random

import pytest

from tests.build.kustomize.overlays import Overlays
from tests.build.kustomize.peer import FAILS, ours, theirs, write

ROUNDS = int(os.environ.get("KUSTOMIZE_SEEDS", "40"))
K = "kustomization.yaml"
WIDGET = {
    "apiVersion": "x/v1",
    "kind": "Widget",
    "metadata": {"name": "web", "labels": {"a": "1", "b": "x"}},
    "a": {"b": "text", "a/b": "slash", "a.b": "dot", "l": [{"k": "v", "b": "1"}, {"k": "w"}]},
    "l": ["v", "w"],
}
ENV = "# note\nA=1\n\n  B = two words \nC\nD='é'\n"


def env_file(rng):
    pieces = ["A", "b", "=", "=", "\n", "\n", "\r\n", " ", "\t", "#", "'", '"', "é", "\\", "$X"]
    text = "".join(rng.choices(pieces, k=rng.randint(0, 14)))
    return {"configMapGenerator": [{"name": "c", "envs": ["a.env"]}]}, text


def patch_path(rng):
    def pointer():
        parts = ["a", "b", "l", "0", "1", "2", "-", "-1", "a~1b", "k", ""]
        return "/" + "/".join([rng.choice("al"), *rng.choices(parts, k=rng.randint(0, 2))])

    name = rng.choice(["add", "add", "remove", "replace", "move", "copy", "test"])
    operation = {"op": name, "path": pointer(), "from": pointer(), "value": "v"}
    return {"patches": [{"target": {}, "patch": json.dumps([operation])}]}, ""


def field_path(rng):
    def path():
        parts = ["b", "l", "l", "0", "2", "*", "[k=v]", "[k=z]", "[a.b]", r"a\.b", "k"]
        return ".".join([rng.choice("aal"), *rng.choices(parts, k=rng.randint(0, 3))])

    source = rng.choice([{"fieldPath": path()}, {}, {}])
    written = rng.choice(["l.[=v]", "l.[=z]"]) if rng.random() < 0.1 else path()
    # A map or a list into an item that a filter creates is a documented difference.
    create = rng.random() < 0.7 and not (source and "=" in written)
    target = {"select": {}, "fieldPaths": [written], "options": {"create": create}}
    return {"replacements": [{"source": source, "targets": [target]}]}, ""


def selector(rng):
    terms = ["a", "b", "!c", "a=1", "b!=x", "b in (x, y)", "a notin ()", "a>0", "a<x", "b==", "A/b"]
    noise = rng.choice(["", "", "", "", " ", ",", "(", "=", " x"])
    labels = ",".join(rng.choices(terms, k=rng.randint(0, 2))) + noise
    pieces = ["w", "web", ".*", "[a-z]+", "|", "(?i)WEB", "(", ".", r"\w*", "[[:alpha:]]*", "$"]
    target = {"labelSelector": labels, "name": "".join(rng.choices(pieces, k=rng.randint(0, 2)))}
    return {"patches": [{"target": target, "patch": "- {op: remove, path: /l}"}]}, ""


@pytest.mark.parametrize("make", [env_file, patch_path, field_path, selector])
def test_same_outcome_as_kustomize(make, tool, tmp_path):
    outcomes = set()
    for seed in range(ROUNDS):
        fields, env = make(random.Random(seed))
        write(tmp_path, {K: {"resources": ["w"], **fields}, "w": WIDGET, "a.env": env})
        outcomes.add(expected := theirs(tool("kustomize"), tmp_path))
        assert ours(tmp_path) == expected, (seed, fields, env)
    assert len(outcomes - {FAILS}) > 1


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + ENV.encode(),
        ENV.replace("\n", "\r\n").encode(),
        ENV.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + ENV.encode("utf-16-be"),
        ENV.rstrip("\n").encode(),
    ],
    ids=["BOM", "CRLF", "UTF-16", "UTF-16BE", "no last newline"],
)
def test_an_env_file_as_people_save_it(content, tmp_path):
    write(tmp_path, {K: "configMapGenerator: [{name: c, envs: [a.env]}]", "a.env": ENV})
    clean = ours(tmp_path)
    assert '"B ": " two words "' in clean
    assert ours(write(tmp_path, {"a.env": content})) == clean


def slots(value):
    for step in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, step
        if isinstance(value[step], dict | list):
            yield from slots(value[step])


def test_no_shape_of_input_gives_a_traceback(tmp_path):
    junk = [
        None,
        "",
        "x",
        "\0",
        "a\nb",
        "/",
        "*",
        "[",
        0,
        -1,
        1.5,
        True,
        [],
        {},
        [None],
        [[]],
        ["x"],
    ]
    junk += [{"name": []}, [{"name": {}}], {"$patch": "delete"}, [{"$patch": []}], {"items": 1}]
    outcomes = set()
    for seed in range(ROUNDS * 8):
        rng, files = random.Random(seed), Overlays(seed // 8).tree()
        files = {k: [*v] if isinstance(v, tuple) else v for k, v in copy.deepcopy(files).items()}
        for _ in range(rng.randint(1, 4)):
            content = rng.choice([v for v in files.values() if v and isinstance(v, dict | list)])
            holder, step = rng.choice(list(slots(content)))
            holder[step] = copy.deepcopy(rng.choice(junk))
        files = {k: tuple(v) if isinstance(v, list) else v for k, v in files.items()}
        outcomes.add(ours(write(tmp_path / str(seed // 8), files), "top") == FAILS)
    assert outcomes == {True, False}
