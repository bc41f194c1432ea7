"""The commands that need no cluster, and what all commands share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.site import config_map, secret
from tui.cli.parser import parse

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m[bold]```\u202e"


@pytest.mark.parametrize("words", [["--help"], ["build"], ["config"]])
def test_light_commands_import_nothing_heavy(cli, repo, words):
    repo.write("c.yaml", config_map("c"))
    done = cli(*words, cwd=repo.path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "argparse" in imported) == (0, True)
    assert not imported & {"textual", "kubernetes", "aiohttp", "deepdiff"}


@pytest.mark.parametrize(
    ("words", "command", "source"),
    [
        ([], "console", "."),
        (["dir"], "console", "dir"),
        (["-n", "plan", "dir"], "console", "dir"),
        (["--context", "c", "plan", "dir"], "plan", "dir"),
    ],
)
def test_options_stand_on_either_side_of_the_command(words, command, source):
    args = parse(words)
    assert (args.command, args.source) == (command, source)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["sync", "--timeout", "soon"], "no duration"),
        (["plna"], "did you mean `plan`"),
        (["build", "nowhere"], "does not exist"),
        (["plan"], "no cluster"),
        (["plan", "--sandbox", "--context", "prod"], "its own cluster"),
        (["demo"], "plan"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_2(cli, words, said):
    done = cli(*words)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert said in done.stderr


def test_build_prints_secrets_and_explain_does_not(cli, repo):
    repo.write("s.yaml", secret("s", key="canary-é"))
    commit = repo.commit()
    built = cli(
        "build", repo.path, env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    )
    assert yaml.safe_load(built.stdout) == secret("s", key="canary-é")
    explained = cli("build", repo.path, "--explain", "secret/s").stdout
    assert "canary" not in explained
    assert f"s.yaml:6, commit {commit[:7]}" in explained


def test_a_remote_base_under_a_kustomization_named_in_capitals(cli, repo, tmp_path):
    repo.write("base/kustomization.yaml", {"resources": ["c.yaml"]})
    repo.write("base/c.yaml", config_map("c"))
    repo.commit()
    overlay = {"resources": [f"{repo.url}//base?ref=main"], "namePrefix": "a-"}
    (tmp_path / "overlay").mkdir()
    (tmp_path / "overlay/kustomization.YAML").write_text(yaml.safe_dump(overlay))
    assert yaml.safe_load(cli("build", tmp_path / "overlay").stdout) == config_map("a-c")
    assert "base/c.yaml:6" in cli("build", tmp_path / "overlay", "--explain", "*/a-c").stdout


@pytest.mark.parametrize("value", ['"canary"', "canary # why", "canary "])
def test_an_env_value_that_a_shell_would_read_otherwise_gets_a_notice(cli, repo, value):
    repo.write("kustomization.yaml", {"configMapGenerator": [{"name": "g", "envs": ["a.env"]}]})
    repo.write("a.env", f"PLAIN=1\nKEY={value}\n".encode())
    done = cli("build", repo.path)
    assert yaml.safe_load(done.stdout)["data"]["KEY"] == value
    assert done.stderr.startswith("notice: a.env:2: as in kustomize")
    assert "canary" not in done.stderr


def test_config_prints_the_defaults(cli, repo):
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [{"id": "team/app"}]}})
    project = json.loads(cli("config", repo.path, "-o", "json").stdout)["gitops"][
        "manifest_projects"
    ][0]
    assert (project["inventory_policy"], project["prune_timeout"]) == ("must_match", "3600s")


def test_version_completion_and_the_kubectl_plugin(cli, tool):
    script = cli("completion", "bash").stdout
    subprocess.run([shutil.which("bash"), "-n"], input=script, text=True, check=True)
    assert "--allow-dangerous" in script
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    through = subprocess.check_output(
        [tool("kubectl"), "gitops", "--version"], env={**os.environ, "PATH": path}, text=True
    )
    assert through == cli("--version").stdout
    assert through.startswith("gitops-tui 0.")


def test_outside_text_stays_text(site):
    site.deploy(config_map("c", a="1"))
    site.commit(config_map("c", a=HOSTILE))
    for style in ("text", "json", "markdown"):
        said = site.run("plan", "-o", style).expect(1).out
        assert not set(said) & set("\x1b\x07\x9b\u202e")
    assert "\n````diff\n" in said
    assert site.changes("ConfigMap/c") == [("data.a", "1", HOSTILE)]


def test_a_rehearsal_never_touches_the_users_cluster(cli, site, audit):
    site.configure(context="production")
    site.commit(config_map("c"))
    done = cli("sync", site.repo.path, "--sandbox", "--yes")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Done: 1 created")
    assert audit.requests() == []
