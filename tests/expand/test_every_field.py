"""Each field of the CRDs changes the result, or is a problem, or is listed here as harmless.

A field that an example has is honoured if the result differs without it. Any other is added to an
example, and must then be a problem.
"""

import json
from functools import cached_property

import pytest
import yaml

from core.build.directives import Directives
from core.build.helm_release import ReleaseState
from core.config.values import Selection
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.desired.declared import as_declared
from core.projects.argo.permissions import not_permitted
from core.projects.expansion import Expansion
from core.projects.source import ProjectSource
from core.projects.values import ApplicationSource
from core.session.configs import read_config
from tests.expand.argo_cases import write_files
from tests.expand.declaring import (
    URL,
    app_project,
    application,
    application_set,
    declared,
    kustomization,
    release,
    settings,
    source,
)
from tests.support import flux
from tests.support.manifests import job
from tests.support.projects import config_of

WHEN = "it says when the controller acts; here a person or --watch decides"
LOGIN = "the user's own logins and keys are used in its place"
AFTER_FAILURE = "it says what the controller does after a failure; here a person decides"
REMOVAL = "it applies when the declaration is deleted, which deletes nothing here"
SHOWN = "it is only shown, or names a record of the controller's"
CHECKS = "the server checks every object, and conflicts and owners are decided by the plan"
NO_CHOICE = "the kind and the name say all"
_SOURCE = {
    **dict.fromkeys(("interval", "timeout"), WHEN),
    **dict.fromkeys(("provider", "secretRef", "certSecretRef", "proxySecretRef"), LOGIN),
    **dict.fromkeys(("serviceAccountName", "insecure", "passCredentials", "accessFrom"), LOGIN),
}
_ACTION = {
    **dict.fromkeys(("remediation", "strategy", "cleanupOnFail", "replace"), AFTER_FAILURE),
    **dict.fromkeys(
        ("disableOpenAPIValidation", "disableTakeOwnership", "serverSideApply"), CHECKS
    ),
}
HARMLESS = {
    "Application": {
        **dict.fromkeys(("info", "revisionHistoryLimit", "source.name"), SHOWN),
        **dict.fromkeys(("syncPolicy.retry",), AFTER_FAILURE),
        "syncPolicy.automated.selfHeal": WHEN,
        "syncPolicy.automated.allowEmpty": "an empty build always needs a person's consent",
        "source.helm.passCredentials": LOGIN,
    },
    "AppProject": {
        **dict.fromkeys(("description", "orphanedResources"), SHOWN),
        "roles": "they are rights in Argo CD's own API, which is not used",
    },
    "ApplicationSet": {
        **dict.fromkeys(
            ("syncPolicy", "preservedFields", "ignoreApplicationDifferences"),
            "it says how the Application objects are updated, and none is written",
        ),
        "applyNestedSelectors": "Argo CD 3 always applies them",
        "strategy.deletionOrder": REMOVAL,
        "strategy.rollingSync": "it counts only with the type RollingSync, which is a problem",
        "generators.git.requeueAfterSeconds": WHEN,
    },
    "Kustomization": {
        **dict.fromkeys(("interval", "retryInterval"), WHEN),
        **dict.fromkeys(("decryption.secretRef", "decryption.serviceAccountName"), LOGIN),
        "decryption.provider": "sops is the only one",
        **dict.fromkeys(("sourceRef.apiVersion", "healthChecks.apiVersion"), NO_CHOICE),
        "healthChecks.namespace": "a sync waits for all that it applies, wherever that is",
        "deletionPolicy": REMOVAL,
    },
    "HelmRelease": {
        **dict.fromkeys(("interval", "chart.spec.interval", "driftDetection.mode"), WHEN),
        **dict.fromkeys(("chart.metadata", "maxHistory", "persistentClient"), SHOWN),
        **dict.fromkeys(("chart.spec.sourceRef.apiVersion", "chartRef.apiVersion"), NO_CHOICE),
        **dict.fromkeys(("test.filters", "test.ignoreFailures", "test.timeout"), "no test is run"),
        **{
            f"{event}.{name}": why
            for event in ("install", "upgrade")
            for name, why in _ACTION.items()
        },
        "rollback": AFTER_FAILURE,
        "uninstall": REMOVAL,
        "waitStrategy": "it chooses how health is read, and no object",
    },
    "GitRepository": _SOURCE
    | {"recurseSubmodules": "a submodule is fetched if the build needs it"},
    "HelmRepository": _SOURCE | {"type": "the URL says it"},
    "OCIRepository": _SOURCE | {"layerSelector": "a chart has one layer"},
    "HelmChart": {"interval": WHEN, "sourceRef.apiVersion": NO_CHOICE},
    "ArtifactGenerator": dict.fromkeys(("artifacts.revision", "artifacts.originRevision"), SHOWN),
}
# These are handed on whole, to code that other tests compare with the real programs.
WHOLE = (
    *("patches", "images", "replicas", "selector", "template", "sources", "parameters", "extVars"),
    *("tlas", "fileParameters", "matrix", "merge", "directories", "files", "syncWindows"),
    *(
        "verify",
        "destinationServiceAccounts",
        "destinations",
        "clusterResourceWhitelist",
        "clusterResourceBlacklist",
    ),
    *("namespaceResourceWhitelist", "namespaceResourceBlacklist"),
)
_PATCH = [{"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /immutable, value: true}"}]
_PAIRS = {"labels": {"a": "b"}, "annotations": {"a": "b"}}
_TARGET = {"group": "g", "kind": "K", "name": "x", "namespace": "s"}
_GIT = {"kind": "GitRepository", "name": "git", "namespace": "flux-system"}
_SOURCES = "source.toolkit.fluxcd.io/v1"


