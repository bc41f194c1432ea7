import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.repo import Repo
from tests.support.site import Site
from tests.sweeps.samples import widget_definition


@pytest.fixture(scope="package")
def own_kube(webhook_kube):
    webhook_kube.apply(widget_definition())
    return webhook_kube


@pytest.fixture
def new_site(own_kube, tmp_path):
    """`with new_site() as site` gives an empty repository and a fresh namespace."""

    @contextlib.contextmanager
    def opened():
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        site = Site(Repo(folder / "repo"), own_kube.create_namespace(), own_kube)
        site.flags += ["--name", "sweep"]
        try:
            yield site
        finally:
            own_kube.delete("v1", "Namespace", site.namespace)
            shutil.rmtree(folder)

    return opened
