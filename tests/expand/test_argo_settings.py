"""argocd-cm: each setting that alters an Application's result is honoured, or is reported."""

import pytest
import yaml

from core.config.values import IgnoreRule, Selection
from core.model.errors import InputError
from core.model.keys import ObjectKey
from core.projects.argo.exclusions import doubts_about, is_excluded
from core.projects.cluster_objects import Unanswered
from core.projects.last_expansion import take_ready
from core.projects.source import ProjectSource
from core.session.configs import read_config
from tests.expand.declaring import HERE, app_project, application, settings, write_chart
from tests.support.argo_cd import labelled
from tests.support.site import placed

WEB = ObjectKey("apps", "Deployment", "web", "web")
IGNORE = "resource.customizations.ignoreDifferences"
OPTIONS = "kustomize.buildOptions"


@pytest.fixture
def found(repo):
    """The project of one Application, beside an Argo CD with these settings."""

    def find(data, *others, status=None, is_running=True, spec=None, **flags):
        body = application("web", **spec or {})
        repo.write("root/all.yaml", [body, *others])

        def read(_, path):
            if path.endswith("/namespaces/argocd/configmaps/argocd-cm"):
                if data is None:
                    raise Unanswered("forbidden", is_forbidden=True)
                texts = {k: v if isinstance(v, str) else yaml.safe_dump(v) for k, v in data.items()}
                return settings("argocd-cm", "argocd", **texts)
            if path.endswith("/applications/web") and is_running:
                return body | {"status": status or {}}
            return None

        selection = Selection(source=str(repo.path / "root"), project="web", **flags)
        config = read_config(selection, cluster=read)
        (project,) = config.projects
        return ProjectSource(
            selection, config, project, take_ready=lambda: take_ready(selection, project)
        )

    repo.write("web/a.yaml", settings("a"))
    repo.write("web/kustomization.yaml", {"resources": ["a.yaml"]})
    return find


def names(source):
    return [m.body["metadata"]["name"] for m in source.build(source.snapshot()).manifests]


@pytest.mark.parametrize(
    ("key", "entries", "excluded"),
    [
        ("exclusions", [{"apiGroups": ["", "discovery.k8s.io"], "kinds": ["Endpoints"]}], False),
        ("exclusions", [{"apiGroups": ["ap*"]}], True),
        ("exclusions", [{"kinds": ["Deploy*"]}], False),
        ("exclusions", [{"kinds": ["*"], "clusters": [HERE]}], True),
        ("exclusions", [{"kinds": ["*"], "clusters": ["https://other"]}], False),
        ("inclusions", [{"kinds": ["Service"]}], True),
        ("inclusions", [{"kinds": ["Service"]}, {"apiGroups": ["apps"]}], False),
        ("inclusions", [{"kinds": ["Service"], "clusters": ["https://other"]}], False),
    ],
)
def test_exclusions(found, key, entries, excluded):
    source = found({f"resource.{key}": entries}).project.declared_source
    assert is_excluded(source, WEB) is excluded
    assert is_excluded(source, ObjectKey("coordination.k8s.io", "Lease", "web", "web"))
    assert not list(doubts_about(source, [WEB]))


def test_ignored_fields_hold_while_argo_cd_has_it(found):
    older = {"Service": {"ignoreDifferences": "jsonPointers: [/spec/type]", "health.lua": "x"}}
    data = {
        "resource.customizations": older,
        f"{IGNORE}.all": {"managedFieldsManagers": ["scaler"]},
        f"{IGNORE}.apps_Deployment": {"jqPathExpressions": [".spec.replicas"]},
        "resource.customizations.ignoreResourceUpdates.all": {"jsonPointers": ["/status"]},
        "application.instanceLabelKey": "example.com/app",
    }
    assert set(found(data).project.ignore_differences) == {
        IgnoreRule(json_pointers=("/metadata/labels/example.com~1app",)),
        IgnoreRule("Service", "", json_pointers=("/spec/type",)),
        IgnoreRule("*", "*", managed_fields_managers=("scaler",)),
        IgnoreRule("Deployment", "apps", json_pointers=("/spec/replicas",)),
    }
    assert not found(data, is_running=False).project.ignore_differences
    assert not found(data, inventory_policy="adopt_all").project.ignore_differences


