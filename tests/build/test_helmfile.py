"""Where the objects of a helmfile go, with the real helmfile."""

import pytest
import yaml

from tests.support.site import config_map

pytestmark = pytest.mark.usefixtures("tools_on_path")

TEMPLATES = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Values.name | default .Release.Name }}"}
data: {a: "{{ tpl (.Values.a | default "") . }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}", namespace: fixed}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{ .Release.Name }}"}
"""


def release(release_name, namespace=None, **values):
    place = {"namespace": namespace} if namespace else {}
    return {"name": release_name, "chart": "./chart", "values": [values], **place}


def write(site, tool, releases, *words, templates=TEMPLATES):
    site.repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "c", "version": "1.0.0"})
    site.repo.write("chart/templates/all.yaml", templates)
    site.repo.write("helmfile.yaml", {"releases": releases})
    site.configure(name="shop", command=[str(tool("helmfile")), "template", *words])


@pytest.mark.parametrize(
    ("releases", "words", "expected"),
    [
        (
            [release("a", "one"), release("b", "two"), release("c")],
            [],
            [("", "c", ""), ("one", "a", ""), ("two", "b", "")],
        ),
        (
            [release(name, name, name="same", a=a) for name, a in ("z1", "y2", "x2")],
            [],
            [("x", "same", "2"), ("y", "same", "2"), ("z", "same", "1")],
        ),
        ([release("a", "one"), release("b", "two")], ["-l", "name=b"], [("two", "b", "")]),
        ([release("a")], ["--namespace", "given"], [("given", "a", "")]),
    ],
    ids=["each its own", "one name in several", "a selector", "helmfile's flag"],
)
def test_an_object_goes_to_its_releases_namespace(offline, tool, releases, words, expected):
    write(offline, tool, releases, *words)
    built = list(yaml.safe_load_all(offline.run("build", "--allow-exec").expect(0).out))

    def of(kind):
        found = (each for each in built if each["kind"] == kind)
        return [(each["metadata"].get("namespace", ""), each) for each in found]

    maps = [(home, each["metadata"]["name"], each["data"]["a"]) for home, each in of("ConfigMap")]
    assert sorted(maps) == expected
    assert {home for home, _ in of("Secret")} == {"fixed"}
    assert {home for home, _ in of("ClusterRole")} == {""}


def test_an_object_whose_release_cannot_be_told_is_refused(offline, tool):
    random = "{{ randAlpha 20 }}"
    write(offline, tool, [release(name, name, name="same", a=random) for name in "ab"])
    done = offline.run("build", "--allow-exec").expect(2)
    assert "ConfigMap same (v1) names no namespace" in done.err and not done.out


def test_a_sync_puts_it_there_and_leaves_no_rendered_file(site, tool, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    other = site.kube.create_namespace()
    write(site, tool, [release("a", other)], templates=yaml.safe_dump(config_map("a")))
    site.commit()
    site.sync("--allow-exec")
    assert site.kube.get("v1", "ConfigMap", "a", other)
    assert site.get("ConfigMap", "a") is None
    assert not list(scratch.iterdir())
    site.plan("--allow-exec", code=0)