def _flux_source(kind, name, **spec):
    return declared(_SOURCES, kind, name, "flux-system", spec)


def _app(path, **fields):
    return application("web", source(path, **fields))


def _set(generator, name="web", **spec):
    return application_set([generator], name, {"source": source("plain")}, **spec)


def _from_chart(**spec):
    return release("web", chart={"spec": {"chart": "chart", "sourceRef": _GIT, **spec}})


_OWN = {"metadata": {}, "spec": {"source": {"path": "part"}}}
_ONE = {"list": {"elements": [{"x": "a"}]}}
_FILES = {"repoURL": URL, "revision": "v1", "pathParamPrefix": "p", "values": {"v": "1"}}
_ACTIONS = {"timeout": "2m", "disableWaitForJobs": True, "disableHooks": True}
_WITH_GIT = kustomization("web", "./plain", sourceRef=_GIT)
_FROM_REPOSITORY = {"chart": "c", "version": "1", "sourceRef": _GIT | {"kind": "HelmRepository"}}
_CHART = {"chart": "chart", "sourceRef": {"kind": "GitRepository", "name": "git"}}
_VALUES_FILES = {
    "valuesFiles": ["chart/values.yaml", "chart/prod.yaml", "no"],
    "ignoreMissingValuesFiles": True,
}
_WINDOW = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
_ALL = [{"group": "*", "kind": "*"}]
# The first object of each is the one whose fields are tried.
EXAMPLES = [
    [
        application(
            "web",
            source(
                "plain",
                targetRevision="v1",
                directory={"recurse": True, "include": "*.y*", "exclude": "top*"},
            ),
            project="strict",
            syncPolicy={
                "automated": {"enabled": False, "prune": True},
                "syncOptions": ["Replace=true"],
            },
            ignoreDifferences=[
                _TARGET
                | {
                    "jsonPointers": ["/a"],
                    "jqPathExpressions": [".b"],
                    "managedFieldsManagers": ["m"],
                }
            ],
        ),
        app_project("strict", sourceRepos=[]),
    ],
    [
        application(
            "web", source("plain", directory={"include": "no*"}), destination={"name": "in-cluster"}
        )
    ],
    [application("web", [source("plain"), source("part")])],
    [application("web", source("plain", chart="c", repoURL="file:///absent"))],
    [application("web", source("chart", ref="r", helm={"valueFiles": ["$r/chart/prod.yaml"]}))],
    [
        _app(
            "code",
            directory={
                "jsonnet": {
                    "extVars": [{"name": "name", "value": "a"}],
                    "tlas": [{"name": "num", "value": "1"}],
                    "libs": ["lib"],
                }
            },
        )
    ],
    [
        _app(
            "chart",
            helm={
                **dict.fromkeys(("releaseName", "namespace"), "other"),
                **dict.fromkeys(
                    ("skipCrds", "skipTests", "skipSchemaValidation", "ignoreMissingValueFiles"),
                    True,
                ),
                "valueFiles": ["prod.yaml", "absent.yaml"],
                "values": "wrong: 1",
                "parameters": [{"name": "p", "value": "1"}],
                "fileParameters": [{"name": "f", "path": "prod.yaml"}],
                "kubeVersion": "1.20.0",
                "apiVersions": ["a.io/v1"],
            },
        )
    ],
    [_app("chart", helm={"valuesObject": {"o": 1}})],
    [
        _app(
            "marked",
            kustomize={
                **dict.fromkeys(("namePrefix", "nameSuffix", "namespace"), "x"),
                **dict.fromkeys(
                    ("forceCommonLabels", "forceCommonAnnotations", "ignoreMissingComponents"), True
                ),
                **dict.fromkeys(
                    ("labelWithoutSelector", "labelIncludeTemplates", "commonAnnotationsEnvsubst"),
                    True,
                ),
                "commonLabels": {"own": "b", "more": "c"},
                "commonAnnotations": {"own": "$ARGOCD_APP_NAME"},
                "images": ["mirror/web:2"],
                "replicas": [{"name": "web", "count": 2}],
                "components": ["../part", "../absent"],
                "patches": _PATCH,
            },
        )
    ],
    [
        app_project("default", syncWindows=[_WINDOW], sourceNamespaces=["team"]),
        _app("scoped") | {"metadata": {"name": "web", "namespace": "team"}},
    ],
    [
        app_project("default", clusterResourceBlacklist=_ALL, namespaceResourceBlacklist=_ALL),
        _app("scoped"),
    ],
    [app_project("default", namespaceResourceWhitelist=[]), _app("scoped")],
    [
        _set(
            {"list": {"elements": [{"x": "a"}], "elementsYaml": "- x: b", "template": _OWN}},
            "{{x}}",
        )
    ],
    [_set(_ONE | {"selector": {"matchLabels": {"x": "b"}}})],
    [_set(_ONE, "{{ .x }}", goTemplate=True, templatePatch="spec: {source: {path: part}}")],
    [_set(_ONE, "{{ .no | default .x }}", goTemplate=True, goTemplateOptions=["missingkey=error"])],
    [_set(_ONE, strategy={"type": "RollingSync"})],
    [
        _set(
            {"git": _FILES | {"files": [{"path": "teams/*"}], "template": _OWN}},
            "{{p.path.basenameNormalized}}{{values.v}}",
        )
    ],
    [_set({"git": _FILES | {"directories": [{"path": "plain"}]}})],
    [
        _set(
            {
                "clusters": {
                    "selector": {"matchLabels": {"a": "b"}},
                    "values": {"v": "1"},
                    "template": _OWN,
                }
            },
            "{{name}}{{values.v}}",
        )
    ],
    [_set({"clusters": {"flatList": True}})],
    [_set({"matrix": {"generators": [_ONE, _ONE]}})],
    [_set({"merge": {"generators": [_ONE, _ONE], "mergeKeys": ["x"]}})],
    [
        kustomization(
            "web",
            "./marked",
            **dict.fromkeys(("namePrefix", "nameSuffix", "targetNamespace"), "x"),
            **dict.fromkeys(("force", "suspend", "ignoreMissingComponents"), True),
            sourceRef=_GIT | {"name": "far", "namespace": "other"},
            timeout="1m",
            commonMetadata=_PAIRS,
            components=["../part", "../absent"],
            images=[{"name": "mirror/web", "newTag": "2"}],
            patches=_PATCH,
            dependsOn=[{"name": "a", "namespace": "b"}],
            healthChecks=[{"kind": "Job", "name": "absent"}],
            postBuild={
                "substitute": {"a": "1"},
                "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}],
            },
        ),
        settings("vars", "flux-system", b="2"),
        declared(_SOURCES, "GitRepository", "far", "other", {"url": URL}),
    ],
    [kustomization("web", "./plain", wait=True, healthChecks=[{"kind": "Job", "name": "absent"}])],
    [
        kustomization(
            "web",
            "./plain",
            postBuild={"substituteFrom": [{"kind": "Secret", "name": "s", "optional": True}]},
        )
    ],
    [kustomization("web", "./locked", decryption={"provider": "sops"})],
    [
        release(
            "web",
            chart={
                "spec": _CHART
                | _VALUES_FILES
                | {"sourceRef": _GIT, "reconcileStrategy": "Revision"}
            },
            **dict.fromkeys(("releaseName", "targetNamespace", "storageNamespace"), "x"),
            suspend=True,
            timeout="1m",
            test={"enable": True},
            values={"v": 1},
            valuesFrom=[
                {"kind": "ConfigMap", "name": "vars", "valuesKey": "b", "targetPath": "t"},
                {"kind": "ConfigMap", "name": "vars", "optional": True},
            ],
            commonMetadata=_PAIRS,
            dependsOn=[{"name": "a", "namespace": "b"}],
            postRenderers=[
                {
                    "kustomize": {
                        "patches": _PATCH,
                        "images": [{"name": "example.invalid/once", "newTag": "2"}],
                    }
                }
            ],
            driftDetection={"ignore": [{"paths": ["/a"], "target": _TARGET}]},
        ),
        settings("vars", "shop", b="2"),
    ],
    [
        release(
            "web",
            install=_ACTIONS | {"crds": "CreateReplace", "createNamespace": True},
            upgrade=_ACTIONS | {"timeout": "3m", "crds": "Create", "force": True},
        )
    ],
    [
        release(
            "web",
            values={"wrong": 1},
            install={
                "disableWait": True,
                "disableSchemaValidation": True,
                "skipCRDs": True,
                "timeout": "1m",
            },
        )
    ],
    [
        release(
            "web",
            values={"wrong": 1},
            upgrade={"disableWait": True, "disableSchemaValidation": True},
        )
    ],
    [release("web", chart={"spec": _FROM_REPOSITORY})],
    [
        release("web", chart=None, chartRef=_GIT | {"kind": "HelmChart"}),
        _flux_source("HelmChart", "git", **_CHART),
    ],
    [_flux_source("GitRepository", "git", url=URL, ignore="top.yaml", suspend=True), _WITH_GIT],
    *(
        [_flux_source("GitRepository", "git", url=URL, ref=ref), _WITH_GIT]
        for ref in ({"tag": "v1"}, {"name": "refs/tags/v1"}, {"commit": "v1"}, {"branch": "other"})
    ),
    [
        _flux_source("HelmRepository", "git", url="file:///absent", suspend=True),
        release("web", chart={"spec": _FROM_REPOSITORY}),
    ],
    *(
        [
            _flux_source("OCIRepository", "git", url="file:///absent/c", suspend=True, ref=ref),
            release("web", chart=None, chartRef=_GIT | {"kind": "OCIRepository"}),
        ]
        for ref in ({"tag": "1.0.0"}, {"semver": "1.x"})
    ),
    *(
        [
            _flux_source("HelmChart", "git", suspend=True, **spec),
            release("web", chart=None, chartRef=_GIT | {"kind": "HelmChart"}),
        ]
        for spec in (
            _CHART | _VALUES_FILES | {"reconcileStrategy": "Revision"},
            _FROM_REPOSITORY | {"sourceRef": {"kind": "HelmRepository", "name": "git"}},
        )
    ),
    [
        declared(
            "source.extensions.fluxcd.io/v1beta1",
            "ArtifactGenerator",
            "maker",
            "flux-system",
            {
                "sources": [_GIT | {"alias": "g"}],
                "artifacts": [
                    {
                        "name": "a",
                        "copy": [
                            {"from": "@g/plain/**", "to": "@artifact/", "exclude": ["skipped.yaml"]}
                        ],
                    }
                ],
            },
        ),
        kustomization("web", "./", sourceRef={"kind": "ExternalArtifact", "name": "a"}),
    ],
]
_USUAL_SOURCES = [
    _flux_source("GitRepository", "git", url=URL),
    _flux_source("HelmRepository", "git", url="file:///absent"),
]


