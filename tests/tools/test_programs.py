"""Finding programs, and filling the cache. No test here reaches the network."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.model.errors import GitopsError
from core.tools import programs
from core.tools.programs import ensure_tool, tools_folder
from tests.support.tools import offline


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o755)
    return path


def test_path_wins_unless_pinned(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    own = program(tmp_path / "kustomize")
    cached = program(tools_folder() / "kustomize-5.8.1" / "bin" / "kustomize")
    assert ensure_tool("kustomize") == own
    assert ensure_tool("kustomize", pinned=True) == cached


def test_the_cached_kustomize_is_the_pinned_one(tool):
    assert b"5.8.1" in subprocess.check_output([tool("kustomize"), "version"])


def test_an_unknown_tool_lists_the_known_ones():
    with pytest.raises(GitopsError, match="known tools: etcd"):
        ensure_tool("docker")


def test_two_at_once_download_once_past_a_half_finished_download(monkeypatch):
    leftover = program(tools_folder() / "etcd-3.4.16.partial" / "prefix" / "bin" / "stale")
    downloads, waiting = [], threading.Event()

    def download(name, staging, *_):
        downloads.append(leftover.exists())
        assert waiting.wait(30)
        program(staging / "prefix" / "bin" / name)

    monkeypatch.setattr(programs, "_download", download)
    monkeypatch.setattr("core.tools._listeners", [lambda _: waiting.set()])
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(ensure_tool, "etcd", pinned=True) for _ in "ab"]
    (path,) = {job.result() for job in jobs}
    assert downloads == [False]
    assert os.listdir(path.parent) == ["etcd"]


def test_offline_is_a_clear_error():
    with offline(), pytest.raises(GitopsError, match=r"could not be fetched.*\n.*put etcd on PATH"):
        ensure_tool("etcd", pinned=True)
    assert [each.suffix for each in tools_folder().iterdir()] == [".lock"]


def test_a_bundled_program_is_found_after_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(programs, "BUNDLED", tmp_path / "bundled")
    bundled = program(tmp_path / "bundled" / "sops")
    assert ensure_tool("sops") == bundled
    own = program(tmp_path / "bin" / "sops")
    assert ensure_tool("sops") == own