@pytest.mark.parametrize(
    ("data", "doubt"),
    [
        (None, "argocd-cm cannot be read"),
        ({"resource.exclusions": "kinds: ["}, "resource.exclusions in argocd-cm is malformed"),
        ({"resource.exclusions": [{"clusters": ["https://*.eu"]}]}, "in some clusters"),
        ({f"{IGNORE}.apps_Deployment": {"jqPathExpressions": [".a | .b"]}}, "more than a path"),
        ({f"{IGNORE}.Service": {"jqPathExpressions": [".a | .b"]}}, ""),
    ],
)
def test_what_is_not_known_is_said(found, data, doubt):
    source = found(data, spec={"destination": {"name": "eu"}}).project.declared_source
    said = "".join(doubts_about(source, [WEB]))
    assert doubt in said and bool(said) == bool(doubt) and not is_excluded(source, WEB)


def test_kustomize_may_be_told_to_load_any_file(found, repo):
    repo.write("shared.yaml", settings("shared"))
    repo.write("web/kustomization.yaml", {"resources": ["../shared.yaml"]})
    with pytest.raises(InputError, match="outside the kustomization's folder"):
        names(found({}))
    options = "--enable-helm --helm-command x --load-restrictor LoadRestrictionsNone"
    assert names(found({OPTIONS: options})) == ["shared"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({OPTIONS: "--enable-managedby-label"}, "--enable-managedby-label in argocd-cm"),
        ({"kustomize.enable": "false"}, "turns kustomize off"),
    ],
)
def test_a_build_that_would_differ_is_a_problem(found, data, cause):
    with pytest.raises(InputError, match=cause):
        names(found(data))
    assert names(found(data, is_running=False)) == ["a"]


def test_an_option_for_helm_counts_where_there_is_a_chart(found, repo):
    write_chart(repo, "web/charts/shop")
    repo.write("web/kustomization.yaml", {"helmCharts": [{"name": "shop"}]})
    with pytest.raises(InputError, match="--helm-command"):
        names(found({OPTIONS: "--enable-helm --helm-command=wrapper"}))


def test_the_settings_are_beside_the_app_project(repo):
    def read(_, path):
        if "/appprojects?" in path:
            return {"items": [placed(app_project("default"), "gitops")]}
        if path.endswith("/namespaces/gitops/configmaps/argocd-cm"):
            return settings("argocd-cm", "gitops", **{"helm.enable": "false"})
        return None

    repo.write("root/all.yaml", application("web"))
    (project,) = read_config(
        Selection(str(repo.path / "root"), project="web"), cluster=read
    ).projects
    assert project.declared_source.settings.disabled_tools == {"helm"}


def test_a_plugin_that_no_application_names(found):
    assert "plugin" in found({}, status={"sourceType": "Plugin"}).project.found.problem
    assert not found({}, status={"sourceType": "Kustomize"}).project.found.problem


def test_a_global_project_adds_its_rules(found):
    window = {"kind": "deny", "schedule": "0 0 * * *", "duration": "1h", "applications": ["*"]}
    shared = app_project("shared", syncWindows=[window], sourceRepos=["https://more"])
    data = {
        "globalProjects": [{"projectName": "shared", "labelSelector": {"matchLabels": {"a": "b"}}}]
    }
    assert not found(data, shared, app_project("default")).project.sync_windows
    project = found(data, shared, labelled(app_project("default"), {"a": "b"})).project
    assert [each.schedule for each in project.sync_windows] == ["0 0 * * *"]
    assert project.declared_source.app_project["sourceRepos"] == ["*", "https://more"]