@pytest.fixture
def result_of(repo):
    write_files(repo)
    repo.write("plain/skipped.yaml", settings("skipped"))
    repo.write(
        "scoped/all.yaml",
        [
            settings("one", "web"),
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "x"}},
        ],
    )
    repo.write("marked/vars.yaml", settings("vars", k="v${a}${b}"))
    labels = [{"pairs": {"own": "a"}, "includeTemplates": True}]
    own = {
        "resources": ["../overlay", "vars.yaml"],
        "labels": labels,
        "commonAnnotations": {"own": "a"},
    }
    repo.write("marked/kustomization.yaml", own)
    repo.write(
        "locked/one.yaml",
        settings("one", kind="Secret", k="ENC[AES256_GCM,a]") | {"sops": {"mac": "a"}},
    )
    repo.write("chart/values.schema.json", '{"properties": {"wrong": {"type": "string"}}}')
    repo.write("chart/crds/one.yaml", settings("in-crds"))
    repo.write("chart/templates/job.yaml", job("once"))
    test = {"metadata": {"name": "test", "annotations": {"helm.sh/hook": "test"}}}
    repo.write("chart/templates/tests/one.yaml", settings("test") | test)
    seen = '{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a.io/v1" }}'
    repo.write(
        "chart/templates/seen.yaml", json.dumps(settings("seen", k="SEEN")).replace("SEEN", seen)
    )
    config = config_of({"paths": [{"glob": "apps/*"}], "expand": True})
    config["gitops"]["contexts"] = [{"name": "eu", "labels": {"a": "b"}}]
    repo.write("gitops-tui.yaml", config)
    repo.commit()
    repo.git("tag", "v1")
    repo.write("plain/later.yaml", settings("later"))
    repo.write("teams/later/config.json", "{}")
    repo.commit()

    def result(bodies):
        given = {(each["kind"], *each["metadata"].values()) for each in bodies}
        usual = [
            each
            for each in _USUAL_SOURCES
            if (each["kind"], *each["metadata"].values()) not in given
        ]
        repo.write("apps/all.yaml", [*bodies, *usual])
        return Result(repo)

    return result


