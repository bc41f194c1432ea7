import shutil

import pytest

from core.config.values import Selection
from core.model.errors import InputError, SourceError
from core.projects.loading import load_config
from core.projects.looks import Basis, Followed, Look
from core.shared_reads import UNSHARED
from core.source.values import Revision
from tests.support.projects import config_map, config_of, names, news_for, open_project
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


def link(repo, name, target):
    (repo.path / name).unlink(missing_ok=True)
    (repo.path / name).symlink_to(target)


EDITS = {
    "its base": ("prod", lambda repo: repo.write("base/a.yaml", config_map("a", "22")), True),
    "another's file": ("prod", lambda repo: repo.write("plain/b.yaml", config_map("c")), False),
    "nothing": ("prod", lambda repo: None, False),
    "a new file": ("plain", lambda repo: repo.write("plain/c.yaml", config_map("c")), True),
    "a new folder": ("plain", lambda repo: repo.write("plain/x/y/c.yaml", config_map("c")), True),
    "a folder elsewhere": ("plain", lambda repo: repo.write("base/x/c.yaml", "{}"), False),
    "a removed file": ("plain", lambda repo: repo.remove("plain/b.yaml"), True),
    "behind a link": ("linked", lambda repo: repo.write("plain/b.yaml", config_map("c")), True),
    "the link": ("linked", lambda repo: link(repo, "linked/it.yaml", "../base/a.yaml"), True),
}


@pytest.mark.parametrize("ref", [None, "main"])
@pytest.mark.parametrize(("folder", "edit", "is_news"), EDITS.values(), ids=EDITS)
def test_only_what_a_build_read_is_news_to_it(repo, first, ref, folder, edit, is_news):
    (repo.path / "linked").mkdir()
    link(repo, "linked/it.yaml", "../plain/b.yaml")
    repo.commit()
    has_news = news_for(open_project(repo.path / folder, ref=ref))
    assert not has_news()
    edit(repo)
    repo.commit()
    assert has_news() == is_news


def chart(repo, name, **more):
    repo.write(f"{name}/Chart.yaml", {"apiVersion": "v2", "name": name, "version": "1.0.0", **more})
    repo.write(f"{name}/templates/it.yaml", config_map(name))


def test_a_template_removed_from_a_dependency_is_an_uncommitted_change(repo, first):
    chart(repo, "lib")
    chart(repo, "app", dependencies=[{"name": "lib", "repository": "file://../lib"}])
    repo.commit()
    project = open_project(repo.path / "app")
    (repo.path / "plain/b.yaml").unlink()
    assert not project.snapshot().revision.dirty
    (repo.path / "lib/templates/it.yaml").unlink()
    assert project.snapshot().revision.dirty


def test_a_given_values_file_is_news_to_the_build_of_a_commit(repo, first, tmp_path):
    chart(repo, "app")
    repo.commit()
    (values := tmp_path / "mine.yaml").write_text("a: 1")
    has_news = news_for(open_project(repo.path / "app", ref="main", values_files=(str(values),)))
    assert not has_news()
    values.write_text("a: 22")
    assert has_news()


def test_a_new_jsonnet_bundler_project_is_news(repo, first):
    repo.write(
        "envs/prod/main.jsonnet", "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}}"
    )
    repo.commit()
    has_news = news_for(open_project(repo.path / "envs/prod", ref="main"))
    repo.write("jsonnetfile.json", "{}")
    repo.commit()
    assert has_news()


@pytest.mark.parametrize("ref", [None, "main"])
def test_a_file_that_becomes_a_manifest_makes_a_new_project(repo, first, ref):
    repo.write("staging/kustomization.yaml", {"resources": ["../base"]})  # a rival of prod
    repo.write("later/c.yaml", "# to come")
    repo.commit()
    selection = Selection(source=str(repo.path), expand=True, ref=ref)

    def found():
        return {project.found.label for project in load_config(selection).projects}

    before = found()
    (repo.path / "later/c.yaml").write_text(config_map("c"))
    repo.commit()
    assert found() - before == {"later"}


def test_a_command_that_rewrites_its_lock_file_comes_to_rest(repo, first):
    repo.write("gitops-tui.yaml", config_of({"command": ["sh", "-c", ":>lock; cat plain/b.yaml"]}))
    project = open_project(repo.path, allow_exec=True)
    has_news = [news_for(project) for _ in range(3)][-1]
    assert not has_news()
    (repo.path / "lock").write_text("edited")
    assert has_news()


def test_a_failed_build_sees_a_missing_base_return(repo, first):
    shutil.move(repo.path / "base", repo.path / "away")
    project = open_project(repo.path / "prod")
    with pytest.raises(InputError):
        project.build(project.snapshot())
    followed = Followed.by(project)
    basis = Basis.of_failure(project, Look(followed))
    assert basis.holds_at(Look(followed))
    shutil.move(repo.path / "away", repo.path / "base")
    assert not basis.holds_at(Look(followed))


def test_a_remote_base_is_fetched_and_followed(repo, first, tmp_path):
    user = Repo(tmp_path / "user")
    user.write("kustomization.yaml", {"resources": [f"{repo.url}//base?ref=main"]})
    project = open_project(user.path)
    assert names(project.build(project.snapshot())) == ["a"]
    assert not project.bases.have_moved(UNSHARED)
    repo.write("base/a.yaml", config_map("moved"))
    repo.commit()
    assert project.bases.have_moved(UNSHARED)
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
    before = Look(followed := Followed.by(project))
    repo.git("-C", str(tmp_path / "side"), "commit", "--allow-empty", "-m", "More")
    assert Look(followed).position != before.position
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
