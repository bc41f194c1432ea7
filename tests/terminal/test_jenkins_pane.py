"""The Jenkins pane at 80x24."""

import json

import pytest

from core.sandbox.demo_jenkins.simulation import Simulation
from core.sandbox.demo_jenkins.stand_in import StandIn
from tests.console.project import config_map


@pytest.fixture
def jenkins():
    with StandIn() as stand_in:
        yield stand_in


def test_passing_checks_are_folded(shop, terminal, sandbox, jenkins):
    simulation = Simulation(sandbox, jenkins, shop.namespace, "ci")
    simulation.install()
    simulation.create_pod()
    simulation.finish_start()
    jenkins.install("git", "5.2.1")
    shop.commit(config_map("a"))
    screen = terminal(*shop.arguments, "-n", shop.namespace)
    screen.wait_for("OUT OF SYNC")
    screen.press("5")
    screen.wait_for("passed  Enter lists")
    assert ("plugin-versions" in screen.text, "credentials-secret" in screen.text) == (True, False)
    screen.press("G", "enter")
    screen.wait_for("credentials-secret")
    screen.press("enter")
    screen.wait_until_gone("credentials-secret")
    screen.send("/pod-rea")
    screen.wait_for("ok   pod-ready")
    assert "credentials-secret" not in screen.text


def test_a_url_is_checked_without_a_kubeconfig(terminal, repo, jenkins):
    entries = [{"name": "plain", "url": jenkins.url, "user": jenkins.user, "token_env": "CI_TOKEN"}]
    repo.write("gitops-tui.yaml", json.dumps({"gitops": {"jenkins": entries}}))
    repo.commit()
    env = {"CI_TOKEN": jenkins.new_token()}
    screen = terminal(repo.path, "--trust-host", "127.0.0.1", env=env)
    screen.wait_for("no kubeconfig")
    screen.press("5")
    screen.wait_for("checks passed")
    assert "plain (url)" in screen.text
