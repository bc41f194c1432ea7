"""`command`: what it may print, who may have it run, and what `discover` says of other tools."""

import json
import shutil

import pytest
import yaml

from core.records.recipe import read_recipe
from tests.support.repo import Repo
from tests.support.site import annotated, config_map

SCRIPT = """\
#!/bin/sh
echo "$*" >> "$RAN"
touch lock
cat objects.yaml
"""


@pytest.fixture
def ran(tmp_path, monkeypatch):
    """The arguments of each run of the script so far."""
    monkeypatch.setenv("RAN", str(log := tmp_path / "ran"))
    return lambda: log.read_text().splitlines() if log.exists() else []


def scripted(site, *arguments):
    site.repo.write("render", SCRIPT).chmod(0o755)
    site.repo.write(".gitignore", "lock")
    site.configure(name="shop", command=["./render", *arguments])
    return site.commit(config_map("a"))


def named(site):
    return "-c", site.repo.path / "gitops-tui.yaml"


def test_a_found_config_runs_nothing_without_consent(offline, ran):
    scripted(offline)
    offline.commit(config_map("b"))
    for words in (["build"], ["build", "--ref", "HEAD"], ["diff", "--base", "HEAD^"], ["discover"]):
        assert "--allow-exec" in offline.run(*words).text
    assert ran() == []
    for consent in (["--allow-exec"], named(offline)):
        assert "name: b" in offline.run("build", *consent).expect(0).out
        assert "- prune" in offline.run("diff", "--base", "HEAD^", *consent).expect(1).out


def test_a_named_config_vouches_for_no_other_commits_command(offline, ran):
    scripted(offline, "theirs")
    scripted(offline, "mine")
    assert "--allow-exec" in offline.run("diff", "--base", "HEAD^", *named(offline)).expect(2).err
    assert "theirs" not in ran()


def test_words_reach_no_shell_and_a_commit_stays_as_it_is(offline, ran, home):
    scripted(offline, "$(touch x); *", "")
    offline.run("build", "--ref", "HEAD", "--allow-exec").expect(0)
    assert ran() == ["$(touch x); * "]
    assert not [*home.rglob("trees/**/lock"), *offline.repo.path.glob("lock")]


def test_a_submodule_is_fetched_for_a_commit_and_is_never_taken_for_empty(offline, tmp_path):
    other = Repo(tmp_path / "other")
    other.write("a.yaml", config_map("theirs"))
    offline.configure(command=["find", "sub", "-name", "a.yaml", "-exec", "cat", "{}", ";"])
    offline.repo.pin("sub", other.url, other.commit())
    assert "not checked out" in offline.run("build", "--allow-exec").expect(2).err
    assert "theirs" in offline.run("build", "--allow-exec", "--ref", "HEAD").expect(0).out


def test_a_charts_tests_are_no_difference(offline, ran):
    scripted(offline)
    for name in ("test-abcde", "test-fghij"):
        offline.commit(config_map("a"), annotated(config_map(name), {"helm.sh/hook": "test"}))
    offline.run("diff", "--base", "HEAD^", "--allow-exec").expect(0)


CM = json.dumps(config_map("a"))


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        (f"echo '[{CM}]'", 0, "name: a"),
        (f"""echo '{{"maps": {{"a": {CM}}}}}'""", 0, "name: a"),
        (f"echo '{CM}'; echo broken >&2; exit 3", 2, "sh failed on .: broken"),
        ("exit 3", 2, "it exited with 3"),
        (f"echo Building; echo ---; echo '{CM}'", 2, "the output of sh:1: the result is no Kub"),
        ("printf 'a: hunter2\\n b: ['", 2, "the output of sh:2"),
        ("echo 'kind: Pod'", 2, "apiVersion"),
    ],
)
def test_what_a_program_may_print(offline, script, code, said):
    offline.configure(command=["sh", "-c", script])
    done = offline.run("build", "--allow-exec").expect(code)
    assert said in done.text and "hunter2" not in done.text
    assert bool(done.out) == (code == 0)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"command": "make all"}, "expected a list"),
        ({"command": [""]}, "the name of a program"),
        ({"command": ["x"], "paths": [{"glob": "a"}]}, "either command or paths"),
        ({"command": ["no-such-program"]}, "no-such-program cannot be run"),
    ],
)
def test_a_wrong_command(offline, settings, said):
    offline.configure(**settings)
    assert said in offline.run("build", "--allow-exec").expect(2).err


def recipe_of(site):
    (inventory,) = site.list("ConfigMap", labels="cli-utils.sigs.k8s.io/inventory-id")
    return inventory, inventory["metadata"]["annotations"]["gitops-tui/recipe"]


