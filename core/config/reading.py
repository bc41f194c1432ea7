"""A config file's text to a Config, or to every fault in it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any

from core.config.dependencies import dependency_faults
from core.config.fields import GITOPS
from core.config.urls import hide_credentials, is_url, parse_url
from core.config.value_types import Faults, read
from core.config.values import Config, ProjectConfig
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath
from core.model.structs import replace
from core.model.text import closest
from core.validation import fields_of
from core.yamlio import Document, load_documents


def parse_config(text: str, file: str) -> Config:
    documents = load_documents(text, file)
    if len(documents) > 1 and not _is_manifest(documents[0].value):
        raise InputError([Problem("a config is one YAML document", file, documents[1].line)])
    if not documents:
        raise InputError([Problem("the config is empty; it needs gitops.manifest_projects", file)])
    document = documents[0]
    faults: Faults = []
    config = _read(document.value, faults)
    if faults:
        problems = [_problem(document, file, *fault) for fault in faults]
        raise InputError(sorted(problems, key=lambda problem: problem.line or 0))
    return config


def same_identity(projects: Sequence[ProjectConfig]) -> Iterator[tuple[int, str]]:
    """The position of each project that would prune an earlier one's objects, and a message."""
    seen: dict[tuple[str | None, ...], int] = {}
    for index, project in enumerate(projects):
        identity: tuple[str | None, ...] = (project.name,)
        if project.name is None:
            text = project.id or "."
            place = parse_url(text).normalised if is_url(text) else posixpath.normpath(text)
            identity = (place, project.default_namespace)
        if (first := seen.setdefault(identity, index)) != index:
            what = "name" if project.name else "repository, folder and default namespace"
            both = f"projects {first + 1} and {index + 1} have the same {what}"
            yield index, f"{both}, so each would prune the other; give each a `name` of its own"


def _read(top: Any, faults: Faults) -> Config:
    nothing = Config(())
    if _is_manifest(top):
        faults.append(("this is a manifest, not a config; give the folder that holds it", ()))
        return nothing
    if not isinstance(top, dict):
        faults.append(("a config is a map with the key gitops", ()))
        return nothing
    for key in top:  # other sections are the agent's, but ours must not be lost among them
        if key in fields_of(GITOPS):
            faults.append((f'{key} belongs under "gitops:"; indent it', (key,)))
        elif "gitops" not in top and closest(key, ["gitops"]):
            faults.append((f'unknown key "{key}" (did you mean "gitops"?)', (key,)))
    section = read(top.get("gitops") or {}, GITOPS, ("gitops",), faults)
    if faults:
        return nothing
    projects = section.get("manifest_projects", (ProjectConfig(),) if section else ())
    if not projects:
        faults.append(("the config lists no project under gitops.manifest_projects", ("gitops",)))
    for index, message in same_identity(projects):
        faults.append((message, ("gitops", "manifest_projects", index)))
    faults += dependency_faults(projects)
    taken = [project.name for project in projects]
    for index, project in enumerate(projects):
        for former in project.formerly:
            if former in taken:
                place = ("gitops", "manifest_projects", index, "formerly")
                faults.append((f'"{former}" is in use, so it cannot be continued here', place))
            taken.append(former)
    names = [controller.name for controller in section.get("jenkins", ())]
    for index, name in enumerate(names):
        if name in names[:index]:
            faults.append((f'"{name}" is listed twice', ("gitops", "jenkins", index)))
    contexts = section.get("contexts", ())
    return Config(
        projects,
        protected_contexts=tuple(each.name for each in contexts if each.protected),
        contexts=contexts,
        jenkins=section.get("jenkins", ()),
        stages=section.get("rollout", ()),
    )


def _is_manifest(value: Any) -> bool:
    return isinstance(value, dict) and "kind" in value and "gitops" not in value


def _problem(document: Document, file: str, message: str, path: FieldPath) -> Problem:
    if len(path) > 2 and path[1] in ("manifest_projects", "manifestProjects"):
        entries = document.value["gitops"].get(path[1], {})
        entry = entries[path[2]] if entries else None
        given = [entry.get("name"), entry.get("id")] if isinstance(entry, dict) else []
        title = next((text for text in given if text and isinstance(text, str)), None)
        message = f"project {hide_credentials(title or f'#{int(path[2]) + 1}')}: {message}"
    problem = document.problem(message, file, path)
    return replace(problem, excerpt=tuple((n, hide_credentials(t)) for n, t in problem.excerpt))
