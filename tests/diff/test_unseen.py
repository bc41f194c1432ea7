"""`diff` says "No differences" only of what it saw, and sees nothing outside the repository."""

import json

import pytest

from tests.expand.declaring import kustomization, release
from tests.support.charts import facts, write_chart
from tests.support.projects import config_of
from tests.support.repo import Repo
from tests.support.site import config_map, secret

pytestmark = pytest.mark.usefixtures("tools_on_path")

BASE = ("--base", "HEAD^")
OUTSIDE = "zq7outside4xw"


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ('print "VERSION-" (randAlphaNum 9)', "what each render makes up in ConfigMap facts"),
        ('ternary "VERSION" "" (hasKey .Values "on")', "the values in Secret values"),
        ('ternary "VERSION" "" (.Capabilities.APIVersions.Has "a/v1")', ".Capabilities"),
        ('ternary "" "VERSION" (empty (lookup "v1" "Secret" "" ""))', "`lookup`"),
        ('ternary "VERSION" "" .Release.IsUpgrade', "an upgrade"),
    ],
)
def test_a_change_that_only_a_cluster_would_show_is_unknown(repo, diff, expression, said):
    values_from = [{"kind": "Secret", "name": "values"}] * ("values in" in said)
    repo.write("gitops-tui.yaml", config_of({"helm": {"values_from": values_from}}))
    for version in ("v1", "v2"):
        write_chart(repo, facts(key=expression.replace("VERSION", version)))
    for form in ("text", "markdown"):
        out = diff(*BASE, "-o", form).expect(2).out
        assert "? unknown" in out and said in out and "No differences" not in out
    repo.write("README.md", "Its inputs stay as they are.")
    repo.commit()
    diff(*BASE).expect(0)


@pytest.mark.parametrize(
    ("project", "rest", "said"),
    [
        ({"context": "prod"}, {}, 'context: not set -> "prod"'),
        ({"prune": False}, {}, "prune: true -> false"),
        ({"ref": {"branch": "other"}}, {}, 'ref.branch: not set -> "other"'),
        ({}, {"contexts": [{"name": "prod", "protected": True}]}, "contexts[prod]"),
    ],
)
def test_settings_are_compared(repo, diff, project, rest, said):
    repo.write("a.yaml", config_map("a"))
    repo.write("gitops-tui.yaml", config_of({}))
    repo.commit()
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [project], **rest}})
    repo.commit()
    for form in ("text", "markdown"):
        out = diff(*BASE, "-o", form).expect(1).out
        assert said in out and "1 setting changed" in out
    found = json.loads(diff(*BASE, "-o", "json").out)
    assert len(found["settings"] + found["projects"][0]["settings"]) == 1


def test_approvers_are_compared(repo, diff):
    contexts = [{"name": "prod", "approvals": 1, "approvers_file": "approvers"}]
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [{}], "contexts": contexts}})
    for name in ("alice", "mallory"):
        repo.write("approvers", f"{name} ssh-ed25519 AAAAC3\n")
        repo.commit()
    assert "mallory" in diff(*BASE).expect(1).out


def test_a_declaration_is_compared(repo, diff):
    repo.write("app/a.yaml", config_map("a"))
    for suspend in (False, True):
        repo.write("cluster/app.yaml", kustomization("app", suspend=suspend))
        repo.commit()
    assert "declaration.suspend: false -> true" in diff(*BASE, "--expand").expect(1).out


@pytest.mark.parametrize("flags", [(), ("--ref", "HEAD")])
def test_the_first_config_is_not_taken_for_the_base_s(repo, diff, flags):
    repo.write("a.yaml", config_map("a"))
    repo.write("b.yaml", config_map("b"))
    repo.commit()
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": "a.yaml"}]}))
    repo.commit()
    assert diff.changes(*BASE, *flags) == ["repo prune b"]


def test_a_tanka_environment(repo, diff):
    spec = {"apiVersion": "tanka.dev/v1alpha1", "kind": "Environment", "metadata": {"name": "p"}}
    repo.write("environments/prod/spec.json", json.dumps(spec))
    for value in "12":
        repo.write("environments/prod/main.jsonnet", json.dumps(config_map("c", key=value)))
        repo.commit()
    assert diff.changes(*BASE) == ["repo update c data.key 1 2"]
    assert "spec.json is not read" in diff(*BASE, "-o", "markdown").out


def test_a_namespace_that_the_context_may_not_have(repo, diff):
    for metadata in ({}, {"namespace": "default"}):
        repo.write("a.yaml", config_map("a") | {"metadata": {"name": "a", **metadata}})
        repo.commit()
    assert "give it with -n" in diff(*BASE).expect(2).out
    diff(*BASE, "-n", "default").expect(0)


def test_markdown_says_that_nothing_was_compared(repo, diff):
    repo.commit()
    assert "Incomplete" in diff("--base", "absent", "-o", "markdown").expect(2).out


