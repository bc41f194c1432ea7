"""The demo's simulated Jenkins, which has one plugin at the wrong version until it is restarted."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator

from core.sandbox.control_plane import Sandbox
from core.sandbox.demo_jenkins.simulation import Simulation
from core.sandbox.demo_jenkins.stand_in import StandIn

NAMESPACE = "ci"
NAME = "builds"
_START_SECONDS = 2.0
_BUILD_SECONDS = 6.0


@contextlib.contextmanager
def simulated_jenkins(sandbox: Sandbox) -> Iterator[None]:
    with StandIn() as jenkins:
        simulation = Simulation(sandbox, jenkins, NAMESPACE, NAME)
        simulation.install()
        simulation.create_pod()
        simulation.finish_start()
        jenkins.install("git", "5.2.1")
        # One build runs from the moment that somebody first asks, so that there is one to wait for.
        first_asked = functools.cache(time.monotonic)
        jenkins.busy_executors = lambda: int(time.monotonic() - first_asked() < _BUILD_SECONDS)
        with simulation.operating(_START_SECONDS):
            yield
