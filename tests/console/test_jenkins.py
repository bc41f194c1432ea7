"""The Jenkins pane and its actions, on a real API server and the stand-in for Jenkins."""

import pytest

from core.sandbox.demo_jenkins.simulation import Simulation
from core.sandbox.demo_jenkins.stand_in import StandIn
from tests.console.project import config_map


@pytest.fixture
def jenkins(sandbox, namespace):
    with StandIn() as stand_in:
        simulation = Simulation(sandbox, stand_in, namespace, "ci")
        simulation.install()
        simulation.create_pod()
        simulation.finish_start()
        with simulation.operating(0.1):
            yield stand_in


async def choose(console, text):
    await console.press("/", *text, "enter", "escape")


async def test_a_repair_and_a_restart_are_each_approved(shop, jenkins):
    shop.commit(config_map("a"))
    jenkins.install("git", "5.2.1")
    unlabelled = {"metadata": {"labels": {"watch": None}}}
    shop.kube.patch("v1", "ConfigMap", "ci-casc", shop.namespace, unlabelled)
    pod = shop.get("jenkins-ci", "Pod")["metadata"]["uid"]
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("5")
        await console.until(lambda: console.screen.jenkins.rows)
        await choose(console, f"{shop.namespace}/ci")
        await console.press("f")
        assert "Choose a Jenkins check" in console.text
        await console.press("n")
        await console.until("5.2.1")
        await console.press("f")
        await console.until("y repair")
        await console.press("y")
        await console.until("SUCCEEDED")
        assert shop.get("ci-casc")["metadata"]["labels"]["watch"] == "true"

        await console.press("5", "r")
        text = await console.until("Type the name of the context")
        assert "[x] wait for running builds" in text and "home" in text
        await console.type("sandbox")
        await console.until(lambda: "restarted" in console.text)
    assert shop.get("jenkins-ci", "Pod")["metadata"]["uid"] != pod
