import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from msgspec.structs import asdict

from core.config.describing import describe, json_schema
from core.config.reading import parse_config
from core.config.values import HealthTest, IgnoreRule, JenkinsConfig, ProjectConfig, Ref, Stage
from core.model.errors import InputError
from core.model.structs import replace
from core.yamlio import dump_documents

DOCS = Path(__file__).parents[2] / "docs"
EVERYTHING = """
ci_access: {projects: [{id: team/other}]}
gitops:
  contexts: [{name: prod-*, protected: true}, {name: dev}]
  jenkins:
  - {name: ci, url: "https://ci.example.com", user: me, token_env: TOKEN, plugins: ["git:5"]}
  manifest_projects:
  - id: https://me:canary@git.example.com/team/app.git
    name: app
    context: prod-eu
    ref: {tag: v1}
    default_namespace: shop
    paths: [{glob: "a/**"}]
    reconcile_timeout: 5m
    dry_run_strategy: server
    prune: false
    prune_timeout: 1.5s
    prune_propagation_policy: orphan
    inventory_policy: adopt_all
    inventory_namespace: state
    inventory_id: 12-34
    builder: kustomize
    helm:
      release_name: web
      chart: shop
      repository: oci://charts.example.com/stable
      version: 16.x
      values_files: [prod.yaml]
      values_from: [{kind: Secret, name: shop, key: prod.yaml}]
      values: {replicas: 2, ingress: null}
      hooks: argo
    jsonnet: {libs: [vendor], ext_vars: {env: prod}, tlas: {size: 2}}
    poll_interval: 1h
    ignore_differences: [{group: "", kind: Service, json_pointers: [/spec/type]}]
    health: [{kind: Widget, healthy: {condition: Ready, values: [True]}}]
    hand_edit_managers: [lens]
    depends_on: [base]
    formerly: [storefront]
    expand: true
    substitute: {size: 2}
  - {name: base, contexts: [dev, prod-*]}
  rollout: {stages: [{contexts: [dev], soak: 300s, parallel: 2, pause: true}]}
"""


def project(text):
    return f"gitops:\n  manifest_projects:\n  - id: team/app\n    {text}\n"


def faults(text):
    with pytest.raises(InputError) as raised:
        parse_config(text, "c.yaml")
    return raised.value


def test_defaults_are_the_agents():
    config = parse_config(project('paths: []\n    inventory_policy: ""\n    prune:'), "c.yaml")
    expected = {
        "id": "team/app",
        "default_namespace": "default",
        "paths": [{"glob": "**/*.{yaml,yml,json}"}],
        "reconcile_timeout": "3600s",
        "dry_run_strategy": "none",
        "prune": True,
        "prune_timeout": "3600s",
        "prune_propagation_policy": "foreground",
        "inventory_policy": "must_match",
    }
    assert expected.items() <= describe(config)["gitops"]["manifest_projects"][0].items()


def test_every_field_can_be_set():
    config = parse_config(EVERYTHING, "c.yaml")
    read, spread = config.projects
    read = replace(read, contexts=spread.contexts)  # which excludes `context`
    unset = [k for k, default in asdict(ProjectConfig()).items() if getattr(read, k) == default]
    # Discovery sets these, but for `command`, which excludes the other builders' settings.
    assert sorted(unset) == ["command", "declared_source", "followed_ref", "found", "sync_windows"]
    assert config.stages == (Stage(("dev",), 300, 2, True),)
    assert (read.ref, read.reconcile_timeout) == (Ref("v1", "tag"), 300)
    assert read.ignore_differences == (IgnoreRule("Service", "", json_pointers=("/spec/type",)),)
    assert read.health[0].healthy == HealthTest("Ready", values=("True",))
    assert config.protected_contexts == ("prod-*",)
    jenkins_keys = json_schema()["$defs"]["jenkins"]["properties"]
    assert set(jenkins_keys) == set(JenkinsConfig.__struct_fields__)


def test_the_description_is_a_config_without_credentials():
    described = describe(parse_config(EVERYTHING, "c.yaml"))
    assert "canary" not in json.dumps(described)
    assert describe(parse_config(dump_documents([described]), "c.yaml")) == described
    jsonschema.validate(described, json_schema())


def test_protobuf_names_are_read():
    assert parse_config(project("defaultNamespace: a"), "c").projects[0].default_namespace == "a"


def test_an_invalid_value_names_project_place_and_choices():
    assert str(faults(project("dry_run_strategy: sometimes"))) == (
        'c.yaml:4: project team/app: invalid dry-run strategy: "sometimes" '
        "(allowed: none, client, server)"
    )


INVALID = {
    "prune_timout: 1s": 'did you mean "prune_timeout"',
    "inventory_policy: Adopt_All": 'did you mean "adopt_all"',
    "prune_propagation_policy: [a]": "invalid prune propagation policy: a list",
    'prune: "false"': "without quotes",
    "reconcile_timeout: 60": "such as 90s",
    "ref: main": "expected a map with the keys branch, tag, commit",
    "ref: {branch: a, tag: b}": "only one of branch, tag",
    "ref: {commit: 1234567}": "put it in quotes",
    "default_namespace: Shop": "small letters",
    "paths: [a.yaml]": "expected a map with the keys glob",
    "paths: [{}]": "glob is required",
    "paths: {glob: a}": "expected a list",
    "health: [{healthy: {condition: Ready}}]": "kind is required",
    "ignore_differences: [{json_pointers: [spec.replicas]}]": "a JSON pointer",
}


@pytest.mark.parametrize("text", INVALID)
def test_we_and_the_schema_refuse(text):
    (problem,) = faults(project(text)).problems
    assert problem.line == 4 and INVALID[text] in problem.message
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(project(text)), json_schema())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("- a", "a map with the key gitops"),
        ("gitop: {}", 'did you mean "gitops"'),
        ("gitops:\nmanifest_projects: []", "belongs under"),
        ("gitops: {manifest_projects: []}", "lists no project"),
        ("gitops: {manifest_projects: [null]}", "project #1: invalid"),
        ("kind: Service\n---\nkind: Service", "a manifest, not a config"),
        (project("paths: [{glob: '{a'}]"), "is not closed"),
        (project("ref: {branch: --option}"), "no such name"),
        (project("poll_interval: 0s"), "the least is"),
        (project("prune: true\n  - id: team/app"), "c.yaml:5: project team/app: projects 1 and 2"),
    ],
)
def test_other_faults(text, cause):
    assert cause in str(faults(text))


def test_all_faults_at_once_and_no_password():
    error = faults(EVERYTHING.replace("name: app", "nme: app").replace("5m", "5 minutes"))
    assert [problem.line for problem in error.problems] == [9, 14]
    assert "canary" not in repr(error.problems)


def test_the_published_schema_is_current():
    """To renew it: python scripts/config_schema.py"""
    jsonschema.Draft202012Validator.check_schema(json_schema())
    assert json.loads((DOCS / "config.schema.json").read_text()) == json_schema()


def test_the_manual_names_every_key_and_its_examples_are_valid():
    manual = (DOCS / "config.md").read_text()
    keys = set(re.findall(r'"(\w+)": \{"description"', json.dumps(json_schema())))
    assert [key for key in keys if not re.search(rf"[`.]{key}[`\[.]", manual)] == []
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        assert parse_config(example, "docs/config.md").projects
        jsonschema.validate(yaml.safe_load(example), json_schema())
