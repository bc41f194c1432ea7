"""Refs, and faults of the remote and of the cache."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from core.folders import cache_folder
from core.model.errors import SourceError
from core.projects.looks import Followed, Look
from core.source import remote, trees
from core.source.values import Revision
from tests.support.projects import build, config_map, config_of, names, news_for, open_project
from tests.support.repo import Repo

BUILD = "import sys, tests.support.projects as p; print(*p.names(p.build(sys.argv[1])))"


@pytest.fixture(autouse=True)
def first(repo):
    repo.write("a.yaml", config_map("a"))
    return repo.commit()


def start_build(source, prelude=""):
    command = [sys.executable, "-c", prelude + BUILD, source]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes)


def test_branches_tags_and_commits(repo, first):
    repo.git("tag", "--annotate", "v1", "--message", "One")
    repo.git("branch", "feature/x")
    second = repo.commit()
    assert open_project(repo.url).snapshot().revision == Revision(second, "main")
    for ref in ("v1", "feature/x", first, first[:7], "main~1"):
        assert open_project(repo.url, ref=ref).snapshot().revision.commit == first
    with pytest.raises(SourceError, match='no branch, tag or commit "v2"'):
        open_project(repo.url, ref="v2")


def test_the_kind_of_a_ref_is_kept(repo, first, tmp_path):
    repo.git("tag", "same")
    second = repo.commit()
    repo.git("branch", "same")
    for id_ in (repo.url, str(repo.path)):
        for kind, commit in (("tag", first), ("branch", second)):
            file = repo.write("../c.yaml", config_of({"id": id_, "ref": {kind: "same"}}))
            assert open_project(file).snapshot().revision.commit == commit


def test_files_are_as_committed(repo):
    repo.write(".gitattributes", "a.yaml export-ignore\nb.yaml export-subst ident eol=crlf\n")
    repo.write("b.yaml", config_map("b", "$Format:%H$ $Id$"))
    repo.commit()
    root = open_project(repo.url).snapshot().root
    for name in ("a.yaml", "b.yaml"):
        assert (root / name).read_bytes() == (repo.path / name).read_bytes()
    assert cache_folder().stat().st_mode & 0o077 == 0


def test_a_force_push_is_followed_and_known(repo):
    repo.write("b.yaml", config_map("b"))
    replaced = repo.commit()
    project = open_project(repo.url)
    has_news = news_for(project)
    repo.git("reset", "--quiet", "--hard", "HEAD~1")
    repo.commit("Rewritten")
    assert has_news()
    snapshot = project.snapshot()
    assert names(project.build(snapshot)) == ["a"]
    assert project.descends_from(snapshot, replaced) is False


def test_a_deleted_branch_or_remote_is_not_served_from_the_cache(repo):
    repo.git("branch", "gone")
    project = open_project(repo.url, ref="gone")
    project.snapshot()
    repo.git("branch", "--delete", "gone")
    with pytest.raises(SourceError, match='"gone"'):
        project.snapshot()
    shutil.rmtree(repo.path)
    with pytest.raises(SourceError, match="cannot fetch"):
        Look(Followed.by(project))


@pytest.mark.parametrize("listening", [False, True])
def test_a_remote_that_refuses_or_hangs(listening, monkeypatch):
    monkeypatch.setattr(remote, "ANSWER_DEADLINE", 0.5 if listening else 30)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        with pytest.raises(SourceError, match="did not finish" if listening else "connect"):
            open_project(f"http://127.0.0.1:{server.getsockname()[1]}/app.git")


def overwrite(path):
    path.unlink()
    path.write_text("damaged")


DAMAGE = {
    "a file is gone": ("trees/*/files/a.yaml", Path.unlink),
    "a file is changed": ("trees/*/files/a.yaml", overwrite),
    "the seal": ("trees/*/seal", overwrite),
    "objects": ("remotes/*/objects/??/*", overwrite),
    "objects are gone": ("remotes/*/objects/??", shutil.rmtree),
    "HEAD": ("remotes/*/HEAD", overwrite),
    "config": ("remotes/*/config", overwrite),
    "a ref": ("remotes/*/refs/heads/main", overwrite),
    "a stale lock": ("remotes/*/refs/heads/main", lambda ref: ref.with_suffix(".lock").touch()),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_cache_heals(repo, name):
    build(repo.url)
    pattern, damage = DAMAGE[name]
    victims = list(cache_folder().glob(f"git-v1/{pattern}"))
    assert victims
    for victim in victims:
        damage(victim)
    assert names(build(repo.url)) == ["a"]
    repo.write("b.yaml", config_map("b"))
    repo.commit()
    assert names(build(repo.url)) == ["a", "b"]


def test_a_tree_that_vanishes_is_never_a_smaller_build(repo):
    repo.write("b.yaml", config_map("b"))
    repo.commit()
    project = open_project(repo.url)
    snapshot = project.snapshot()
    (snapshot.root / "b.yaml").unlink()
    with pytest.raises(SourceError, match="cache"):
        project.build(snapshot)
    assert names(project.build(project.snapshot())) == ["a", "b"]


@pytest.mark.parametrize("content", [os.urandom(200_000), bytes(200_000)], ids=["fetch", "unpack"])
def test_a_disk_that_takes_no_more(repo, content):
    repo.write("large.bin", content)
    repo.commit()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)); "
    last_line = start_build(repo.url, limit).communicate()[0].splitlines()[-1]
    assert "cannot fetch" in last_line or "the Git cache cannot be written" in last_line
    assert names(build(repo.url)) == ["a"]


def test_processes_share_a_cache(repo):
    processes = [start_build(repo.url) for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == ["a\n"] * 3


def test_unpacked_commits_are_bounded(repo, monkeypatch):
    monkeypatch.setattr(trees, "KEPT_WHILE_RECENT", 2)
    project = open_project(repo.path)
    for _ in range(4):
        newest = project.snapshot(repo.commit())
    assert len(list(cache_folder().glob("git-v1/trees/*/files"))) == 2
    assert newest.root.is_dir()


def test_a_commit_past_the_limit(repo, monkeypatch):
    monkeypatch.setattr(trees, "MAX_BYTES", 10)
    with pytest.raises(SourceError, match="more than the limit"):
        build(repo.url)


def test_a_sha_256_remote(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", "sha256")
        modern = Repo(tmp_path / "modern")
    modern.write("a.yaml", config_map("a"))
    commit = modern.commit()
    assert len(commit) == 64
    for ref in (commit, None):
        shutil.rmtree(cache_folder())
        assert names(build(modern.url, ref=ref)) == ["a"]


def test_a_blobless_clone_is_only_read(repo, first, tmp_path):
    repo.write("a.yaml", config_map("later"))
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "clone"
    repo.git("clone", "--quiet", "--filter=blob:none", repo.url, str(clone))
    before = sorted(clone.rglob("*"))
    project = open_project(clone, ref=first)
    snapshot = project.snapshot()
    assert names(project.build(snapshot)) == ["a"]
    project.blame(snapshot, "a.yaml", 1)
    assert sorted(clone.rglob("*")) == before
    shutil.rmtree(repo.path)
    shutil.rmtree(cache_folder())
    assert names(build(clone, ref="HEAD")) == ["later"]
    with pytest.raises(SourceError, match="a partial clone that lacks files of"):
        build(clone, ref=first)
