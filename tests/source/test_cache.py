"""The cache's size limit."""

import os
import time

import pytest

from core.folders import cache_folder
from core.source import cache
from tests.support.projects import build, config_map, names

MIB = 1 << 20


def chart(key):
    content = os.urandom(MIB * 9 // 10)
    return cache.cached_folder(cache.CHARTS, key, lambda d: (d / "f").write_bytes(content))


def age(entries, seconds):
    for entry in entries:
        os.utime(entry, (time.time() - seconds,) * 2)


@pytest.fixture(autouse=True)
def _limit(monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "2")


def test_what_was_used_longest_ago_goes_first():
    older, old = chart("older"), chart("old")
    age([older], 2000)
    age([old], 1000)
    new = chart("new")
    assert [each.exists() for each in (older, old, new)] == [False, True, True]


def test_what_is_in_use_stays():
    reused, held = chart("reused"), chart("held")
    age([reused, held], 1000)
    chart("reused")
    with cache.locked(cache.CHARTS, held.name):
        chart("new")
    assert reused.exists() and held.exists()


def test_repositories_and_their_commits_count(repo):
    repo.write("a.yaml", config_map("a"))
    repo.write("large.bin", os.urandom(2 * MIB))
    repo.commit()
    build(repo.url)
    entries = [each for each in cache_folder().glob("git-v1/*/*") if each.is_dir()]
    assert len(entries) == 2
    age(entries, 1000)
    chart("new")
    assert not any(each.exists() for each in entries)
    assert names(build(repo.url)) == ["a"]


def test_a_failed_fill_leaves_nothing():
    with pytest.raises(ZeroDivisionError):
        cache.cached_folder(cache.CHARTS, "a", lambda draft: (draft / "half").touch() or 1 / 0)
    assert sorted(os.listdir(chart("a"))) == [".seal", "f"]


def test_a_limit_that_is_no_number(monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "2G")
    with pytest.raises(cache.CacheUnusable, match="whole number of MiB"):
        chart("a")