class Result:
    """All that a plan would be made of, without the declaration's own text."""

    def __init__(self, repo):
        self._selection = Selection(source=str(repo.path))
        self._config = read_config(self._selection, expands=False)
        found = Expansion(self._selection, self._config, dict).discover(thorough=False)[1:]
        self._projects = [each.project for each in found]
        self.problems = [each.problem for each in found]
        self._settings = [
            (
                replace(each, declared_source=None),
                each.declared_source.home,
                [
                    getattr(each.declared_source, n, None)
                    for n in ("storage_namespace", "variables")
                ],
            )
            for each in self._projects
        ]

    def __eq__(self, other):
        alike = (self.problems, self._settings) == (other.problems, other._settings)
        return alike and self.builds == other.builds

    @cached_property
    def builds(self):
        """Charts are slow, so these are made only where all else is alike."""
        return [self._built(each) for each in self._projects]

    def _built(self, project):
        try:
            opened = ProjectSource(self._selection, self._config, project)
            manifests = opened.build(opened.snapshot()).manifests
        except GitopsError as error:
            return str(error)
        directives = [
            as_declared(Directives(), _in(each, event), project.default_namespace, project)
            for each in manifests
            for event in ("install", "upgrade")
        ]
        own, keys = project.declared_source, [ObjectKey.of(each.body) for each in manifests]
        refused = isinstance(own, ApplicationSource) and list(not_permitted(own, keys))
        return [each.body for each in manifests], directives, refused


