"""The settings that two sides differ in. Those that only shape a build show in its objects."""

from __future__ import annotations

import json
from typing import Any

import msgspec

from core.config.describing import describe
from core.config.urls import hide_credentials, is_url
from core.config.values import Config, Ref
from core.diff.declared import spec_of
from core.diff.sides import Version
from core.model.keys import Json
from core.model.structs import replace
from core.plan.compare import diff
from core.plan.values import Change
from core.secrets.redactor import Redactor

_OF_THE_BUILD = {"paths", "builder", "command", "jsonnet", "substitute", "formerly"}
_OF_THE_BUILD |= {"values", "values_files", "chart", "repository", "version"}
_OF_A_DECLARED_BUILD = {"values", "valuesObject", "parameters", "substitute", "jsonnet"}
_OF_A_DECLARED_BUILD |= {"patches", "postRenderers", "images"}


def changed_rules(old: Config, new: Config) -> tuple[Change, ...]:
    """Protection, approvals, freezes, stages and whatever else belongs to no one project."""

    def rules(config: Config) -> Json:
        described: Json = describe(replace(config, projects=()))["gitops"]
        approvers = {each.name: each.approvers for each in config.contexts if each.approvers}
        return described | ({"approvers": approvers} if approvers else {})

    return _changes(rules(old), rules(new), Redactor())


def changed_settings(old: Version, new: Version) -> tuple[Change, ...]:
    declared = filter(None, (old.project.declared_source, new.project.declared_source))
    redactor = Redactor(value for each in declared for value in each.secret_values)
    return _changes(_settings(old), _settings(new), redactor)


def _settings(version: Version) -> Json:
    project = version.project
    is_compared = project.ref == Ref(version.selection.ref or "")
    project = replace(project, ref=project.followed_ref or (None if is_compared else project.ref))
    (described,) = describe(Config((project,)))["gitops"]["manifest_projects"]
    settings: Json = _without(described, _OF_THE_BUILD)
    if project.found:  # discovery named it
        settings.pop("name", None)
    if not is_url(settings.get("id") or ""):
        settings.pop("id", None)
    if project.declared_source:
        settings["sync_windows"] = json.loads(msgspec.json.encode(project.sync_windows))
        settings["declaration"] = _without(spec_of(project.declared_source), _OF_A_DECLARED_BUILD)
    else:
        settings["folder"] = version.place.path or "."
    return settings


def _without(value: Any, names: set[str]) -> Any:
    """Maps that are left empty go too."""
    if isinstance(value, list):
        return [_without(item, names) for item in value]
    if not isinstance(value, dict):
        return hide_credentials(value) if isinstance(value, str) else value
    kept = {name: _without(item, names) for name, item in value.items() if name not in names}
    return {name: item for name, item in kept.items() if item != {}}


def _changes(old: Json, new: Json, redactor: Redactor) -> tuple[Change, ...]:
    return tuple(
        Change(redactor.text(diff.describe(trail)), redactor.value(was), redactor.value(now))
        for trail, was, now in diff.differences(old, new)
    )
