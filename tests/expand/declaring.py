"""Argo CD's and Flux's objects, and short ways to what becomes of them."""

from core.config.values import Selection
from core.operations.discover import discover_projects
from core.projects.source import ProjectSource
from core.session.configs import read_config
from tests.support.argo_cd import ANYTHING
from tests.support.manifests import manifest

URL = "https://git.example.com/platform/shop.git"
HERE = "https://kubernetes.default.svc"


def declared(api_version, kind, name, namespace, spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def source(path, **fields):
    return {"repoURL": URL, "path": path, **fields}


def application(name, origin=None, **spec):
    given = {"sources": origin} if isinstance(origin, list) else {"source": origin or source(name)}
    spec = {"project": "default", "destination": {"server": HERE, "namespace": name}} | given | spec
    return declared("argoproj.io/v1alpha1", "Application", name, "argocd", spec)


def app_project(name, **spec):
    return declared("argoproj.io/v1alpha1", "AppProject", name, "argocd", ANYTHING | spec)


def application_set(generators, name, spec=None, **settings):
    plain = application("web")["spec"]
    template = {"metadata": {"name": name}, "spec": plain | (spec or {})}
    spec = {"generators": generators, "template": template, **settings}
    return declared("argoproj.io/v1alpha1", "ApplicationSet", "set", "argocd", spec)


def kustomization(name, path=None, **spec):
    usual = {"interval": "1h", "path": path or f"./{name}", "prune": True}
    usual["sourceRef"] = {"kind": "GitRepository", "name": "flux-system"}
    group = "kustomize.toolkit.fluxcd.io/v1"
    return declared(group, "Kustomization", name, "flux-system", usual | spec)


def release(name, namespace="shop", **spec):
    git = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    usual = {"interval": "1h", "chart": {"spec": {"chart": "./chart", "sourceRef": git}}}
    return declared("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, namespace, usual | spec)


def settings(name, namespace=None, kind="ConfigMap", **data):
    body = manifest("v1", kind, name, **{"data" if kind == "ConfigMap" else "stringData": data})
    return body | {"metadata": {"name": name, **({"namespace": namespace} if namespace else {})}}


def write_chart(repo, folder="chart"):
    """Its one ConfigMap shows the release and the values."""
    repo.write(f"{folder}/Chart.yaml", {"apiVersion": "v2", "name": "shop", "version": "1.0.0"})
    repo.write(f"{folder}/values.yaml", {"a": "chart"})
    repo.write(
        f"{folder}/templates/shown.yaml",
        """\
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Release.Name }}"}
        data:
          namespace: "{{ .Release.Namespace }}"
          values: {{ toJson .Values | quote }}
        """,
    )


def discovered(repo, **flags):
    found = discover_projects(Selection(source=str(repo.path), **flags))
    return {each.label: each for each in found}


def built(repo, name, **flags):
    selection = Selection(source=str(repo.path), project=name, **flags)
    config = read_config(selection)
    (project,) = config.projects
    opened = ProjectSource(selection, config, project)
    return opened.build(opened.snapshot(), to_print=True)


def objects(repo, name, **flags):
    return {m.body["metadata"]["name"]: m.body for m in built(repo, name, **flags).manifests}
