"""`diff --base`."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.charts import facts, write_chart
from tests.support.cli import environment, run_cli
from tests.support.manifests import workload
from tests.support.repo import Repo
from tests.support.site import config_map, hook, secret
from tests.support.sops import AS_FOR_FLUX, AgeKey
from tui.cli.parser import parse


def configure(repo, *projects, file="gitops-tui.yaml"):
    repo.write(file, {"gitops": {"manifest_projects": list(projects)}})


def folders(*names):
    return [{"name": name, "id": f"./{name}"} for name in names]


def test_one_changed_line_of_kube_prometheus_is_shown_alone(repo, diff, corpus):
    source = corpus / "kube-prometheus"
    shutil.copytree(source, repo.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    base, name = repo.commit(), "manifests/prometheusAdapter-deployment.yaml"
    lines = (repo.path / name).read_text().split("\n")
    place = lines.index("  replicas: 2")
    repo.write(name, "\n".join([*lines[:place], "  replicas: 3", *lines[place + 1 :]]).encode())
    head = repo.commit()[:7]
    assert diff("--base", base).expect(1).out.splitlines() == [
        f"repo  main@{head}  against {base[:7]}",
        "capacity  in total: +1 pod; requests +102m CPU, +180Mi memory; "
        "limits +250m CPU, +180Mi memory",
        "capacity  Deployment monitoring/prometheus-adapter: scales from 2 to 3",
        "  ~ update  Deployment monitoring/prometheus-adapter",
        f"      spec.replicas    {name}:{place + 1}, commit {head}",
        "      - 2",
        "      + 3",
        "Differences: 1 to update",
    ]


def test_objects_come_change_and_go(repo, diff):
    repo.write("a.yaml", [workload("Deployment", "web", 1), config_map("old"), hook("migrate")])
    base = repo.commit()
    assert diff("--base", "HEAD").expect(0).out.startswith("No differences")
    changed = hook("migrate", backoff_limit=1)
    repo.write("a.yaml", [workload("Deployment", "web", 2), config_map("new"), changed])
    assert diff.changes("--base", "main") == [
        "repo update migrate spec.backoffLimit 0 1",
        "repo update web spec.replicas 1 2",
        "repo create new",
        "repo prune old",
    ]
    project = diff.projects("--base", "main")["repo"]
    assert "digest" not in project and (project["base"], project["uncommitted"]) == (base, True)
    assert [task["phase"] for task in project["tasks"]] == ["PreSync", "Sync", "Sync", "Sync"]
    assert "+   name: new" in diff("--base", "main").out
    assert diff("--base", "main", "--ref", "main").code == 0


def test_projects_come_and_go_and_only_changed_ones_are_built(repo, diff):
    for name in ("same", "edited", "gone"):
        repo.write(f"{name}/a.yaml", config_map(name))
    repo.write("same/broken.yaml", "kind: [")
    configure(repo, *folders("same", "edited", "gone"))
    repo.commit()
    shutil.rmtree(repo.path / "gone")
    repo.write("edited/a.yaml", config_map("edited", key="other"))
    repo.write("new/a.yaml", config_map("new"))
    configure(repo, *folders("same", "edited", "new"))
    found = diff.projects("--base", "HEAD")
    assert {name: (each["presence"], each["built"]) for name, each in found.items()} == {
        "same": ("both", False),
        "edited": ("both", True),
        "new": ("added", True),
        "gone": ("removed", True),
    }
    assert diff.changes("--base", "HEAD", "--project", "gone") == ["gone prune gone"]
    assert diff.changes("--base", "HEAD", "--project", "new") == ["new create new"]
    assert diff.changes("new", "--base", "HEAD") == ["new create new"]
    assert 'no project "nope"' in diff("--base", "HEAD", "--project", "nope").expect(2).err


@pytest.mark.parametrize("file", ["gitops-tui.yaml", "deploy/prod.conf"])
def test_the_config_is_the_bases_own(repo, diff, file):
    repo.write("a.yaml", config_map("c"))
    configure(repo, {"default_namespace": "one"}, file=file)
    repo.commit()
    configure(repo, {"default_namespace": "two"}, file=file)
    flags = ["-c", file] * (file != "gitops-tui.yaml")
    (project,) = diff.projects("--base", "HEAD", *flags).values()
    moves = [(task["action"], task["namespace"]) for task in project["tasks"]]
    assert moves == [("create", "two"), ("prune", "one")]


def test_a_pin_moves_a_project_and_a_followed_branch_does_not_hide_an_edit(repo, diff, tmp_path):
    other = Repo(tmp_path / "other")
    for tag in ("v1", "v2"):
        for each in (repo, other):
            each.write("a.yaml", config_map("c", key=tag))
            each.commit()
            each.git("tag", tag)
    repo.git("remote", "add", "origin", "https://git.invalid/team/shop.git")

    def projects(tag):
        yield {"name": "far", "id": other.url, "ref": {"tag": tag}}
        yield {"name": "pinned", "ref": {"name": "v1"}}
        yield {"name": "follows", "id": "team/shop", "ref": {"branch": "main"}}

    configure(repo, *projects("v1"))
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "topic")
    configure(repo, *projects("v2"))
    repo.write("a.yaml", config_map("c", key="v3"))
    assert diff.changes("--base", "main", "--allow-exec") == [
        "far update c data.key v1 v2",
        "follows update c data.key v2 v3",
    ]


def test_three_dots_leave_out_what_the_base_gained_since(repo, diff):
    repo.write("a.yaml", config_map("a"))
    repo.commit()
    repo.git("branch", "topic")
    repo.write("theirs.yaml", config_map("theirs"))
    repo.commit()
    repo.git("checkout", "--quiet", "topic")
    repo.write("ours.yaml", config_map("ours"))
    assert diff.changes("--base", "main...") == ["repo create ours"]
    assert diff.changes("--base", "main") == ["repo create ours", "repo prune theirs"]
    assert "compare with main..." in diff("--base", "main", "-o", "markdown").out


def test_a_generated_name_is_one_rename_with_the_generators_line(repo, diff):
    def generate(level):
        generator = [{"name": "env", "literals": ["A=1", f"LOG={level}"]}]
        repo.write("kustomization.yaml", {"resources": ["a.yaml"], "configMapGenerator": generator})

    volumes = [{"name": "env", "configMap": {"name": "env"}}]
    repo.write("a.yaml", workload("Deployment", "web", spec={"volumes": volumes}))
    generate("info")
    repo.commit()
    generate("debug")
    tasks = diff.projects("--base", "HEAD")["repo"]["tasks"]
    assert [task["action"] for task in tasks if task["renamed_from"]] == ["create"]
    assert [c["origin"] for task in tasks for c in task["changes"]] == ["kustomization.yaml:7"] * 2


def test_a_charts_random_values_are_no_change(repo, diff, tools_on_path):
    login = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {a: {{ randAlpha 9|b64enc }}}"
    write_chart(repo, facts(id="randAlpha 12", size=".Values.size"), login, folder="chart")
    repo.write("prod.yaml", {"size": "medium"})
    repo.commit()
    repo.write("prod.yaml", {"size": "large"})
    found = diff.changes("chart", "-f", "prod.yaml", "--base", "HEAD")
    assert found == ["chart update facts data.size medium large"]


def test_secret_values_are_hidden_on_both_sides(repo, diff):
    def write(value):
        repo.write("a.yaml", [secret("s", key=value), config_map("c", url=f"db://{value}@db")])

    write("canary-one-4f1")
    repo.commit()
    write("canary-two-9c3")
    assert diff.changes("--base", "HEAD") == [
        "repo update s data.key (hidden) (hidden)",
        "repo update c data.url db://(hidden)@db db://(hidden)@db",
    ]


def test_without_a_key_only_a_changed_ciphertext_is_unknown(repo, diff, tmp_path, tools_on_path):
    def write(body):
        key.encrypt(repo.write("s.yaml", body), *AS_FOR_FLUX)

    key = AgeKey(tmp_path / "age.txt")
    repo.write("s.yaml", config_map("s", key="once-plain"))
    plain = repo.commit()
    write(config_map("s", key="once-plain"))
    repo.commit()
    repo.write("a.yaml", config_map("c"))
    assert diff.changes("--base", "HEAD") == ["repo create c"]
    assert diff.changes("--base", plain, code=2) == ["repo create c", "repo unknown s"]
    write(config_map("s", key="another"))
    assert diff.changes("--base", "HEAD", code=2) == ["repo create c", "repo unknown s"]


def test_a_side_that_fails_is_never_taken_for_empty(repo, diff):
    configure(repo, *folders("was", "now", "fine"))
    for name in ("was", "now", "fine"):
        repo.write(f"{name}/a.yaml", "kind: [" if name == "was" else config_map("c"))
    repo.commit()
    for name in ("was", "now", "fine"):
        repo.write(f"{name}/a.yaml", "kind: [" if name == "now" else config_map("c", key="2"))
    found = diff.projects("--base", "main", code=2)
    assert [set(found[name]) for name in ("was", "now")] == [{"name", "error"}] * 2
    assert found["was"]["error"].startswith("in main@") and found["fine"]["tasks"]
    comment = diff("--base", "main", "-o", "markdown").expect(2).out
    assert "Incomplete: 1 to update, 2 projects failed" in comment and "now/a.yaml:1" in comment


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--base", "nope"], 'no branch, tag or commit "nope"'),
        (["--base=--all"], 'no branch, tag or commit "--all"'),
        (["--base", "..."], "--base needs"),
        (["--against", "nope"], '"nope" does not exist'),
        (["..", "--base", "main"], "not in a Git repository"),
    ],
)
def test_bad_input_is_named(repo, diff, words, said):
    repo.commit()
    assert said in diff(*words).expect(2).err


@pytest.mark.parametrize("word", ["discover", "diff", "show", "approve", "freeze"])
def test_a_folder_with_a_commands_name_gets_a_hint(word, tmp_path, monkeypatch, capsys):
    def said(*words):
        with contextlib.suppress(SystemExit):
            parse(words)
        return capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    assert "./" not in said(word)
    (tmp_path / word).mkdir()
    assert f"./{word}" in said(word) and f"./{word}" in said("-n", "shop", word)
    assert "notice" not in said(word, "--base", "main") + said(f"./{word}")


def test_the_manuals_recipes_pass_on_a_difference_and_fail_on_an_error(repo, tmp_path):
    page = (Path(__file__).parents[2] / "docs/pull-requests.md").read_text()
    github, gitlab = map(yaml.safe_load, re.findall(r"(?ms)^```yaml\n(.*?)^```", page))
    scripts = [github["jobs"]["diff"]["steps"][2]["run"], *gitlab["rendered-diff"]["script"]]
    script = "\n".join(scripts).replace("/tmp/", f"{tmp_path}/gitlab-")
    given = {"RUNNER_TEMP": tmp_path, "CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.commit()}
    env = environment(given | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"})
    for content, passes in ((config_map("c"), True), ("kind: [", False)):
        repo.write("a.yaml", content)
        repo.commit()
        done = subprocess.run(["bash", "-ec", script], cwd=repo.path, env=env)
        assert (done.returncode == 0) == passes
    assert "1 project failed" in (tmp_path / "diff.md").read_text()
    assert "1 to create" in (tmp_path / "gitlab-diff.md").read_text()


def test_projects_that_did_not_change_cost_no_call_of_git(repo, tmp_path):
    def calls_with(count):
        names, trace = [f"app-{n}" for n in range(count)], tmp_path / f"trace-{count}"
        for name in names:
            repo.write(f"{name}/one.yaml", config_map(name))
        configure(repo, *folders(*names))
        base = repo.commit()
        repo.write("app-0/one.yaml", config_map("app-0", count=str(count)))
        repo.commit()
        done = run_cli("diff", repo.path, "--base", base, env={"GIT_TRACE": trace})
        assert done.returncode == 1, done.stderr
        return trace.read_text().count("built-in: git")

    assert 0 < calls_with(3) == calls_with(9)
