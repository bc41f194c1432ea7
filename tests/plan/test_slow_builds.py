"""What a plan read from the cluster still holds when it runs, however long the build took."""

import time

import pytest

from core.projects.source import ProjectSource
from tests.support.charts import KEPT_PASSWORD, password, write_chart
from tests.support.site import config_map


@pytest.fixture
def during_the_next_build(monkeypatch):
    def arrange(event):
        build, events = ProjectSource.build, [event]

        def slow_build(*arguments, **options):
            built = build(*arguments, **options)
            while events:
                events.pop()()
            return built

        monkeypatch.setattr(ProjectSource, "build", slow_build)

    return arrange


def test_a_password_that_is_rotated_is_not_written_back(site, during_the_next_build):
    def rotate():
        site.edit("Secret", "db", {"stringData": {"password": "rotated-meanwhile"}})
        time.sleep(1.1)

    write_chart(site.repo, KEPT_PASSWORD)
    site.sync()
    during_the_next_build(rotate)
    site.sync()
    assert password(site) == "rotated-meanwhile"


def test_an_object_that_is_deleted_is_made_again(site, kube, during_the_next_build):
    def delete():
        time.sleep(1.5)
        kube.delete("v1", "ConfigMap", "c", site.namespace)

    site.deploy(config_map("c"))
    during_the_next_build(delete)
    assert "1 created" in site.sync().text
