"""A base with two overlays, and a chart with two values files."""

import subprocess

import yaml

from tests.support.site import Site
from tests.support.tools import find_tool

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1  # enough for most
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: shop/web:1
        args: [--fast, --quiet]
        env:
        - {name: MODE, value: calm}
        - {name: COLOUR, value: red}
"""
TEMPLATE = (
    WEB.replace("replicas: 1", "replicas: {{ .Values.replicaCount }}").replace(
        "shop/web:1",
        '"{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"',
    )
    + "        {{- with .Values.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}\n"
    + "        resources: {{ toJson .Values.resources }}\n"
)
VALUES = 'replicaCount: 1\nimage:\n  repository: shop/web\n  tag: ""\nextraEnv: []\nresources: {}\n'


def overlays(repo, prod="", staging=""):
    repo.write("base/web.yaml", WEB)
    repo.write("base/kustomization.yaml", "resources: [web.yaml]\n")
    for name, rest in (("prod", prod), ("staging", staging)):
        repo.write(f"{name}/kustomization.yaml", f"resources:\n- ../base\n{rest}")
    repo.commit()


def tagged(tag):
    return f"images:\n- name: shop/web\n  newTag: {tag}  # released\n"


def chart(repo, **values_files):
    repo.write(
        "chart/Chart.yaml",
        {"apiVersion": "v2", "name": "web", "version": "1.0.0", "appVersion": "1"},
    )
    repo.write("chart/values.yaml", VALUES)
    repo.write("chart/templates/web.yaml", TEMPLATE)
    for name, text in values_files.items():
        repo.write(f"chart/values-{name}.yaml", text)
    repo.commit()


def container(body):
    return body["spec"]["template"]["spec"]["containers"][0]


def in_container(**fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": "web", **fields}]}}}}


def kustomized(folder, kind="Deployment"):
    done = subprocess.run(
        [find_tool("kustomize"), "build", folder], capture_output=True, check=True
    )
    return next(each for each in yaml.safe_load_all(done.stdout) if each["kind"] == kind)


def changes(repo):
    """Each uncommitted file, with its removed and added lines."""
    found = {}
    for name in repo.git("diff", "--name-only").splitlines():
        lines = repo.git("diff", "-U0", "--", name).splitlines()[4:]
        found[name] = [line for line in lines if line[0] in "+-"]
    assert repo.git("ls-files", "--others", "--exclude-standard") == ""
    return found


class Folder(Site):
    def __init__(self, site, folder, *flags):
        super().__init__(site.repo, site.namespace, site.kube)
        self.folder, self.flags = folder, [*site.flags, *flags]

    def words(self, command, *args, kubeconfig=None):
        return [command, str(self.repo.path / self.folder), *super().words(command, *args)[2:]]

    def capture(self, *args, code=0):
        return self.run("capture", "--yes", *args).expect(code)

    def edit_web(self, patch, **options):
        self.edit("Deployment", "web", patch, type="strategic", **options)


def application(repo, name, **source):
    destination = {"server": "https://kubernetes.default.svc", "namespace": name}
    spec = {
        "project": "default",
        "destination": destination,
        "source": {"repoURL": repo.url, **source},
    }
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name},
        "spec": spec,
    }


def helm_release(**spec):
    head = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}
    return head | {"metadata": {"name": "web", "namespace": "shop"}, "spec": spec}


def flux_overlays(repo, source, wanted, staging):
    wanted |= {"sourceRef": {"kind": source["kind"], "name": "charts"}}
    source |= {
        "apiVersion": "source.toolkit.fluxcd.io/v1",
        "metadata": {"name": "charts", "namespace": "shop"},
    }
    repo.write("apps/base/web.yaml", [source, helm_release(interval="1h", chart={"spec": wanted})])
    repo.write("apps/base/kustomization.yaml", {"resources": ["web.yaml"]})
    repo.write("apps/staging/web.yaml", helm_release(**staging))
    repo.write(
        "apps/staging/kustomization.yaml",
        {"resources": ["../base"], "patches": [{"path": "web.yaml"}]},
    )
    for name in ("prod", "dr"):
        repo.write(f"apps/{name}/kustomization.yaml", {"resources": ["../base"]})
    repo.commit()
