import pytest

from tests.support.site import Site


@pytest.fixture
def offline(repo, monkeypatch):
    """A project with no cluster, for gitops-tui or for a command that it runs."""
    monkeypatch.setenv("KUBECONFIG", "/dev/null")
    return Site(repo, "default", None, "/dev/null")
