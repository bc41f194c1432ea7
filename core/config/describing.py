"""The config in force, and the config's JSON Schema."""

from __future__ import annotations

import msgspec

from core.config.fields import GITOPS, PROJECT
from core.config.values import Config, ContextSettings, ProjectConfig
from core.model.keys import Json
from core.validation import written


def describe(config: Config) -> Json:
    """In the file's own shape, with defaults filled in and without credentials."""
    section = {
        "manifest_projects": config.projects,
        "contexts": [c for c in config.contexts if c != ContextSettings(c.name, file=c.file)]
        or None,
        "rollout": config.stages or None,
        "jenkins": config.jenkins or None,
    }
    return {"gitops": written(section, GITOPS)}


def json_schema() -> Json:
    """The content of docs/config.schema.json."""
    (gitops,), sections = msgspec.json.schema_components([GITOPS])
    for name, default in written(ProjectConfig(), PROJECT).items():
        sections["project"]["properties"][name]["default"] = default
    sections["ref"]["maxProperties"] = 1
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gitops-tui config",
        "type": "object",
        "properties": {"gitops": gitops},
        "required": ["gitops"],
        "$defs": sections,
    }