def _in(manifest, event):
    release = manifest.release and replace(manifest.release, state=ReleaseState(event))
    return replace(manifest, release=release)


def fields_of(schema, harmless, path=()):
    """Each with its schema. Nothing below a field that is harmless or taken whole is listed."""
    inner = schema.get("items", schema)
    if path and ("properties" not in inner or path[-1] in WHOLE or ".".join(path) in harmless):
        yield path, schema
        return
    for name, each in inner["properties"].items():
        yield from fields_of(each, harmless, (*path, name))


def without(value, path):
    if isinstance(value, list):
        return [without(item, path) for item in value]
    if not isinstance(value, dict) or path[0] not in value:
        return value
    rest = {name: item for name, item in value.items() if name != path[0]}
    return rest | {path[0]: without(value[path[0]], path[1:])} if path[1:] else rest


def with_sample(value, schema, path):
    if schema.get("type") == "array":
        return [with_sample((value or [None])[0], schema["items"], path), *(value or [])[1:]]
    if path:
        inner = schema["properties"][path[0]]
        return (value or {}) | {path[0]: with_sample((value or {}).get(path[0]), inner, path[1:])}
    samples = {"boolean": True, "integer": 3, "string": schema.get("enum", ["3m"])[-1]}
    if schema.get("type") in samples:
        return samples[schema["type"]]
    name = next(iter(schema.get("properties", ())), None)
    return with_sample(None, schema, (name,)) if name else {"a": "b"}


