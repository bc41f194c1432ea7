"""A team with many projects, on the real API server."""

import pytest

from tests.support.approvers import entry, make_key
from tests.support.team import Team


@pytest.fixture
def team(repo, namespace, kube):
    repo.write("README", namespace)  # or two tests' repositories could have one first commit
    repo.commit()
    return Team(repo, namespace, kube)


@pytest.fixture
def other_namespace(kube):
    yield (name := kube.create_namespace())
    kube.delete("v1", "Namespace", name)


@pytest.fixture
def ann(team, tmp_path):
    """The key of the one approver that the repository lists."""
    key = make_key(tmp_path, "ann")
    team.repo.write("approvers", entry("ann", key))
    return key
