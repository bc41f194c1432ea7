import json

import pytest


@pytest.fixture
def kubeconfig(sandbox, tmp_path):
    def write(user=None, cluster=None, name="config"):
        content = json.loads(sandbox.kubeconfig.read_text())
        if user is not None:
            content["users"][0]["user"] = user
        entry = content["clusters"][0]["cluster"] | (cluster or {})
        content["clusters"][0]["cluster"] = {k: v for k, v in entry.items() if v is not None}
        (tmp_path / name).write_text(json.dumps(content))
        return tmp_path / name

    return write
