"""Hooks, rollouts, crashes, probes and restarts, with containers that really run."""

import pytest

from tests.node.machine import running
from tests.support.manifests import workload
from tests.support.site import hook, secret

WEB = running(workload("Deployment", "web", 1), "sleep 1000")


def pods(site):
    return [each for each in site.list("Pod") if "deletionTimestamp" not in each["metadata"]]


def test_a_hook_runs_first_and_its_log_is_shown_without_secrets(site):
    migrate = running(hook("migrate"), "echo migrating with canary-55aa; sleep 1; echo done")
    said = site.deploy(migrate, secret("db", password="canary-55aa"), WEB).text
    assert "migrate | migrating with (hidden)" in said
    assert said.index("migrate | done") < said.index("1 of 1 ready")
    assert "canary-55aa" not in said
    site.run("status").expect(0)


def test_a_failed_hook_gives_its_exit_code_and_last_words_and_nothing_is_applied(site):
    site.commit(running(hook("migrate"), "echo the table is locked; exit 3"), WEB)
    ending = site.sync(code=1).err.partition("failed: hook Job")[2]
    assert "exit code 3" in ending
    assert "the table is locked" in ending
    assert site.get("Deployment", "web") is None


@pytest.mark.parametrize("script", ["exit 1", "sleep 2; exit 1"])
def test_a_release_that_crashes_after_its_start_prunes_nothing(site, script):
    site.deploy(WEB)
    site.commit(running(workload("Deployment", "next", 1), script))
    ending = site.sync("--timeout", "40s", code=1).err.rpartition("failed:")[2]
    assert "CrashLoopBackOff" in ending or "exit code 1" in ending
    assert site.get("Deployment", "web")
    site.sync("--timeout", "20s", code=1)  # unchanged now, and still no better
    assert site.get("Deployment", "web")


def test_a_rollout_waits_for_the_probe_and_a_restart_replaces_the_pod(site):
    def probed(script):
        probe = {"tcpSocket": {"port": 80}, "periodSeconds": 2, "timeoutSeconds": 10}
        return running(workload("Deployment", "web", 1), script, readinessProbe=probe)

    site.deploy(probed("sleep 3; httpd -f"))
    (first,) = pods(site)
    assert first["status"]["containerStatuses"][0]["ready"]
    site.run("restart", "deployment/web", "--yes", "--timeout", "90s").expect(0)
    (second,) = pods(site)
    assert second["metadata"]["uid"] != first["metadata"]["uid"]
    site.plan(code=0)
    site.commit(probed("sleep 1000"))
    assert "timed out" in site.sync("--timeout", "15s", code=1).err
    assert second["metadata"]["uid"] in [each["metadata"]["uid"] for each in pods(site)]


def test_a_missing_config_map_is_named(site):
    lacking = [{"configMapRef": {"name": "absent"}}]
    site.commit(running(workload("Deployment", "web", 1), "sleep 1000", envFrom=lacking))
    assert "CreateContainerConfigError" in site.sync("--timeout", "25s", code=1).err
