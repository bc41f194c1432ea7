"""Finding projects in a layout, and saying which there are."""

import json
import shlex

import pytest

from core.config.values import Selection
from core.model.errors import InputError
from core.session.configs import read_config
from tests.expand.declaring import application, discovered, settings, source, write_chart
from tests.support.projects import open_project


@pytest.fixture
def layout(repo):
    repo.write("shop/base/kustomization.yaml", {"resources": ["web.yaml"]})
    repo.write("shop/base/web.yaml", settings("web"))
    for stage in ("prod", "qa"):
        overlay = {"resources": ["../../base"], "namespace": stage}
        repo.write(f"shop/overlays/{stage}/kustomization.yaml", overlay)
    repo.write("shop/extra/kustomization.yaml", {"kind": "Component", "namePrefix": "x-"})
    repo.write("broken/kustomization.yaml", "resources: [")
    repo.write("plain/one.yaml", settings("one"))
    repo.write("docs/values.yaml", {"replicas": 1})
    write_chart(repo)
    return repo


def test_each_kind_of_folder_is_listed_and_a_broken_one_hides_none(layout, cli):
    done = cli("discover", layout.path, "-o", "json")
    found = {each.pop("name"): each for each in json.loads(done.stdout)["projects"]}
    assert {name: (each["from"], bool(each["problem"])) for name, each in found.items()} == {
        "broken": ("overlay", True),
        "chart": ("chart", False),
        "plain": ("manifests", False),
        "shop-prod": ("overlay", False),
        "shop-qa": ("overlay", False),
    }
    assert found["shop-prod"] == {
        "from": "overlay",
        "path": "shop/overlays/prod",
        "namespace": "prod",
        "context": None,
        "depends_on": [],
        "problem": None,
    }
    layout.write("gitops-tui.yaml", cli("discover", layout.path, "-o", "config").stdout)
    assert list(discovered(layout)) == list(found)


def test_an_ambiguous_source_lists_commands_that_work(layout, cli):
    layout.remove("broken/kustomization.yaml")
    done = cli("build", layout.path)
    hints = [shlex.split(line) for line in done.stderr.splitlines() if line.startswith("  gitops")]
    assert done.returncode == 2
    assert [words[-1] for words in hints] == ["chart", "plain", "shop-prod", "shop-qa"]
    assert "namespace: qa" in cli(*hints[-1][1:]).stdout


def test_alternatives_are_all_built_and_never_all_sent_to_one_cluster(layout, cli):
    done = cli("build", layout.path, "--expand")
    assert done.returncode == 2 and "error: broken:" in done.stderr
    assert "namespace: prod" in done.stdout and "namespace: qa" in done.stdout
    done = cli("sync", layout.path, "--expand", "--yes")
    assert done.returncode == 2 and "meant for different clusters" in done.stderr


def test_a_folder_that_an_application_builds_is_no_project_by_itself(repo):
    repo.write("root.yaml", application("web", source("deploy/web")))
    repo.write("deploy/web/one.yaml", settings("one"))
    config = read_config(Selection(str(repo.path), expand=True))
    assert [each.found.kind for each in config.projects] == ["manifests", "application"]
    assert not config.has_alternatives


def test_an_edit_to_a_declaration_is_noticed_and_nothing_else_builds_again(repo):
    repo.write("apps/all.yaml", application("web"))
    repo.write("web/one.yaml", settings("one"))
    selection = Selection(str(repo.path), expand=True)
    first = read_config(selection)
    assert read_config(selection) is first
    repo.write("apps/more.yaml", application("other", source("web")))
    assert [each.name for each in read_config(selection).projects] == [None, "web", "other"]


def test_an_unknown_name_is_answered_with_the_nearest(layout):
    with pytest.raises(InputError, match=r'no project "shop-prd".*shop-prod'):
        read_config(Selection(str(layout.path), project="shop-prd"))


def test_diff_sees_a_change_that_is_only_in_a_declaration(repo, cli):
    write_chart(repo)
    repo.write("apps/all.yaml", application("web", source("chart", helm={"values": "a: before"})))
    repo.commit()
    repo.write("apps/all.yaml", application("web", source("chart", helm={"values": "a: after"})))
    done = cli("diff", repo.path, "--expand", "--base", "HEAD")
    assert done.returncode == 1 and "before" in done.stdout and "after" in done.stdout, done.stderr


def test_a_found_folder_is_the_project_that_it_is_as_source_only_with_the_same_files(repo):
    def identity(source, **flags):
        project = open_project(source, **flags)
        return project.identity(project.snapshot(), "default").id

    repo.write("top/one.yaml", settings("one"))
    repo.write("top/below/two.yaml", settings("two"))
    assert identity(repo.path, project="top-below") == identity(repo.path / "top/below")
    assert identity(repo.path, project="top") != identity(repo.path / "top")


def test_a_repeated_project_lists_each_of_them(layout, cli):
    done = cli("discover", layout.path, "--project", "plain", "--project", "shop-qa", "-o", "json")
    assert {each["name"] for each in json.loads(done.stdout)["projects"]} == {"plain", "shop-qa"}
