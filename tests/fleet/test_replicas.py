"""Several watchers of the same projects, each as the manual's pod would run it."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from tests.support.cli import environment
from tests.support.fleet import Fleet
from tests.support.site import config_map, hook

MANIFEST = Path(__file__).parents[2] / "docs/watcher.yaml"
# No kubelet mounts the account's files here, so the program is told where they are.
AS_IN_A_POD = """
import pathlib, sys
import core.cluster.kubeconfig, tui.cli.main
core.cluster.kubeconfig._SERVICE_ACCOUNT = pathlib.Path(sys.argv[1])
sys.exit(tui.cli.main.main(sys.argv[2:]))
"""


@pytest.fixture
def fleet(repo, namespace, kube):
    return Fleet(repo, namespace, {"in-cluster": kube})


@pytest.fixture
def replicas(fleet, tmp_path):
    """replicas(2) starts that many, and gives each one's log by its process."""
    kube, account = fleet.kube, tmp_path / "account"
    assert kube.kubectl("apply", "-f", MANIFEST).stderr == ""  # no word from pod security
    pod = list(yaml.safe_load_all(MANIFEST.read_text()))[-1]["spec"]["template"]["spec"]
    path = kube.path("v1", "ServiceAccount", pod["serviceAccountName"], "gitops-tui", "token")
    account.mkdir()
    (account / "token").write_text(kube.request("POST", path, {"spec": {}})["status"]["token"])
    (account / "ca.crt").write_bytes(kube.sandbox.ca_file.read_bytes())
    (account / "namespace").write_text("gitops-tui")
    server, url = urlsplit(kube.sandbox.url), fleet.repo.path.as_uri()
    args = [url if "://" in word else word for word in pod["containers"][0]["args"]]

    def start(number):
        scratch = tmp_path / f"scratch-{number}"
        scratch.mkdir()
        env = {k: v for k, v in environment().items() if not k.startswith(("XDG_", "KUBECONFIG"))}
        env |= {each["name"]: str(scratch) for each in pod["containers"][0]["env"]}
        env |= {"KUBERNETES_SERVICE_HOST": server.hostname}
        env |= {"KUBERNETES_SERVICE_PORT": str(server.port)}
        with (scratch / "log").open("wb") as log:
            words = [sys.executable, "-c", AS_IN_A_POD, account, *args]
            process = subprocess.Popen(words, env=env, stdout=log, stderr=log)
        ending.callback(lambda: (process.kill(), process.wait(), print(said())))
        said = (scratch / "log").read_text
        return process, said

    with contextlib.ExitStack() as ending:
        yield lambda count: dict(map(start, range(count)))
    kube.kubectl("delete", "--wait=false", "-n", "gitops-tui", "deployment/watcher")


def results(fleet, project):
    site = fleet.on("in-cluster")
    site.flags, site.kubeconfig = ["--project", project], fleet.kubeconfig
    return [record["result"] for record in site.history()]


def test_one_of_two_watchers_is_killed_and_the_other_takes_over(fleet, replicas):
    names, wait_for = ["a", "b", "c"], fleet.kube.wait_for
    fleet.configure({name: {"poll_interval": "0.5s"} for name in names})
    fleet.commit(**{n: [config_map(n, key="1"), hook(f"migrate-{n}")] for n in names})
    watchers = replicas(2)
    for said in watchers.values():
        wait_for(lambda said=said: all(f"[{name}] in sync" in said() for name in names))
    assert [results(fleet, name) for name in names] == [["succeeded"]] * 3

    fleet.commit(a=[config_map("a", key="2"), hook("slow", delay="3s")])
    slow = wait_for(lambda: fleet.get("Job", "slow"))
    holder = fleet.get("Lease", "gitops-tui-a.lock")["spec"]["holderIdentity"]
    pid = int(re.search(r"pid (\d+)", holder)[1])
    victim = next(process for process in watchers if process.pid == pid)
    victim.kill()
    victim.wait()
    # As from another machine, where only the Lease's age can tell that its holder is dead.
    elsewhere = {"metadata": {"annotations": {"gitops-tui/holder-process": None}}}
    fleet.edit("Lease", "gitops-tui-a.lock", elsewhere)
    (survivor,) = set(watchers) - {victim}
    wait_for(lambda: fleet.values("a") == ["2"])
    assert "was interrupted" in watchers[survivor]()
    assert fleet.uid("Job", "slow") == slow["metadata"]["uid"]
    wait_for(lambda: results(fleet, "a") == ["succeeded", "interrupted", "succeeded"])

    fleet.commit(**{name: [config_map(name, key="3")] for name in names})
    wait_for(lambda: [fleet.values(name) for name in names] == [["3"]] * 3)
    survivor.terminate()
    assert survivor.wait(30) == os.EX_OK


def test_a_hook_that_failed_for_one_watcher_is_not_skipped_by_the_next(fleet):
    fleet.configure({"a": {}})
    fleet.commit(a=[config_map("a"), hook("smoke", "PostSync", exit_code="1")])
    fleet.sync(code=1)
    with fleet.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("trying again")
    assert results(fleet, "a") == ["failed", "failed"]