def test_the_recipe_has_it_and_repeats_it_only_with_consent(site, ran, cli):
    scripted(site, "first", "password=hunter2", "--token", "hunter3")
    site.sync("--allow-exec", "--ref", "main")
    shown = ["./render", "first", "password=(hidden)", "--token", "(hidden)"]
    assert read_recipe(recipe_of(site)[1]).command == shown
    assert "hunter" not in json.dumps(site.list("ConfigMap"))
    scripted(site, "second")
    site.commit(config_map("a", key="2"))
    site.sync("--allow-exec", "--ref", "main")
    count, recorded = len(ran()), ("plan", "--from-cluster", "-n", site.namespace)
    assert "--allow-exec" in cli(*recorded).stderr
    assert "--allow-exec" in site.run("rollback", "--yes").expect(2).err
    assert "--allow-exec" in site.run("rollback", "--yes", *named(site)).expect(2).err
    assert not [words for words in ran()[count:] if words != "second"]
    assert cli(*recorded, "--allow-exec").returncode == 0
    site.run("rollback", "--yes", "--allow-exec").expect(0)
    assert site.get("ConfigMap", "a")["data"] == {"key": "value"}
    assert "first password=hunter2 --token hunter3" in ran()[count:]


def test_a_command_that_only_the_cluster_holds_is_never_run(site, ran, cli, tmp_path):
    scripted(site, "first")
    outside = shutil.move(site.repo.path / "gitops-tui.yaml", tmp_path / "mine.yaml")
    site.flags += ["-c", outside, "--ref", "main"]
    site.deploy(config_map("a"), config_map("b"))
    site.deploy(config_map("a", key="2"), config_map("b"))
    site.run("rollback", "--yes").expect(0)
    outside.write_text(outside.read_text().replace("first", "second"))
    site.commit(config_map("a"))
    count = len(ran())
    assert (
        "Git does not hold"
        in cli("plan", "--from-cluster", "-n", site.namespace, "--allow-exec").stderr
    )
    assert "another `command`" in site.run("rollback", "--yes", "--allow-exec", "--to", "HEAD^").err
    assert "the settings and flags of the last sync" in str(site.plan("--allow-exec")["dangers"])
    assert set(ran()[count:]) == {"second"}


TEMPLATED = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\ndata: {a: '{{ args.a }}'}\n"
TOOLS = {
    "helm/helmfile.yaml.gotmpl": "releases:\n- {name: a, chart: ./charts/a, values: [env/a.yaml]}",
    "helm/charts/a/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}",
    "helm/env/a.yaml": TEMPLATED,
    "many/helmfile.d/10-a.yaml": "releases: []",
    "tk/environments/prod/main.jsonnet": CM,
    "tk/environments/prod/spec.json": '{"apiVersion": "tanka.dev/v1", "spec": {"namespace": "n"}}',
    "cue/cue.mod/module.cue": 'module: "example.com/x"',
    "cue/objects.cue": 'package x\na: {apiVersion: "v1"}',
    "klu/.kluctl.yaml": "targets: [{name: dev}, {name: prod, context: eu}]",
    "klu/deployment.yaml": "deployments: [{path: app}]",
    "klu/app/kustomization.yaml": "resources: [a.yaml]",
    "klu/app/a.yaml": TEMPLATED,
    "plain/deployment.yaml": CM,
}


def test_discover_gives_the_config_for_other_tools_and_takes_no_file_of_theirs(offline, cli):
    for name, text in TOOLS.items():
        offline.repo.write(name, text)
    listed = json.loads(cli("discover", offline.repo.path, "-o", "json").stdout)["projects"]
    kinds = ["cue", "helmfile", "kluctl", "kluctl", "helmfile", "manifests", "tanka"]
    assert [each["from"] for each in listed] == kinds
    config = cli("discover", offline.repo.path, "-o", "config").stdout
    entries = {
        each.pop("name"): each for each in yaml.safe_load(config)["gitops"]["manifest_projects"]
    }
    assert entries["helm"] == {
        "id": "./helm",
        "command": ["helmfile", "template", "--include-crds"],
    }
    assert (entries["klu-prod"]["command"][-1], entries["klu-prod"]["context"]) == (
        "--target=prod",
        "eu",
    )
    assert (entries["tk-prod"]["command"][0], entries["tk-prod"]["default_namespace"]) == (
        "tk",
        "n",
    )
    for folder in ("helm", "many", "klu", "cue", "."):
        done = cli("build", offline.repo.path / folder)
        assert (done.returncode, done.stdout) == (2, "") and "`command: [" in done.stderr
    offline.repo.write("gitops-tui.yaml", config)
    assert cli("config", offline.repo.path).returncode == 0
