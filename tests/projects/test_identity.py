import re
from pathlib import Path

import pytest

from core.projects.identity import identity_of
from core.source.values import Revision, Snapshot
from tests.support.projects import config_map, open_project


def identity(source, namespace="default", **flags):
    project = open_project(source, **flags)
    return project.identity(project.snapshot(), namespace)


@pytest.fixture(autouse=True)
def _two_folders(repo):
    repo.write("a/x.yaml", config_map("a"))
    repo.write("b/x.yaml", config_map("b"))
    repo.commit()


def test_stored_ids_never_change():
    snapshot = Snapshot(Path("/any"), "apps/shop", Revision(), "git.example.com/team/app")
    assert identity_of(None, "label", snapshot, "prod").id == "shop-01ecff865361"
    assert identity_of("My Shop", "label", snapshot, "prod").id == "my-shop-8daca19aaf04"
    assert identity_of("shop", "label", snapshot, "prod").id == "shop"


def test_clones_and_branches_are_one_project(repo, tmp_path):
    first = identity(repo.path).id
    repo.git("clone", "--quiet", str(repo.path), str(tmp_path / "clone"))
    repo.git("checkout", "--quiet", "-b", "other")
    repo.commit()
    assert {identity(s).id for s in (repo.path, repo.url, tmp_path / "clone")} == {first}


def test_folders_namespaces_and_origins_are_different_projects(repo):
    ids = {identity(repo.path / "a").id, identity(repo.path / "b").id}
    ids.add(identity(repo.path / "a", "other").id)
    repo.git("remote", "add", "origin", "https://me:canary@git.example.com/team/app.git")
    with_origin = identity(repo.path / "a")
    assert len(ids | {with_origin.id}) == 4
    assert with_origin.repository_id == "git.example.com/team/app"


@pytest.mark.parametrize("name", [None, "shop", "Ünïcode & spaces", "x" * 200, "-"])
def test_a_renamed_folder_can_continue(repo, name):
    before = identity(repo.path / "a", name=name)
    assert re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,48}[a-z0-9])?", before.id)
    assert identity(repo.path / "b", name=before.continue_as).id == before.id


def test_a_folder_outside_git_needs_a_name(tmp_path):
    (tmp_path / "plain").mkdir()
    assert identity(tmp_path / "plain").anonymous
    assert not identity(tmp_path / "plain", name="shop").anonymous
