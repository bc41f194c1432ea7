"""Public repositories and kustomize's own test inputs: the same objects, order and hashes."""

import json

from tests.build.kustomize.peer import FAILS, ours, parsed, theirs, write


def test_every_buildable_folder_equals_kustomize(corpus, tool):
    folders = (corpus / "buildable.txt").read_text().split()
    assert folders
    differing = []
    for folder in folders:
        expected = theirs(tool("kustomize"), corpus / folder)
        if expected == FAILS or ours(corpus, folder) != expected:
            differing.append(folder)
    assert differing == []


def test_every_upstream_case_has_its_recorded_outcome(corpus, tmp_path):
    cases = json.loads((corpus / "kustomize-cases" / "cases.json").read_text())
    assert cases
    differing = []
    for number, case in enumerate(cases):
        root = write(tmp_path / str(number), case["files"])
        expected = parsed(case["output"]) if "output" in case else FAILS
        if ours(root, case["root"]) != expected:
            differing.append(case["name"])
    assert differing == []
