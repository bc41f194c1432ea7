import os

import pytest

from tests.helm.helm3 import find_helm3


@pytest.fixture(params=["helm 3", "helm 4"])
def either_helm(request, tool, monkeypatch):
    """The program, which also leads PATH."""
    program = find_helm3() if request.param == "helm 3" else tool("helm")
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    return program
