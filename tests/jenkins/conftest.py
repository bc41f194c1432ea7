import pytest

from core.sandbox.demo_jenkins.stand_in import StandIn
from tests.jenkins.rig import Monitors, Rig


@pytest.fixture
def jenkins():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
async def monitors(sandbox):
    opened = Monitors(sandbox)
    yield opened
    await opened.close()


@pytest.fixture(scope="module")
def shared_namespace(kube):
    name = kube.create_namespace()
    yield name
    kube.delete("v1", "Namespace", name)


@pytest.fixture
async def rig(kube, jenkins, shared_namespace, monitors):
    """Not yet installed, so that the test can bend it first."""
    return Rig(kube, jenkins, shared_namespace, monitors)


@pytest.fixture
def quick_polls(monkeypatch):
    monkeypatch.setattr("core.jenkins.restart._POLL_SECONDS", 0.02)
    monkeypatch.setattr("core.sandbox.demo_jenkins.simulation._POLL_SECONDS", 0.02)
