import json

import pytest

from tests.support.site import Result
from tui.cli.main import main


@pytest.fixture
def diff(repo, capsys, monkeypatch):
    """The command, in the repository's folder and with no kubeconfig."""
    monkeypatch.chdir(repo.path)

    def run(*words):
        code = main(["diff", *map(str, words)])
        return Result(code, *capsys.readouterr())

    def projects(*words, code=1):
        found = json.loads(run(*words, "-o", "json").expect(code).out)["projects"]
        return {project["name"]: project for project in found}

    def changes(*words, code=1):
        """Such as "shop update web spec.replicas 1 2", a row for each field or bare object."""
        return [
            " ".join(map(str, (name, task["action"], task["name"], *values)))
            for name, project in projects(*words, code=code).items()
            for task in project.get("tasks", ())
            if task["action"] != "unchanged"
            for values in [(c["path"], c["live"], c["desired"]) for c in task["changes"]] or [()]
        ]

    run.projects, run.changes = projects, changes
    return run
