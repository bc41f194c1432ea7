"""A commit to one Application does not have all the projects found anew."""

import pytest

from core.config.values import Selection
from core.session.configs import read_config
from tests.expand.declaring import URL, application, settings


@pytest.fixture(params=[None, "main"])
def projects(repo, request):
    repo.git("remote", "add", "origin", URL)
    repo.write("root/all.yaml", [application("web"), application("db")])
    repo.write("db/a.yaml", settings("db"))
    repo.write("web/a.yaml", settings("a"))
    repo.write("web/kustomization.yaml", {"resources": ["a.yaml"]})
    repo.write("root/extra/b.yaml", settings("b"))
    repo.write("root/extra/kustomization.yaml", {"resources": ["b.yaml"]})
    repo.commit()
    selection = Selection(str(repo.path / "root"), expand=True, ref=request.param)
    return lambda: read_config(selection, fresh=True)


def test_a_new_file_with_a_new_object(repo, projects):
    before = projects()
    repo.write("web/c.yaml", settings("c"))
    repo.write("web/kustomization.yaml", {"resources": ["a.yaml", "c.yaml"]})
    repo.commit()
    assert projects() is before


def test_a_folder_that_becomes_a_base_is_no_project_any_more(repo, projects):
    before = projects()
    repo.write("web/kustomization.yaml", {"resources": ["a.yaml", "../root/extra"]})
    repo.commit()
    assert projects() is not before