def test_an_object_that_moves_between_projects_is_handed_over(repo, diff):
    repo.write(
        "gitops-tui.yaml", config_of({"id": "./a"}, {"id": "./b"}, {"id": "./c", "context": "c"})
    )
    for name in "abc":
        repo.write(f"{name}/own.yaml", config_map(name))
    repo.write("a/moves.yaml", [secret("same", key="1"), config_map("edited", key="1")])
    repo.write("a/far.yaml", config_map("far"))
    repo.commit()
    repo.git("mv", "a/far.yaml", "c")
    repo.remove("a/moves.yaml")
    repo.write("b/moves.yaml", [secret("same", key="1"), config_map("edited", key="2")])
    repo.commit()
    changes = ["a prune far", "b update same", "b update edited data.key 1 2", "c create far"]
    assert diff.changes(*BASE) == changes
    assert diff(*BASE).out.count("handed over by the project a") == 2


@pytest.mark.parametrize("how", ["source", "uncommitted", "config", "discovered", "formerly"])
def test_a_renamed_project(repo, diff, how):
    def configure(name, **more):
        entry = {"name": name, "id": "./old"} if how == "formerly" else {"id": f"./{name}"}
        if how in ("config", "formerly"):
            repo.write("gitops-tui.yaml", config_of(entry | more, {"id": "./other"}))

    repo.write("old/a.yaml", config_map("a"))
    repo.write("other/b.yaml", config_map("b"))
    for name in ("staging", "prod") if how == "discovered" else ():
        repo.write(f"{name}/a.yaml", config_map(name))
    configure("old")
    base = repo.commit()
    if how != "formerly":
        repo.git("mv", "old", "new")
    configure("new", **{"formerly": ["old"]} if how == "formerly" else {})
    if how != "uncommitted":
        repo.commit()
    words = {"source": ["new"], "uncommitted": ["new"], "discovered": ["--expand"]}.get(how, [])
    projects = diff.projects(*words, "--base", base)
    assert "old" not in projects and projects["new"]["formerly"] == "old"
    assert {task["action"] for task in projects["new"]["tasks"]} <= {"unchanged"}
    assert "new (renamed from old)" in diff(*words, "--base", base).out


def chart(repo, template=None, **header):
    write_chart(repo, template or facts(key=".Values.key"), **header)


def linked(repo, outside, name="link.yaml"):
    (repo.path / name).symlink_to(outside / "a.yaml")


def generated_from(repo, file):
    repo.write("kustomization.yaml", {"configMapGenerator": [{"name": "c", "files": [file]}]})


def configured(repo, **project):
    repo.write("gitops-tui.yaml", config_of(project))


WAYS_OUT = {
    "a link": linked,
    "a linked folder": lambda repo, outside: (repo.path / "more").symlink_to(outside),
    "a linked config": lambda repo, outside: linked(repo, outside, "gitops-tui.yaml"),
    "a values file": lambda repo, outside: (
        configured(repo, helm={"values_files": ["../outside/chart/values.yaml"]}),
        chart(repo),
    ),
    "a dependency": lambda repo, outside: chart(
        repo,
        dependencies=[{"name": "shop", "version": "*", "repository": "file://../outside/chart"}],
    ),
    "a base": lambda repo, _: repo.write("kustomization.yaml", {"resources": ["../outside/base"]}),
    "a remote base": lambda repo, outside: repo.write(
        "kustomization.yaml", {"resources": [f"file://{outside}//base"]}
    ),
    "an id": lambda repo, outside: configured(repo, id="../outside/base"),
    "an id that is a link": lambda repo, outside: (
        (repo.path / "app").symlink_to(outside / "base"),
        configured(repo, id="./app"),
    ),
    "an id that is a URL": lambda repo, outside: configured(
        repo, id=f"file://{outside}", paths=[{"glob": "a.yaml"}]
    ),
    "Git's folder, by kustomize": lambda repo, _: generated_from(repo, ".git/config"),
    "Git's folder, by a chart": lambda repo, _: chart(repo, facts(key='.Files.Get ".git/config"')),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_nothing_outside_the_repository_is_read(repo, diff, way):
    outside = Repo(repo.path.parent / "outside")
    for name in ("a.yaml", "base/a.yaml"):
        outside.write(name, config_map("outside", key=OUTSIDE))
    outside.write("base/kustomization.yaml", {"resources": ["a.yaml"]})
    write_chart(outside, facts("sub", key=".Values.key"), folder="chart", values={"key": OUTSIDE})
    repo.git("config", "http.extraheader", OUTSIDE)
    repo.write("own.yaml", config_map("own"))
    base = repo.commit()
    WAYS_OUT[way](repo, outside.path)
    repo.commit()
    result = diff("--base", base, "-o", "markdown").expect(1 if "by a chart" in way else 2)
    assert OUTSIDE not in result.text
    if "by a chart" not in way:
        assert "outside the repository" in result.out or "leads out of" in result.out
    if not ("by a chart" in way or "config" in way):
        assert OUTSIDE in diff("--base", base, "--allow-exec").expect(1).out


def test_a_helm_release_may_hide_a_change_behind_its_values_from(repo, diff):
    shop = release("shop", valuesFrom=[{"kind": "Secret", "name": "outside"}])
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": "cluster/*"}], "expand": True}))
    repo.write("cluster/shop.yaml", shop)
    for version in ("v1", "v2"):
        hidden = facts(key=f'ternary "{version}" "" (hasKey .Values "live")')
        write_chart(repo, hidden, folder="chart")
    assert "the values in Secret shop/outside" in diff(*BASE).expect(2).out
