"""Submodules are fetched at their pinned commits, when a build reaches for them."""

import shutil
from pathlib import Path

import pytest

from core.config.urls import parse_url
from core.model.errors import InputError
from core.source.submodules import Submodule
from tests.support.projects import build, config_map, config_of, names
from tests.support.repo import Repo


@pytest.fixture
def library(tmp_path):
    library = Repo(tmp_path / "library")
    library.write("maps/a.yaml", config_map("pinned"))
    library.write("maps/kustomization.yaml", {"resources": ["a.yaml"]})
    library.pinned = library.commit()
    library.write("maps/a.yaml", config_map("later"))
    library.commit()
    return library


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"kustomization.yaml": {"resources": ["vendor/lib/maps"]}},
        {"gitops-tui.yaml": config_of({"id": "./vendor/lib/maps"})},
        {
            "gitops-tui.yaml": config_of({"paths": [{"glob": "a.jsonnet"}]}),
            "a.jsonnet": "std.parseYaml(importstr 'vendor/lib/maps/a.yaml')",
        },
    ],
    ids=["walked", "a base", "the project's folder", "imported"],
)
def test_the_pinned_commit_is_read(repo, library, files):
    for name, content in files.items():
        repo.write(name, content)
    repo.pin("vendor/lib", "../library", library.pinned)
    assert names(build(repo.url)) == ["pinned"]


def test_a_link_into_a_submodule(repo, library):
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": "app/**/*.yaml"}]}))
    repo.write("app/own.yaml", config_map("own"))
    (repo.path / "app/linked").symlink_to("../lib/maps")
    repo.pin("lib", library.url, library.pinned)
    assert names(build(repo.url)) == ["own", "pinned"]


def test_nested_and_in_a_remote_base(repo, library, tmp_path):
    middle = Repo(tmp_path / "middle")
    repo.write("kustomization.yaml", {"resources": ["middle/lib/maps"]})
    repo.pin("middle", middle.url, middle.pin("lib", "../library", library.pinned))
    assert names(build(repo.url)) == ["pinned"]
    user = Repo(tmp_path / "user")
    user.write("kustomization.yaml", {"resources": [repo.url]})
    assert names(build(user.path)) == ["pinned"]


def test_only_a_submodule_that_is_needed_must_be_there(repo, library):
    repo.write("app/a.yaml", config_map("a"))
    repo.pin("docs", "../gone", library.pinned)
    assert names(build(repo.path / "app", ref="main")) == ["a"]
    with pytest.raises(InputError, match=r"^docs: a Git submodule that cannot be fetched.*gone"):
        build(repo.url)


def test_a_commit_that_was_never_pushed(repo, library):
    repo.pin("lib", library.url, "1" * 40)
    with pytest.raises(InputError, match='has no commit "1111'):
        build(repo.url)


def test_the_users_own_clone_is_used(repo, library):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library.url, "lib")
    repo.commit()
    shutil.rmtree(library.path)
    assert names(build(repo.path, ref="main")) == ["later"]


@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        ("https://me:pw@git.example.com/team/app.git", "https://git.example.com/team/lib.git"),
        ("git@git.example.com:team/app.git", "git@git.example.com:team/lib.git"),
        ("git@git.example.com:/srv/app/", "git@git.example.com:/srv/lib.git"),
        ("ssh://git@git.example.com:2222/app", "ssh://git@git.example.com:2222/lib.git"),
    ],
)
def test_relative_addresses(parent, expected):
    url = Submodule("lib", "lib", "", "../lib.git").address(parse_url(parent), Path())
    assert (url.address, url.credentials) == (expected, parse_url(parent).credentials)
