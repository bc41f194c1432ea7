"""`make test-node` alone runs these. Here `site`, `kube`, `cli` and `terminal` use the real node.

`machine.running(workload(...), "SCRIPT")` gives a manifest a container that can run on it.
"""

import os

import pytest

from core.sandbox import Sandbox
from tests.node.machine import RealNode
from tests.support.kube import Kube

collect_ignore_glob = [] if os.environ.get("TEST_NODE") else ["test_*.py"]


@pytest.fixture(scope="session")
def sandbox(tools_on_path):
    with RealNode(audit=True) as running:
        yield running


@pytest.fixture(scope="session")
def simulated(tools_on_path):
    """An ordinary sandbox, to hold against the node."""
    with Sandbox() as running:
        yield Kube(running)
