"""`diff --base --expand`."""

import pytest

from tests.expand.declaring import (
    URL,
    application,
    application_set,
    declared,
    kustomization,
    release,
    settings,
    source,
    write_chart,
)

EXPAND = ("root", "--expand", "--base", "HEAD")


@pytest.fixture(autouse=True)
def origin(repo, tools_on_path):
    repo.git("remote", "add", "origin", URL)


def built(diff, *words, code=1):
    return {name for name, each in diff.projects(*words, code=code).items() if each.get("built")}


def test_applications_come_change_and_go(repo, diff):
    for name in ("same", "edited", "gone", "new"):
        repo.write(f"{name}/a.yaml", settings(name, a="1"))
    plugin = application("plugin", source("plugin", plugin={"name": "x"}))
    repo.write("root/apps.yaml", [plugin, *map(application, ("same", "edited", "gone"))])
    repo.commit()
    assert "plugin is not compared" in diff(*EXPAND).expect(0).err
    repo.write("root/apps.yaml", [*map(application, ("new", "same", "edited")), plugin])
    repo.write("edited/a.yaml", settings("edited", a="2"))
    wanted = ["edited update edited data.a 1 2", "gone prune gone", "new create new"]
    assert sorted(diff.changes(*EXPAND)) == wanted
    assert built(diff, *EXPAND) == {"root", "edited", "gone", "new"}
    repo.write("plugin/a.yaml", "a: 1")
    assert "error" in diff.projects(*EXPAND, code=2)["plugin"]


def test_a_generator_sees_each_sides_folders_and_any_project_can_be_chosen(repo, diff):
    folders = [{"git": {"repoURL": URL, "revision": "main", "directories": [{"path": "apps/*"}]}}]
    made = application_set(folders, "{{path.basename}}", {"source": source("{{path}}")})
    repo.write("root/set.yaml", made)
    repo.write("apps/old/a.yaml", settings("old"))
    repo.commit()
    repo.git("mv", "apps/old", "apps/new")
    assert sorted(diff.changes(*EXPAND)) == ["new update old"]  # it is handed over
    assert diff.changes("root", "--base", "HEAD", "--project", "old") == ["old prune old"]
    assert diff.changes("root", "--base", "HEAD", "--project", "new") == ["new create old"]


def test_a_broken_parent_removes_nothing(repo, diff):
    repo.write("root/a.yaml", application("team"))
    repo.write("team/a.yaml", application("web"))
    repo.write("web/a.yaml", settings("web"))
    for broken in ("team/a.yaml", "root/a.yaml"):
        repo.commit()
        repo.write(broken, "kind: [")
        assert "error" in diff.projects(*EXPAND, code=2)["web"]
        assert "error" in diff.projects("root", "--base", "HEAD", "--project", "web", code=2)["web"]
        repo.git("checkout", broken)


def test_a_parent_that_stays_broken_may_hide_the_change(repo, diff):
    repo.write("root/a.yaml", application("team"))
    repo.write("team/a.yaml", application("web"))
    repo.write("team/b.yaml", "kind: [")
    repo.write("web/a.yaml", settings("web", a="1"))
    repo.commit()
    repo.write("README.md", "Read me.")
    diff(*EXPAND).expect(0)
    repo.write("web/a.yaml", settings("web", a="2"))
    assert "a project that it declares" in diff(*EXPAND).expect(2).text
    repo.commit()
    assert diff.projects("root", "--expand", "--base", "HEAD^", code=2)["team"]["unknown"]


def test_values_of_another_source_count(repo, diff):
    write_chart(repo)
    chart = source("chart", helm={"valueFiles": ["$values/env/prod.yaml"]})
    repo.write("root/a.yaml", application("web", [chart, {"repoURL": URL, "ref": "values"}]))
    repo.write("env/prod.yaml", {"a": "one"})
    repo.commit()
    repo.write("env/dev.yaml", {"a": "two"})
    assert built(diff, *EXPAND, code=0) == set()
    repo.write("env/prod.yaml", {"a": "two"})
    assert diff.changes(*EXPAND) == ['web update web data.values {"a":"one"} {"a":"two"}']


def test_flux_variables_values_and_ignored_files(repo, diff):
    def declare(value):
        outside = [{"kind": "ConfigMap", "name": "in-cluster"}]
        git = ("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "flux-system")
        objects = [
            declared(*git, {"url": URL, "ref": {"branch": "main"}}),
            kustomization("vars", postBuild={"substitute": {"x": value}}),
            kustomization("waits", postBuild={"substituteFrom": outside}),
            kustomization("plain", "./apps/plain"),
            release("shop", values={"a": value}),
        ]
        repo.write("root/a.yaml", objects)

    write_chart(repo)
    repo.write("vars/a.yaml", settings("vars", "shop", a="${x}"))
    repo.write("waits/a.yaml", settings("waits", "shop", a="${y}", b="1"))
    repo.write("apps/plain/a.yaml", [settings("plain", "shop")])
    repo.write("apps/plain/b.yaml", [settings("ignored", "shop")])
    declare("one")
    repo.commit()
    declare("two")
    repo.write("waits/a.yaml", settings("waits", "shop", a="${y}", b="2"))
    repo.write(".sourceignore", "b.yaml")
    assert sorted(diff.changes(*EXPAND)) == [
        "plain prune ignored",
        'shop update shop data.values {"a":"one"} {"a":"two"}',
        "vars update vars data.a one two",
        "waits update waits data.b 1 2",
    ]


def test_several_overlays_need_no_flag_and_a_broken_one_is_not_removed(repo, diff):
    for name in ("dev", "prod"):
        repo.write(f"overlays/{name}/a.yaml", settings("web", a="1"))
        repo.write(f"overlays/{name}/kustomization.yaml", {"resources": ["a.yaml"]})
    repo.commit()
    repo.write("overlays/prod/a.yaml", settings("web", a="2"))
    assert diff.changes("--base", "HEAD") == ["prod update web data.a 1 2"]
    repo.write("overlays/dev/kustomization.yaml", "resources: [")
    assert "error" in diff.projects("--base", "HEAD", "--expand", code=2)["dev"]
