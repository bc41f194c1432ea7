"""Every key of the config, declared once for reading, `config` and the JSON Schema."""

from __future__ import annotations

import re
from typing import Any

from core.config.globs import Glob
from core.config.shapes import Choice, Duration, Key, ListOf, Record, Scalar, Switch, Text
from core.config.urls import is_url, parse_url
from core.model.config import (
    INVENTORY_POLICIES,
    HealthRule,
    HealthTest,
    HelmOptions,
    IgnoreRule,
    JenkinsConfig,
    ProjectConfig,
    Ref,
)
from core.model.errors import SourceError
from core.model.keys import Json

_BAD_REF = re.compile(r"^[-/]|[\s:?*\[\\]|\.\.")


def _check_ref(name: str) -> None:
    if not name or _BAD_REF.search(name):
        raise ValueError("Git allows no such name")


def _check_id(text: str) -> None:
    try:
        if is_url(text):
            parse_url(text)
    except SourceError as error:
        raise ValueError(str(error).partition(" is ")[2]) from None


def _ref(**given: str) -> Ref | None:
    if len(given) > 1:
        raise ValueError(f"give only one of {', '.join(given)}")
    return next(
        (Ref(name, "any" if kind == "name" else kind) for kind, name in given.items()), None
    )


def _project(**given: Any) -> ProjectConfig:
    if given.get("paths") == ():
        del given["paths"]
    return ProjectConfig(**given)


def _ignore_rule(**given: Any) -> IgnoreRule:
    rule = IgnoreRule(**{name: value for name, value in given.items() if value != "*"})
    if not rule.json_pointers and not rule.managed_fields_managers:
        raise ValueError("give json_pointers or managed_fields_managers")
    return rule


def _health_test(**given: Any) -> HealthTest:
    if ("condition" in given) == ("pointer" in given):
        raise ValueError("give either condition or pointer")
    if not given.get("values", "condition" in given):
        raise ValueError("give the values that count")
    if "condition" in given and "values" in given:  # an unquoted True is read as a boolean
        given["values"] = tuple(value.capitalize() for value in given["values"])
    return HealthTest(**given)


def _jenkins(**given: Any) -> JenkinsConfig:
    if "token_env" in given and "secret_name" in given:
        raise ValueError("give either token_env or secret_name")
    return JenkinsConfig(**given)


def _ref_keys(ref: Ref) -> Json:
    return {"name" if ref.kind == "any" else ref.kind: ref.name}


NAME = Text(r"\S(?:.{0,198}\S)?", "at most 200 characters, with no space at either end")
NAMESPACE = Text(
    r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?", 'at most 63 small letters, digits and inner "-"'
)
REF_NAME = Text(check=_check_ref)
INVENTORY_POLICY = Choice(INVENTORY_POLICIES)
_POINTER = Text(r"(?:/(?:[^/~]|~[01])*)+", "a JSON pointer, such as /spec/replicas")
_GROUP = Key(Text(keeps_empty=True), 'The API group; "" is the core group. Absent: any.')

