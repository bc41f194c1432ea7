"""What SOURCE means where its folder is not simply there, or is not simply one project."""

import subprocess
from pathlib import Path

import pytest

from core.build.layout import environments_among
from core.model.errors import Ambiguous, SourceError
from tests.support.cli import COMMAND, environment
from tests.support.projects import build, config_map, config_of, names


def test_discover_writes_its_config_into_the_repository(repo):
    for name in ("shop", "blog"):
        repo.write(f"{name}/a.yaml", config_map(name))
    with (repo.path / "gitops-tui.yaml").open("wb") as output:
        words = [*COMMAND, "discover", "-o", "config"]
        subprocess.run(words, cwd=repo.path, stdout=output, env=environment(), check=True)
    assert names(build(repo.path, project="blog")) == ["blog"]


@pytest.mark.parametrize(
    ("folders", "rivals"),
    [
        ("staging prod common", "prod staging"),
        ("shop/dev/a shop/production/b", "shop/dev shop/production"),
        ("shop-dev shop-prod", "shop-dev shop-prod"),
        ("clusters/eu clusters/us", "clusters/eu clusters/us"),
        ("crds app test", ""),
        ("dev-tools prod-db", ""),
        ("prod/a prod/b", ""),
    ],
)
def test_which_folders_are_environments(folders, rivals):
    top = Path("/envs/prod")
    found = environments_among([top / name for name in folders.split()], top)
    assert sorted(found) == [top / name for name in rivals.split()]


def test_environments_of_plain_manifests_are_merged_only_by_a_config(repo):
    for name in ("staging", "prod"):
        repo.write(f"{name}/a.yaml", config_map(name))
    with pytest.raises(Ambiguous, match=r"which environment is meant. Found prod, staging"):
        build(repo.path)
    assert names(build(repo.path, project="prod")) == ["prod"]
    repo.write("gitops-tui.yaml", config_of({}))
    assert names(build(repo.path)) == ["prod", "staging"]


def test_a_folder_that_has_left_the_work_tree_is_built_from_a_commit(repo):
    repo.write("old/a.yaml", config_map("old"))
    repo.commit()
    repo.git("rm", "-rq", "old")
    repo.commit()
    assert names(build(repo.path / "old", ref="HEAD^")) == ["old"]
    with pytest.raises(SourceError, match="has no folder old"):
        build(repo.path / "old", ref="HEAD")


def test_a_sparse_checkout_may_leave_out_what_is_no_manifest(repo):
    repo.write("app/a.yaml", config_map("a"))
    repo.write("web/package.json", '{"name": "web"}')
    repo.write("more/b.yaml", config_map("b"))
    repo.commit()
    repo.git("sparse-checkout", "set", "app", "more")
    assert names(build(repo.path)) == ["a", "b"]
    repo.git("sparse-checkout", "set", "app")
    with pytest.raises(SourceError, match=r"leaves out more/b.yaml, whose"):
        build(repo.path)
