"""A chart sees its cluster when it is planned."""

import json
import os
import urllib.error
import urllib.request
from types import SimpleNamespace

import pytest

from core.build.helm.gateway import Api, Gateway, Reads
from core.cluster.values import Discovery
from core.model.errors import ClusterError
from tests.support.charts import KEPT_PASSWORD, facts, helm_hook, password, write_chart
from tests.support.manifests import manifest, pod
from tests.support.projects import open_project
from tests.support.site import config_map, definition, secret
from tests.support.sops import AgeKey

RANDOM_SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: {{ .Values.password | default (randAlphaNum 20) }} }
"""


@pytest.fixture
def renders(tool, tmp_path, monkeypatch):
    """renders() is how often helm rendered since the last call."""
    (program := tmp_path / "bin/helm").parent.mkdir()
    log = tmp_path / "helm.log"
    program.write_text(f'#!/bin/sh\necho "$1" >> {log}\nexec {tool("helm")} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)

    def count():
        commands = log.read_text().split()
        log.write_text("")
        return commands.count("template")

    return count


def test_a_password_is_generated_once_and_an_unchanged_chart_renders_once(site, renders, audit):
    copy = facts(url='dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "other")')
    site.kube.apply(secret("other", password="looked-up-value"), namespace=site.namespace)
    test_pod = helm_hook(pod("test"), "test")
    test_pod["metadata"]["name"] = "test-{{ randAlpha 5 | lower }}"
    write_chart(site.repo, KEPT_PASSWORD, copy, test_pod)
    plan = site.plan(code=1)
    assert next(task["notes"] for task in plan["tasks"] if task["name"] == "db") == [
        "rendered by templates/0.yaml",
        "generated anew by each render of the chart: data.password",
    ]
    assert "looked-up-value" not in str(plan)
    site.run("sync", "--approve", plan["digest"]).expect(0)
    first = password(site)
    renders(), audit.clear()
    site.plan("--read-only", code=0)
    assert renders() == 1
    assert not audit.writes(user=site.kube.sandbox.user)
    site.sync("--set", "size=large")
    assert password(site) == first


def test_a_second_plan_renders_once_and_so_does_a_password_that_changes_its_form(site, renders):
    write_chart(site.repo, config_map("app"))
    site.plan(), renders()
    site.plan()
    assert renders() == 1
    found = '{{ with lookup "v1" "Secret" .Release.Namespace "db" }}data: {{ toJson .data }}'
    made = "{{ else }}stringData: {password: {{ randAlpha 9 }} }{{ end }}"
    write_chart(site.repo, RANDOM_SECRET.partition("stringData")[0] + found + made)
    site.sync(), renders()
    site.plan(code=0)
    assert renders() == 1
    write_chart(
        site.repo, '{{ fail (lookup "v1" "Secret" .Release.Namespace "db").data.password }}'
    )
    said = site.run("plan").expect(2).text
    assert "templates/0.yaml" in said
    assert site.get("Secret", "db")["data"]["password"] not in said


@pytest.mark.parametrize("file", ["templates/a.yaml", "templates/crds/a.yaml"])
def test_an_api_that_does_not_answer_is_never_taken_for_absent(repo, file):
    write_chart(repo)
    repo.write(file, facts(has='.Capabilities.APIVersions.Has "metrics.k8s.io/v1beta1"'))
    project = open_project(repo.path)
    cluster = SimpleNamespace(discovery=lambda: Discovery([], {"metrics.k8s.io"}))
    with pytest.raises(ClusterError, match=r"asks whether metrics\.k8s\.io is served"):
        project.build(project.snapshot(), cluster=cluster)


def test_a_chart_sees_the_crds_of_a_later_chart(site):
    group = f"{site.namespace}.example.com"
    write_chart(site.repo, facts(has=f'.Capabilities.APIVersions.Has "{group}/v1"'), folder="a")
    write_chart(site.repo, definition(group), folder="b", name="operator")
    site.configure(paths=[{"glob": "a/Chart.yaml"}, {"glob": "b/Chart.yaml"}])
    site.sync("--only", "ConfigMap/facts")
    assert site.get("ConfigMap", "facts")["data"] == {"has": "true"}


def test_a_secret_that_each_render_would_overwrite_is_a_danger(site):
    write_chart(site.repo, RANDOM_SECRET)
    site.sync()
    first = password(site)
    refused = site.sync(code=1).text
    assert f"would overwrite password of Secret {site.namespace}/db" in refused
    assert "To pin it" in refused
    assert password(site) == first
    site.configure(ignore_differences=[{"kind": "Secret", "json_pointers": ["/data/password"]}])
    site.plan(code=0)
    site.configure()
    digest = site.plan("--allow-dangerous")["digest"]
    site.run("sync", "--allow-dangerous", "--approve", digest).expect(0)
    assert password(site) != first


def test_the_digest_passes_over_what_is_generated_and_binds_the_rest(site):
    def chart(line):
        text = f'printf "{line}\\nnonce: %s" (randAlpha 9)'
        named = helm_hook("run-{{ randAlpha 5 | lower }}", "pre-upgrade")
        write_chart(site.repo, facts(file=text, at="now | unixEpoch"), named)

    chart("one")
    site.sync()
    chart("two")
    assert site.changes("ConfigMap/facts")[1][2] == "two\n(generated)"
    digest = site.plan()["digest"]
    chart("three")
    assert "the content in Git changed" in site.run("sync", "--approve", digest).expect(1).text
    chart("two")
    site.run("sync", "--approve", digest).expect(0)


def test_capabilities_are_the_clusters_with_the_crds_of_the_same_sync(site, neighbour):
    group = f"{site.namespace}.example.com"
    has = '.Capabilities.APIVersions.Has "{}"'.format
    seen = facts(
        version=".Capabilities.KubeVersion.Version",
        kind=has("apps/v1/Deployment"),
        removed=has("policy/v1beta1"),
        shipped=has(f"{group}/v1/Widget"),
        templated=has(f"{group}/v1/Gadget"),
        widgets=f'len (lookup "{group}/v1" "Widget" "" "absent")',
    )
    site.repo.write("crds/widget.yaml", definition(group))
    gadget = manifest(f"{group}/v1", "Gadget", "one")
    write_chart(site.repo, seen, definition(group, "Gadget"), gadget)
    site.sync()
    assert site.get("ConfigMap", "facts")["data"] == {
        "version": site.kube.request("GET", "/version")["gitVersion"],
        "kind": "true",
        "removed": "false",
        "shipped": "true",
        "templated": "true",
        "widgets": "0",
    }
    site.plan(code=0)
    neighbour.repo.write("crds/widget.yaml", definition(group))
    write_chart(neighbour.repo, config_map("second"), name="second")
    neighbour.sync()
    assert neighbour.actions() == {}
    for kind in ("widgets", "gadgets"):
        site.kube.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind}.{group}")


def test_the_revision_goes_up_with_the_inputs_and_not_with_each_sync(site):
    write_chart(site.repo, facts(revision=".Release.Revision", size=".Values.size"))
    site.sync()
    site.repo.write("README.md", "no part of the chart")
    site.plan(code=0)
    site.sync("--set", "size=large")
    assert site.get("ConfigMap", "facts")["data"] == {"revision": "2", "size": "large"}
    site.plan("--set", "size=large", code=0)


def test_a_lookup_that_is_denied_is_never_taken_for_absent(site):
    write_chart(site.repo, KEPT_PASSWORD)
    viewer = site.kube.kubeconfig_for("view")
    said = site.run("plan", kubeconfig=viewer.__fspath__()).expect(2).text
    assert "the chart shop cannot read the cluster" in said
    assert 'secrets "db" is forbidden' in said
    site.run("history", kubeconfig=viewer.__fspath__()).expect(0)


def test_values_from_the_cluster_in_their_order(site):
    write_chart(site.repo, facts(**{key: f".Values.{key}" for key in "abcde"}))
    site.repo.write("prod.yaml", dict.fromkeys("abcde", "file"))
    mine = site.repo.write("../mine.yaml", dict.fromkeys("de", "flag-f"))
    source = {"kind": "Secret", "name": "values"}
    options = {"values_files": ["prod.yaml"], "values_from": [source]}
    site.configure(helm=options | {"values": dict.fromkeys("cde", "inline")})
    assert f"Secret {site.namespace}/values does not exist" in site.run("plan").expect(2).text
    assert "values in Secret values are left out" in site.run("build").expect(0).err
    stored = json.dumps(dict.fromkeys("bcde", "from-the-secret"))
    site.kube.apply(secret("values", **{"values.yaml": stored}), namespace=site.namespace)
    site.sync("-f", mine, "--set", "e=flag-set")
    values = list(site.get("ConfigMap", "facts")["data"].values())
    assert values == ["file", "from-the-secret", "inline", "flag-f", "flag-set"]


class Recorder:
    def __init__(self):
        self.paths = []

    def get(self, path):
        self.paths.append(path)
        return {"kind": "Pod"}


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "{own}/api/v1/namespaces/a/pods/b", 200),
        ("GET", "{own}/api/v1/namespaces/a/pods/b/exec", 404),
        ("GET", "{own}/api/v1/nodes/b", 404),
        ("GET", "{bare}/api/v1/namespaces/a/pods/b", 403),
        ("DELETE", "{own}/api/v1/namespaces/a/pods/b", 501),
        ("POST", "{own}/api/v1/namespaces/a/pods", 501),
    ],
)
def test_the_gateway_passes_on_plain_reads_alone(method, path, status, tmp_path):
    cluster = Recorder()
    with Gateway(Reads(cluster), [Api("v1", "Pod", "pods", True)], []).serving(tmp_path) as config:
        own = json.loads(config.read_text())["clusters"][0]["cluster"]["server"]
        url = path.format(own=own, bare=own.rpartition("/")[0])
        try:
            reply = urllib.request.urlopen(urllib.request.Request(url, method=method))
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            assert reply.status == status
    assert len(cluster.paths) == (status == 200)


def test_sops_values_and_their_missing_key(site, tmp_path, home):
    key = AgeKey(tmp_path / "key")
    key.encrypt(site.repo.write("prod.yaml", {"token": "from-sops-values"}))
    site.configure(helm={"values_files": ["prod.yaml"]})
    write_chart(site.repo, facts(token=".Values.token"), config_map("old"))
    installed = key.install(home)
    site.sync()
    assert site.get("ConfigMap", "facts")["data"] == {"token": "from-sops-values"}
    installed.unlink()
    write_chart(site.repo, facts(token=".Values.token"))
    assert site.actions() == {"ConfigMap/facts": "unknown", "ConfigMap/old": "keep"}


def test_watch_moves_from_install_to_upgrade_and_follows_a_lookup(site):
    seen = 'dig "data" "key" "none" (lookup "v1" "ConfigMap" .Release.Namespace "other")'
    once = helm_hook(config_map("once"), "pre-install")
    write_chart(site.repo, KEPT_PASSWORD, facts(other=seen), once)
    with site.spawn("sync", "--watch", "--yes") as watch:
        watch.says("in sync at")
        before = password(site), site.uid("ConfigMap", "once")
        site.kube.apply(config_map("other", key="here"), namespace=site.namespace)
        site.kube.wait_for(lambda: site.get("ConfigMap", "facts")["data"] == {"other": "here"})
    assert (password(site), site.uid("ConfigMap", "once")) == before