_REF = Record(
    {
        "branch": Key(REF_NAME, "A branch to follow."),
        "tag": Key(REF_NAME, "A tag."),
        "commit": Key(Text("[0-9a-fA-F]{4,64}", "expected a commit's SHA"), "A commit's SHA."),
        "name": Key(REF_NAME, "A branch, tag or commit, as --ref takes it."),
    },
    _ref,
    _ref_keys,
)
_PATH = Record(
    {"glob": Key(Text(check=Glob), "Files to read, with **, *, ?, [a-z] and {a,b}.", True)},
    lambda glob: glob,
    lambda glob: {"glob": glob},
)
_HELM = Record(
    {
        "release_name": Key(
            Text(r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?", "at most 53 of a-z, 0-9, - and ."),
            "The release's name. Absent: the chart's name.",
        ),
        "values_files": Key(ListOf(Text()), "Values files, relative to the chart. The last wins."),
    },
    HelmOptions,
)
_IGNORE_RULE = Record(
    {
        "group": _GROUP,
        "kind": Key(Text(), "The kind. Absent: any."),
        "namespace": Key(Text(), "The namespace. Absent: any."),
        "name": Key(Text(), "The object's name. Absent: any."),
        "json_pointers": Key(ListOf(_POINTER), "Fields to leave alone."),
        "managed_fields_managers": Key(ListOf(Text()), "Managers whose fields are left alone."),
    },
    _ignore_rule,
)
_HEALTH_TEST = Record(
    {
        "condition": Key(Text(), "The type of a status condition."),
        "pointer": Key(_POINTER, "A field, as a JSON pointer."),
        "values": Key(ListOf(Scalar()), "The values for which the test holds."),
    },
    _health_test,
)
_HEALTH_RULE = Record(
    {
        "group": _GROUP,
        "kind": Key(Text(), "The kind whose built-in rule is replaced.", True),
        "healthy": Key(_HEALTH_TEST, "When an object is healthy. Absent: unless it is degraded."),
        "degraded": Key(_HEALTH_TEST, "When an object has failed."),
    },
    HealthRule,
)
PROJECT = Record(
    {
        "id": Key(Text(check=_check_id), "A Git URL, a local path, or group/project."),
        "name": Key(NAME, "The project's identity, which decides what it may prune."),
        "context": Key(Text(), "The kubeconfig context to sync to."),
        "ref": Key(_REF, "The revision to read."),
        "default_namespace": Key(NAMESPACE, "For namespaced objects that name none."),
        "paths": Key(ListOf(_PATH), "The files that make up the project."),
        "reconcile_timeout": Key(Duration(), "How long to wait for health. 0s: no deadline."),
        "dry_run_strategy": Key(
            Choice(("none", "client", "server")),
            "With client or server, a sync changes nothing.",
            noun="dry-run strategy",
        ),
        "prune": Key(Switch(), "Whether objects that left Git are deleted."),
        "prune_timeout": Key(Duration(), "How long to wait for deletions. 0s: no deadline."),
        "prune_propagation_policy": Key(
            Choice(("orphan", "background", "foreground")),
            "What happens to the dependants of a pruned object.",
            noun="prune propagation policy",
        ),
        "inventory_policy": Key(
            INVENTORY_POLICY, "Which live objects may be taken over.", noun="inventory policy"
        ),
        "inventory_namespace": Key(NAMESPACE, "Where the project's state lives."),
        "inventory_id": Key(
            Text(r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?", "expected a label's value"),
            "The id of an existing inventory to take over.",
        ),
        "builder": Key(Choice(("builtin", "kustomize")), "kustomize runs the real binary."),
        "helm": Key(_HELM, "How a chart is rendered."),
        "poll_interval": Key(Duration(least=0.1), "How often a Git remote is asked for news."),
        "ignore_differences": Key(ListOf(_IGNORE_RULE), "Fields that a sync leaves alone."),
        "health": Key(ListOf(_HEALTH_RULE), "Health rules by kind."),
        "hand_edit_managers": Key(ListOf(Text()), "Field managers that count as hand edits."),
    },
    _project,
)
_CONTEXT = Record(
    {
        "name": Key(Text(), "A kubeconfig context, or a shell-style pattern.", True),
        "protected": Key(Switch(), "Every write in the console needs the context's name typed."),
    },
    lambda name, protected=False: name if protected else None,
    lambda name: {"name": name, "protected": True},
)
_JENKINS = Record(
    {
        "name": Key(NAME, "The controller's name.", True),
        "url": Key(
            Text(r"https?://[^\s/@]+(?:/\S*)?", "an http or https URL without credentials"),
            "Where its API is.",
            True,
        ),
        "user": Key(Text(), "The user that the token belongs to."),
        "token_env": Key(
            Text(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable"),
            "The environment variable that holds the API token.",
        ),
        "secret_name": Key(Text(), "The Secret that holds the user and the token."),
        "secret_namespace": Key(NAMESPACE, "That Secret's namespace."),
        "user_key": Key(Text(), "The Secret's key for the user."),
        "token_key": Key(Text(), "The Secret's key for the token."),
        "ca_file": Key(Text(), "A PEM file of authorities to trust."),
        "plugins": Key(ListOf(Text()), "Plugins that must be there: name, or name:version."),
    },
    _jenkins,
)
GITOPS = Record(
    {
        "manifest_projects": Key(ListOf(PROJECT), "What to sync."),
        "contexts": Key(ListOf(_CONTEXT), "Settings of kubeconfig contexts."),
        "jenkins": Key(ListOf(_JENKINS), "Jenkins controllers at plain URLs."),
    },
    dict,
    dict,
)
