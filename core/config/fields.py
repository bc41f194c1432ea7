"""Every key of the config, declared once for reading, `config` and the JSON Schema."""

from __future__ import annotations

import re
from typing import Any

from msgspec.structs import asdict

from core.config.freezes import FREEZE
from core.config.globs import Glob
from core.config.urls import is_url, parse_url
from core.config.value_types import (
    COUNT,
    COUNT_OR_ZERO,
    SCALAR,
    TEXT,
    TEXT_OR_EMPTY,
    choice,
    duration,
    key,
    section,
    text,
)
from core.config.values import (
    INVENTORY_POLICIES,
    ContextSettings,
    HealthRule,
    HealthTest,
    HelmOptions,
    IgnoreRule,
    JenkinsConfig,
    JsonnetOptions,
    ProjectConfig,
    Ref,
    Stage,
    ValuesSource,
)
from core.model.errors import SourceError
from core.model.keys import Json
from core.validation import list_of

_BAD_REF = re.compile(r"^[-/]|[\s:?*\[\\]|\.\.")
_PLAIN = ProjectConfig()


def _check_ref(name: str) -> None:
    if not name or _BAD_REF.search(name):
        raise ValueError("Git allows no such name")


def _check_id(id_: str) -> None:
    try:
        if is_url(id_):
            parse_url(id_)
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
    if "context" in given and given.get("contexts"):
        raise ValueError("give either context or contexts")
    if command := given.get("command"):
        if not command[0]:
            raise ValueError("command begins with the name of a program")
        others = {"paths", "helm", "jsonnet", "builder"}.intersection(given)
        if shaping := sorted(name for name in others if given[name] != getattr(_PLAIN, name)):
            raise ValueError(f"give either command or {shaping[0]}")
    return ProjectConfig(**given)


def _stage(**given: Any) -> Stage:
    if not given["contexts"]:
        raise ValueError("give at least one context")
    return Stage(**given)


def _helm(**given: Any) -> HelmOptions:
    if ("chart" in given) != ("repository" in given):
        raise ValueError("give chart and repository together; `paths` names a chart in the source")
    if "version" in given and "chart" not in given:
        raise ValueError("version is for a chart from a repository")
    return HelmOptions(**given)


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


def _context(**given: Any) -> ContextSettings:
    if given.get("approvals") and "approvers_file" not in given:
        raise ValueError("approvals need an approvers_file")
    return ContextSettings(**given)


def _jenkins(**given: Any) -> JenkinsConfig:
    if "token_env" in given and "secret_name" in given:
        raise ValueError("give either token_env or secret_name")
    return JenkinsConfig(**given)


def _ref_keys(ref: Ref) -> Json:
    return {"name" if ref.kind == "any" else ref.kind: ref.name}


NAME = text(r"\S(?:.{0,198}\S)?", "at most 200 characters, with no space at either end")
NAMESPACE = text(
    r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?", 'at most 63 small letters, digits and inner "-"'
)
REF_NAME = text(check=_check_ref)
INVENTORY_POLICY = choice(INVENTORY_POLICIES)
_POINTER = text(r"(?:/(?:[^/~]|~[01])*)+", "a JSON pointer, such as /spec/replicas")
_GROUP = key(TEXT_OR_EMPTY, 'The API group; "" is the core group. Absent: any.')

