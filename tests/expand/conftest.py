import pytest

from tests.expand.declaring import URL


@pytest.fixture
def repo(repo, tools_on_path):
    """A clone of URL, which is therefore never contacted."""
    repo.git("remote", "add", "origin", URL)
    return repo
