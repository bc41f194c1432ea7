"""The cases of argo_cases.py, rendered by the real Argo CD too."""

import pytest

from tests.argo_cd.peer import applications_by, objects_by, served, specs
from tests.expand.argo_cases import APPLICATIONS, SETS, generated, write_files
from tests.expand.declaring import application, objects


@pytest.mark.parametrize("name", APPLICATIONS)
def test_an_application(argo_api, repo, name):
    write_files(repo)
    body = served(repo, application(name, APPLICATIONS[name][0]))
    repo.write("apps/all.yaml", body)
    repo.commit()
    theirs = {each["metadata"]["name"]: each for each in objects_by(argo_api, body)}
    assert theirs and objects(repo, name) == theirs


@pytest.mark.parametrize("name", SETS)
def test_an_application_set(argo_api, repo, name):
    write_files(repo)
    repo.commit()
    body = served(repo, SETS[name][0])
    theirs = applications_by(argo_api, body)
    assert theirs and specs(generated(repo, body)) == specs(theirs)