def depth_of(value, path):
    """How much of the way to a field an example has."""
    value = value[0] if isinstance(value, list) and value else value
    return (
        1 + depth_of(value[path[0]], path[1:])
        if path and isinstance(value, dict) and value.get(path[0])
        else 0
    )


def schema_of(kind, request):
    if kind in flux.definitions():
        return flux.spec_schema(flux.definitions()[kind])
    file = request.getfixturevalue("corpus") / f"argo-cd/manifests/crds/{kind.lower()}-crd.yaml"
    return flux.spec_schema(yaml.load(file.read_text(), yaml.CSafeLoader))


@pytest.mark.parametrize("kind", HARMLESS)
def test_every_field(kind, result_of, request):
    schema, harmless = schema_of(kind, request), HARMLESS[kind]
    examples = [each for each in EXAMPLES if each[0]["kind"] == kind]
    results = [result_of(each) for each in examples]
    unaccounted, refused = [], set()

    def result_with(example, spec):
        return result_of([example[0] | {"spec": spec}, *example[1:]])

    for path, _ in fields_of(schema, harmless):
        name, pairs = ".".join(path), list(zip(examples, results, strict=True))
        if any(path[:length] in refused for length in range(len(path))):
            continue
        if holders := [(e, r) for e, r in pairs if without(e[0]["spec"], path) != e[0]["spec"]]:
            counts = any(result_with(e, without(e[0]["spec"], path)) != r for e, r in holders)
            is_right = counts != (name in harmless)
        else:
            example, result = max(
                pairs,
                key=lambda pair: (
                    depth_of(pair[0][0]["spec"], path),
                    not any(pair[1].problems),
                ),
            )
            now = result_with(example, with_sample(example[0]["spec"], schema, path))
            problems = [
                (side.problems, [b for b in side.builds if isinstance(b, str)])
                for side in (now, result)
            ]
            is_right = now == result if name in harmless else problems[0] != problems[1]
            refused |= (
                {path[:n] for n in (1, 2) if f".{path[n - 1]} is not supported" in str(problems[0])}
                if path[1:]
                else set()
            )
        unaccounted += [name] * (not is_right)
    assert not unaccounted, (unaccounted, [each.problems for each in results])
