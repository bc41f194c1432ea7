"""A project is passed over only if no file that its build reads has changed."""

import json
import os
import shutil
from contextlib import suppress

import pytest

from core.build.files import FileCache
from core.config.values import Config, HelmOptions, ProjectConfig, Selection
from core.diff.inputs import Trees
from core.model.errors import InputError
from core.projects.source import ProjectSource
from core.source.values import Revision, Snapshot
from tests.build.kustomize.peer import write

FILES = {
    "base/kustomization.yaml": {"resources": ["a.yaml"], "components": ["../part"]},
    "prod/kustomization.yaml": {"resources": ["../base"]},
    "linked/kustomization.yaml": {"resources": ["shortcut"]},
    "plugin/kustomization.yaml": {"generators": ["chart.yaml"]},
    "chart/Chart.yaml": {"dependencies": [{"repository": "file://../library"}]},
    **dict.fromkeys(("base/a.yaml", "part/p.yaml", "library/x.tpl", "values/prod.yaml"), "a: 1"),
    **dict.fromkeys(("plain/a.yaml", "plain/README.md", "sonnet/main.jsonnet", "dev/a.yaml"), "{}"),
}
VALUES = ProjectConfig(helm=HelmOptions(values_files=("../values/prod.yaml",)))


def is_same(old, new, folder, project=None):
    snapshots = (Snapshot(root, folder, Revision()) for root in (old, new))
    return Trees(old, new).same_inputs(project or ProjectConfig(), *snapshots)


@pytest.mark.parametrize(
    ("folder", "project", "counts", "does_not"),
    [
        ("prod", None, "base/a.yaml part/p.yaml prod/new.env", "dev/a.yaml README.md"),
        ("linked", None, "base/a.yaml part/p.yaml", "prod/new.yaml"),
        ("plugin", None, "library/x.tpl", ""),
        ("chart", None, "library/x.tpl chart/templates/new.yaml", "values/prod.yaml"),
        ("chart", VALUES, "values/prod.yaml", "values/dev.yaml"),
        ("plain", None, "plain/a.yaml plain/new/b.json plain/Kustomization", "plain/README.md"),
        ("", ProjectConfig(paths=("prod/*.yaml",)), "base/a.yaml", "dev/a.yaml"),
        ("sonnet", None, "library/x.tpl", ""),
        ("prod", ProjectConfig(builder="kustomize"), "README.md", ""),
    ],
)
def test_which_edits_count(tmp_path, folder, project, counts, does_not):
    old = write(tmp_path / "old", FILES)
    (old / "linked/shortcut").symlink_to("../base")
    assert is_same(old, shutil.copytree(old, tmp_path / "copy", symlinks=True), folder, project)
    for number, name in enumerate(f"{counts} {does_not}".split()):
        new = write(shutil.copytree(old, tmp_path / str(number), symlinks=True), {name: "b: 2"})
        assert is_same(old, new, folder, project) == (name in does_not.split()), name


def test_a_submodule_may_have_moved(tmp_path):
    for side in ("old", "new"):
        (write(tmp_path / side, FILES) / "base/vendor").mkdir()
    assert not is_same(tmp_path / "old", tmp_path / "new", "prod")


def test_every_file_that_an_upstream_case_reads_counts(corpus, tmp_path):
    cases = json.loads((corpus / "kustomize-cases" / "cases.json").read_text())
    outside = 0
    for number, case in enumerate(each for each in cases if "../" in str(each["files"])):
        old, new = (write(tmp_path / f"{side}{number}", case["files"]) for side in "ab")
        files, project = FileCache(), ProjectConfig()
        source = ProjectSource(Selection(str(new)), Config((project,)), project, files)
        with suppress(InputError):
            source.build(Snapshot(new, case["root"], Revision()))
        for path in filter(os.path.isfile, files.touched):
            outside += not path.is_relative_to(new / case["root"])
            content = path.read_bytes()
            path.write_bytes(content + b"\n")
            assert not is_same(old, new, case["root"]), (case["name"], path)
            path.write_bytes(content)
    assert outside > 100
