"""Scalars mean what they mean to the real kubectl and the real kustomize."""

import json
import random
import subprocess

import pytest
import yaml

from core.yamlio import dump_documents, load_documents

HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: sample\n"
SCALARS = [
    *("y", "Y", "yes", "yEs", "on", "ON", "n", "No", "off", "true", "True", "tRUE", "FALSE"),
    *("~", "null", "Null", "nULL", "", "=", "<<", "0755", "0o17", "089", "0x1F", "0b101", "-0b1"),
    *("1_000", "1e3", "1E-3", "1.0", "1.10", ".5", "5.", "+12", "-0", "12:30", "1:2:3", "1.2.3"),
    *("2001-01-01", "2001-1-2", "2001-02-30", "2001-01-01T10:00:00Z", "2001-01-01 10:00:00"),
    *("2001-01-01t10:00:00.50+02:00", "2001-01-01T10:00:00", "9223372036854775807", "1e21"),
    *("99999999999999999999", "1e999", "1234e56", "100m", "1Gi", "inf", "NaN", "'yes'", '"1"'),
    *("!!str 12", "!!int '12'", "!!float 1", "!!binary aGk=", "!other 12", "! 12", "._5", ".5_5"),
]


def random_scalars():
    pick = random.Random(1)
    texts = ("".join(pick.choices("00112789_.+-exob", k=pick.randint(1, 6))) for _ in range(3000))
    return sorted(set(texts) - {"-"})


def kubectl_reads(tool, tmp_path, text):
    (tmp_path / "in.yaml").write_text(text)
    command = [tool("kubectl"), "patch", "--local", "-f", tmp_path / "in.yaml", "--type=merge"]
    return json.loads(subprocess.check_output([*command, "-p", "{}", "-o", "json"]))


def kustomize_reads(tool, tmp_path, text):
    (tmp_path / "source.yaml").write_text(text)
    (tmp_path / "kustomization.yaml").write_text("resources: [source.yaml]\n")
    built = subprocess.check_output([tool("kustomize"), "build", tmp_path], text=True)
    return kubectl_reads(tool, tmp_path, built)


READERS = {"kubectl": kubectl_reads, "kustomize": kustomize_reads}


def comparable(value):
    wide = type(value) in (int, float) and abs(value) >= 2**63
    return (float, float(value)) if wide else (type(value) is bool, value)


@pytest.mark.parametrize("dialect", READERS)
def test_scalars(dialect, tool, tmp_path):
    scalars = SCALARS + random_scalars()
    text = HEAD + "spec:\n" + "".join(f"- a: {scalar}\n  b: x\n" for scalar in scalars)
    ours = load_documents(text, "f", dialect)[0].value["spec"]
    theirs = READERS[dialect](tool, tmp_path, text)["spec"]
    differing = [
        (scalar, mine["a"], real.get("a"))
        for scalar, mine, real in zip(scalars, ours, theirs, strict=True)
        if comparable(mine["a"]) != comparable(real.get("a"))
    ]
    assert differing == []


def test_keys(tool, tmp_path):
    keys = ["on", "N", "0755", "0x10", "1.50", "1e3", "1e7", "0.00001", "3.14159265", "2001-01-01"]
    text = HEAD + "spec:\n" + "".join(f"- {key}: x\n" for key in keys)
    assert load_documents(text, "f")[0].value == kubectl_reads(tool, tmp_path, text)


@pytest.mark.parametrize("dialect", READERS)
def test_merge_keys(dialect, tool, tmp_path):
    text = HEAD + (
        "one: &one {a: 1, b: 1, c: 1}\ntwo: &two {a: 2, d: 2}\n"
        "first: {<<: *one, a: 0}\nlast: {a: 0, <<: *one}\nboth: {<<: [*two, *one]}\n"
    )
    assert load_documents(text, "f", dialect)[0].value == READERS[dialect](tool, tmp_path, text)


def test_kustomize_keeps_annotations_as_written(tool, tmp_path):
    text = HEAD + "  annotations: {a: 1.10, b: true, c: 2001-01-01, d: 0x10}\n"
    assert load_documents(text, "f", "kustomize")[0].value == kustomize_reads(tool, tmp_path, text)


def test_what_is_dumped_reads_back_equal(tool, tmp_path):
    pick = random.Random(2)
    pieces = [*" \n\n\t\r:#-?'\"\\|>{[,&*!%@`ab1.é😀\x00\x1b\x7f\x85\xa0\u2028\ufeff", "---", "Gi"]
    texts = ["".join(pick.choices(pieces, k=pick.randint(0, 6))) for _ in range(4000)]
    texts += [*SCALARS, *random_scalars(), "k" * 2000]
    others = [1e-7, 1e30, 0.5, -3, True, {}, [], [[1, [2]], [{"a": []}]]]
    body = yaml.safe_load(HEAD) | {"spec": [*texts, *others, *({t: [t], "é!": t} for t in texts)]}
    dumped = dump_documents([body])
    assert kubectl_reads(tool, tmp_path, dumped) == body
    assert load_documents(dumped, "f", "kustomize")[0].value == body
    assert yaml.load(dumped, yaml.CSafeLoader) == body
