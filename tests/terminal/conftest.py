import pytest

from tests.console.project import Shop


@pytest.fixture
def shop(repo, namespace, kube):
    return Shop(repo, namespace, kube)
