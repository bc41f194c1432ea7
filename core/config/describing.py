"""The config in force, and the config's JSON Schema."""

from __future__ import annotations

from core.config.layout import GITOPS, PROJECT
from core.model.config import Config, ProjectConfig
from core.model.keys import Json


def describe(config: Config) -> Json:
    """In the file's own shape, with defaults filled in and without credentials."""
    section = {
        "manifest_projects": config.projects,
        "contexts": config.protected_contexts or None,
        "jenkins": config.jenkins or None,
    }
    return {"gitops": GITOPS.write(section)}


def json_schema() -> Json:
    """The content of docs/config.schema.json."""
    gitops = GITOPS.schema()
    project = gitops["properties"]["manifest_projects"]["items"]["properties"]
    for name, default in PROJECT.write(ProjectConfig()).items():
        project[name]["default"] = default
    project["ref"]["maxProperties"] = 1
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gitops-tui config",
        "type": "object",
        "properties": {"gitops": gitops},
        "required": ["gitops"],
    }
