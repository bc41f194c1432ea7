from contextlib import chdir

import pytest

from tests.support.site import Site


class Clone(Site):
    def __init__(self, repo):
        self.repo = repo

    def words(self, command, *args, kubeconfig=None):
        return [command, *map(str, args)]


@pytest.fixture
def promote(repo, tools_on_path):
    def run(*words, code=0, yes=True):
        with chdir(repo.path):
            return Clone(repo).run("promote", *words, *["--yes"] * yes).expect(code)

    return run
