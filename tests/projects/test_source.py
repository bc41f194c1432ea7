import shutil

import pytest

from core.model.errors import InputError, SourceError
from core.source.values import Revision
from tests.support.projects import config_map, config_of, names, open_project
from tests.support.repo import Repo


@pytest.fixture
def first(repo):
    repo.write("base/a.yaml", config_map("a"))
    repo.write("base/kustomization.yaml", {"resources": ["a.yaml"]})
    repo.write("prod/kustomization.yaml", {"resources": ["../base"]})
    repo.write("plain/b.yaml", config_map("b"))
    repo.write(".gitignore", "*.local.yaml\n")
    return repo.commit("First")


@pytest.mark.parametrize(
    ("folder", "edited", "dirty"),
    [
        ("plain", "plain/b.yaml", True),
        ("plain", "plain/new/c.yaml", True),
        ("plain", "plain/c.local.yaml", True),
        ("plain", "base/a.yaml", False),
        ("prod", "base/a.yaml", True),
        ("prod", "plain/b.yaml", False),
        ("prod", "prod/c.local.yaml", False),
    ],
)
def test_uncommitted_changes_count_when_the_build_reads_them(repo, first, folder, edited, dirty):
    project = open_project(repo.path / folder)
    assert project.snapshot().revision == Revision(first, "main")
    repo.write(edited, config_map("edited"))
    assert project.snapshot().revision == Revision(first, "main", dirty)


def test_the_fingerprint_follows_what_the_build_reads(repo, first):
    project = open_project(repo.path / "prod")

    def changed_by(action):
        before = project.fingerprint()
        project.build(project.snapshot())
        assert project.fingerprint() == before
        action()
        return project.fingerprint() != before

    assert not changed_by(lambda: repo.write("plain/b.yaml", config_map("b", "22")))
    assert changed_by(lambda: repo.write("base/a.yaml", config_map("a", "22")))
    assert changed_by(repo.commit)
    assert changed_by(lambda: repo.git("checkout", "--quiet", "-b", "other"))


def test_the_fingerprint_sees_a_missing_base_return(repo, first):
    shutil.move(repo.path / "base", repo.path / "away")
    project = open_project(repo.path / "prod")
    with pytest.raises(InputError):
        project.build(project.snapshot())
    before = project.fingerprint()
    shutil.move(repo.path / "away", repo.path / "base")
    assert project.fingerprint() != before


def test_a_remote_base_is_fetched_and_followed(repo, first, tmp_path):
    user = Repo(tmp_path / "user")
    user.write("kustomization.yaml", {"resources": [f"{repo.url}//base?ref=main"]})
    user.write("gitops-tui.yaml", config_of({"poll_interval": "1h"}))
    project = open_project(user.path)
    assert names(project.build(project.snapshot())) == ["a"]
    before = project.fingerprint()
    repo.write("base/a.yaml", config_map("moved"))
    repo.commit()
    assert project.fingerprint() == before
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.projects.remote_bases.monotonic", lambda: float("inf"))
        assert project.fingerprint() != before
    assert names(project.build(project.snapshot())) == ["moved"]


def test_history_and_rollback_leave_the_users_repository_alone(repo, first):
    repo.write("plain/b.yaml", config_map("b", "2"))
    second = repo.commit("Second")
    repo.write("plain/b.yaml", config_map("renamed", "2"))

    def state():
        return {f: f.read_bytes() for f in repo.path.rglob("*") if f.is_file()}

    before = state()
    project = open_project(repo.path / "plain")
    now, then = project.snapshot(), project.snapshot(first[:8])
    assert names(project.build(then)) == ["b"]
    assert project.identity(then, "ns") == project.identity(now, "ns")
    assert [c.subject for c in project.commits_between(now, first)] == ["Second"]
    assert [project.blame(now, "plain/b.yaml", n) for n in (1, 4, 6)] == [first, None, second]
    assert project.blame(then, "plain/b.yaml", 6) == first
    assert project.blame(now, "../outside.yaml", 1) is None
    assert project.descends_from(now, first) is True
    assert project.descends_from(then, second) is False
    assert project.descends_from(now, "f" * 40) is False
    assert state() == before


def test_a_shallow_clone_can_tell_only_through_its_origin(repo, first, tmp_path):
    repo.commit()
    repo.git("clone", "--quiet", "--depth=1", repo.url, str(tmp_path / "shallow"))
    project = open_project(tmp_path / "shallow/plain")
    snapshot = project.snapshot()
    assert project.descends_from(snapshot, first) is True
    repo.path.rename(tmp_path / "gone")
    assert project.descends_from(snapshot, first) is None


def test_a_linked_work_tree_inside_a_git_hook(repo, first, tmp_path, monkeypatch):
    repo.git("worktree", "add", "--quiet", "-b", "side", str(tmp_path / "side"))
    project = open_project(tmp_path / "side/plain")
    before = project.fingerprint()
    repo.git("-C", str(tmp_path / "side"), "commit", "--allow-empty", "-m", "More")
    assert project.fingerprint() != before
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    assert project.snapshot().revision.ref == "side"


def test_a_sparse_checkout_is_never_a_smaller_build(repo, first):
    repo.write("plain/deep/c.yaml", config_map("c"))
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/base/", "/plain/b.yaml")
    assert open_project(repo.path / "base").snapshot().revision.dirty is False
    with pytest.raises(SourceError, match=r"sparse checkout leaves out deep/c\.yaml"):
        open_project(repo.path / "plain").snapshot()


def test_kustomize_output_without_a_version_can_be_printed_but_not_planned(repo, first):
    repo.write("base/a.yaml", {"kind": "Widget", "metadata": {"name": "a"}})
    project = open_project(repo.path / "prod")
    assert "apiVersion is missing" in project.build(project.snapshot(), to_print=True).notices[0]
    with pytest.raises(InputError, match="apiVersion is missing"):
        project.build(project.snapshot())
