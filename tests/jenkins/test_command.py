"""`gitops-tui jenkins` and `restart jenkins/NAME`, from a folder with no manifests."""

import json
import threading
import time

import pytest


async def test_text_json_and_exit_codes(rig, cli):
    rig.start().jenkins.install("git", "5.2.1\x1b[31m")
    done = cli("jenkins", rig.name)
    assert done.returncode == 0, done.stderr
    assert f"{rig.namespace}/{rig.name} (operator, simulated)  WARN: plugin git" in done.stdout
    assert "-> Pin the installed version" in done.stdout
    assert "\x1b" not in done.stdout

    del rig.jenkins.plugins["git"]
    done = cli("jenkins", rig.name, "-o", "json", "--read-only")
    document = json.loads(done.stdout)
    (controller,) = document["controllers"]
    assert (done.returncode, document["version"], controller["verdict"]) == (1, 1, "fail")
    assert [c["id"] for c in controller["checks"] if c["verdict"] == "fail"] == ["plugins"]

    done = cli("jenkins", "nameless", "-n", rig.namespace)
    assert (done.returncode, done.stdout) == (2, "")
    assert "named nameless" in done.stderr


async def test_nothing_to_report(rig, cli):
    rig.install()
    done = cli("jenkins", "-n", "kube-public")
    assert (done.returncode, done.stdout[:21]) == (0, "No Jenkins controller")
    done = cli("jenkins", kubeconfig=rig.kube.kubeconfig_for([]))
    assert (done.returncode, done.stdout[:9]) == (2, "No rights")


def test_a_url_in_a_repositorys_config(cli, sandbox, jenkins, home):
    entry = f"name: plain, url: '{jenkins.url}', user: {jenkins.user}, token_env: CI_TOKEN"
    (home / "gitops-tui.yaml").write_text(f"gitops:\n  jenkins:\n  - {{{entry}}}\n")
    env = {"CI_TOKEN": jenkins.new_token()}
    done = cli("jenkins", "plain", env=env)
    assert (done.returncode, "--trust-host 127.0.0.1" in done.stdout) == (2, True), done.stderr
    assert cli("jenkins", "plain", "--trust-host", "127.0.0.1", env=env).returncode == 0


@pytest.mark.slow
def test_a_url_needs_no_kubeconfig(cli, jenkins, home):
    assert "no kubeconfig" in (done := cli("jenkins")).stderr and done.returncode == 2
    common = {"url": jenkins.url, "user": jenkins.user}
    entries = [{"name": "plain", "token_env": "CI_TOKEN"} | common]
    (config := home / "ci.yaml").write_text(json.dumps({"gitops": {"jenkins": entries}}))
    env = {"CI_TOKEN": jenkins.new_token()}
    done = cli("jenkins", "-c", config, "-o", "json", env=env)
    found = json.loads(done.stdout)
    assert (done.returncode, found["context"], found["controllers"][0]["verdict"]) == (
        0,
        None,
        "ok",
    )
    done = cli("jenkins", "-c", config, "--kubeconfig", home / "typo", env=env)
    assert (done.returncode, "OK" in done.stdout, "typo" in done.stderr) == (2, True, True)

    entries = [{"name": "plain", "secret_name": "ci"} | common]
    config.write_text(json.dumps({"gitops": {"jenkins": entries}}))
    assert "cannot read Secret ci: no cluster" in cli("jenkins", "plain", "-c", config).stdout


@pytest.mark.slow
async def test_repair(rig, cli, terminal, audit):
    rig.start().set_secret(token=None)
    casc = "v1", "ConfigMap", f"{rig.name}-casc", rig.namespace
    rig.kube.patch(*casc, {"metadata": {"labels": {"watch": None}}})
    for words, code, said in (
        ((rig.name,), 1, "pass --yes"),
        ((rig.name, "--yes", "--read-only"), 1, "--read-only forbids"),
        (("--yes",), 2, "needs a controller's NAME"),
    ):
        done = cli("jenkins", "--repair", *words)
        assert (done.returncode, said in done.stderr) == (code, True), done.stderr
    assert audit.writes(user=rig.kube.sandbox.user) == []

    screen = terminal("jenkins", rig.name, "--repair", columns=200)
    screen.wait_for("[y/N]")
    screen.send("y\r")
    screen.wait_for(lambda _: screen.text.count("[y/N]") == 2)
    screen.send("n\r")
    assert screen.wait_for_exit() == 1
    assert rig.kube.get(*casc)["metadata"]["labels"]["watch"] == "true"
    (await rig.look()).says("token-fresh", "wait")

    done = cli("jenkins", rig.name, "--repair", "--yes")
    assert (done.returncode, rig.secret("token") in rig.jenkins.tokens) == (0, True), done.stderr
    assert rig.secret("token") not in done.stdout + done.stderr
    assert "offers a repair" in cli("jenkins", rig.name, "--repair").stderr


async def test_restart(rig, cli, quick_polls):
    before = rig.start().live_pod()["metadata"]["uid"]
    done = cli("restart", f"jenkins/{rig.name}")
    assert (done.returncode, "--yes" in done.stderr) == (1, True), done.stderr
    assert "home is temporary" in done.stdout
    assert rig.live_pod()["metadata"]["uid"] == before
    with rig.operating(0):
        done = cli("restart", f"jenkins/{rig.name}", "--yes", "--wait-for-builds")
    assert (done.returncode, "is healthy" in done.stdout) == (0, True), done.stderr
    assert rig.live_pod()["metadata"]["uid"] != before
    done = cli("restart", f"jenkins/{rig.namespace}/{rig.name}", "--yes", "--no-wait")
    assert (done.returncode, rig.live_pod()) == (0, None), done.stderr


async def test_a_sync_warns_of_the_new_pod_and_waits_for_it(rig, cli, repo):
    rig.start()
    for side in (rig.container, rig.pod_container):
        side["image"] = "example.invalid/jenkins:3"
    repo.write("jenkins.json", json.dumps(rig.resource))
    repo.commit()
    flags = ("-n", rig.namespace, "--inventory-policy", "adopt_all", "--force-conflicts")
    done = cli("plan", repo.path, *flags)
    assert "recreate the Jenkins pod: containers[jenkins-master].image" in done.stdout, done.stderr

    def operate():
        rig.kube.wait_for(lambda: rig.live()["metadata"]["generation"] > 1)
        time.sleep(1)
        rig.delete_pod()
        rig.create_pod()
        rig.finish_start()

    operator = threading.Thread(target=operate)
    operator.start()
    done = cli("sync", repo.path, *flags, "--yes", "--timeout", "30s")
    pod = rig.live_pod()
    operator.join()
    assert done.returncode == 0, done.stderr
    assert pod["spec"]["containers"][0]["image"].endswith(":3")
    assert "jenkins:2.462.3 in the pod" in done.stderr