_REF = section(
    "ref",
    {
        "branch": key(REF_NAME, "A branch to follow."),
        "tag": key(REF_NAME, "A tag."),
        "commit": key(text("[0-9a-fA-F]{4,64}", "expected a commit's SHA"), "A commit's SHA."),
        "name": key(REF_NAME, "A branch, tag or commit, as --ref takes it."),
    },
    _ref,
    _ref_keys,
)
_PATH = section(
    "path",
    {
        "glob": key(
            text(check=Glob), "Files to read, with **, *, ?, [a-z] and {a,b}.", required=True
        )
    },
    lambda glob: glob,
    lambda glob: {"glob": glob},
)
RELEASE_NAME = text(r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?", "at most 53 of a-z, 0-9, - and .")
_VALUES_SOURCE = section(
    "values_source",
    {
        "kind": key(
            text("Secret|ConfigMap", "allowed: Secret, ConfigMap"), "Its kind.", required=True
        ),
        "name": key(TEXT, "Its name, in the release's namespace.", required=True),
        "key": key(TEXT, "The key that holds a values file. Absent: values.yaml."),
    },
    ValuesSource,
)
_HELM = section(
    "helm",
    {
        "release_name": key(RELEASE_NAME, "The release's name. Absent: the chart's name."),
        "chart": key(
            text(r"\w[\w.-]*", "expected a chart's name, without a /"),
            "A chart of `repository`. Absent: the chart is in the source.",
        ),
        "repository": key(
            text(r"(?:https?|oci)://[^\s/@]+(?:/\S*)?", "an https:// or oci:// URL with no login"),
            "Where the chart is pulled from.",
        ),
        "version": key(TEXT, "The chart's version, or a range such as 16.x. Absent: the newest."),
        "values_files": key(list_of(TEXT), "Values files, relative to the chart. The last wins."),
        "values_from": key(list_of(_VALUES_SOURCE), "Values in the cluster, over values_files."),
        "values": key(dict[str, Any], "Values, over all the others."),
        "hooks": key(choice(("helm", "argo")), "argo: install and upgrade hooks on every sync."),
    },
    _helm,
)
_IGNORE_RULE = section(
    "ignore_rule",
    {
        "group": _GROUP,
        "kind": key(TEXT, "The kind. Absent: any."),
        "namespace": key(TEXT, "The namespace. Absent: any."),
        "name": key(TEXT, "The object's name. Absent: any."),
        "json_pointers": key(list_of(_POINTER), "Fields to leave alone."),
        "managed_fields_managers": key(list_of(TEXT), "Managers whose fields are left alone."),
    },
    _ignore_rule,
)
_JSONNET = section(
    "jsonnet",
    {
        "libs": key(list_of(TEXT), "Folders to import from, as with -J. The last wins."),
        "ext_vars": key(dict[str, Any], "What std.extVar gives, by name."),
        "tlas": key(dict[str, Any], "Top-level arguments, by name."),
    },
    JsonnetOptions,
)
_HEALTH_TEST = section(
    "health_test",
    {
        "condition": key(TEXT, "The type of a status condition."),
        "pointer": key(_POINTER, "A field, as a JSON pointer."),
        "values": key(list_of(SCALAR), "The values for which the test holds."),
    },
    _health_test,
)
_HEALTH_RULE = section(
    "health_rule",
    {
        "group": _GROUP,
        "kind": key(TEXT, "The kind whose built-in rule is replaced.", required=True),
        "healthy": key(_HEALTH_TEST, "When an object is healthy. Absent: unless it is degraded."),
        "degraded": key(_HEALTH_TEST, "When an object has failed."),
    },
    HealthRule,
)
PROJECT = section(
    "project",
    {
        "id": key(text(check=_check_id), "A Git URL, a local path, or group/project."),
        "name": key(NAME, "The project's identity, which decides what it may prune."),
        "formerly": key(list_of(NAME), "Its earlier names. It continues their records."),
        "context": key(TEXT, "The kubeconfig context to sync to."),
        "contexts": key(list_of(TEXT), "Several contexts, or patterns; instead of `context`."),
        "depends_on": key(list_of(TEXT), "Projects that are synced and healthy first."),
        "ref": key(_REF, "The revision to read."),
        "default_namespace": key(NAMESPACE, "For namespaced objects that name none."),
        "paths": key(list_of(_PATH), "The files that make up the project."),
        "reconcile_timeout": key(duration(), "How long to wait for health. 0s: no deadline."),
        "dry_run_strategy": key(
            choice(("none", "client", "server")),
            "With client or server, a sync changes nothing.",
        ),
        "prune": key(bool, "Whether objects that left Git are deleted."),
        "prune_timeout": key(duration(), "How long to wait for deletions. 0s: no deadline."),
        "prune_propagation_policy": key(
            choice(("orphan", "background", "foreground")),
            "What happens to the dependants of a pruned object.",
        ),
        "inventory_policy": key(INVENTORY_POLICY, "Which live objects may be taken over."),
        "inventory_namespace": key(NAMESPACE, "Where the project's state lives."),
        "inventory_id": key(
            text(r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?", "expected a label's value"),
            "The id of an existing inventory to take over.",
        ),
        "builder": key(choice(("builtin", "kustomize")), "kustomize runs the real binary."),
        "command": key(list_of(TEXT_OR_EMPTY), "A program that prints manifests, word by word."),
        "helm": key(_HELM, "How a chart is rendered."),
        "jsonnet": key(_JSONNET, "How jsonnet is evaluated."),
        "substitute": key(dict[str, SCALAR], "Values for ${name}, by Flux's rules."),
        "expand": key(bool, "Argo CD's and Flux's objects become projects, and are not applied."),
        "poll_interval": key(duration(least=0.1), "How often a Git remote is asked for news."),
        "ignore_differences": key(list_of(_IGNORE_RULE), "Fields that a sync leaves alone."),
        "health": key(list_of(_HEALTH_RULE), "Health rules by kind."),
        "hand_edit_managers": key(list_of(TEXT), "Field managers that count as hand edits."),
    },
    _project,
)
_CONTEXT = section(
    "context",
    {
        "name": key(TEXT, "A kubeconfig context, or a shell-style pattern.", required=True),
        "protected": key(bool, "Every write in the console needs the context's name typed."),
        "labels": key(dict[str, str], "For ApplicationSet's cluster generator."),
        "argo_destinations": key(list_of(TEXT), "Argo CD's names or URLs for this cluster."),
        "approvals": key(COUNT_OR_ZERO, "How many approvers must sign a plan before it runs."),
        "approvers_file": key(TEXT, "Their keys, as OpenSSH's allowed_signers. Beside the config."),
        "freezes": key(list_of(FREEZE), "When nothing is synced."),
    },
    _context,
    lambda settings: {name: value for name, value in asdict(settings).items() if value},
)
_JENKINS = section(
    "jenkins",
    {
        "name": key(NAME, "The controller's name.", required=True),
        "url": key(
            text(r"https?://[^\s/@]+(?:/\S*)?", "an http or https URL without credentials"),
            "Where its API is.",
            required=True,
        ),
        "user": key(TEXT, "The user that the token belongs to."),
        "token_env": key(
            text(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable"),
            "The environment variable that holds the API token.",
        ),
        "secret_name": key(TEXT, "The Secret that holds the user and the token."),
        "secret_namespace": key(NAMESPACE, "That Secret's namespace."),
        "user_key": key(TEXT, "The Secret's key for the user."),
        "token_key": key(TEXT, "The Secret's key for the token."),
        "ca_file": key(TEXT, "A PEM file of authorities to trust."),
        "plugins": key(list_of(TEXT), "Plugins that must be there: name, or name:version."),
    },
    _jenkins,
)
_STAGE = section(
    "stage",
    {
        "contexts": key(list_of(TEXT), "Its contexts, or patterns.", required=True),
        "soak": key(duration(), "How long it must stay healthy before the next stage."),
        "parallel": key(COUNT, "How many clusters at a time. Absent: all."),
        "pause": key(bool, "Whether a person must let it begin."),
    },
    _stage,
)
_ROLLOUT = section(
    "rollout",
    {"stages": key(list_of(_STAGE), "The order in which clusters are synced.")},
    lambda stages=(): stages,
    lambda stages: {"stages": stages},
)
GITOPS = section(
    "gitops",
    {
        "manifest_projects": key(list_of(PROJECT), "What to sync."),
        "contexts": key(list_of(_CONTEXT), "Settings of kubeconfig contexts."),
        "rollout": key(_ROLLOUT, "How a change goes through a fleet."),
        "jenkins": key(list_of(_JENKINS), "Jenkins controllers at plain URLs."),
    },
    dict,
    dict,
)
