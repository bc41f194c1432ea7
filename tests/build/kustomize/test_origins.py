"""Each field knows the file and line that last set it."""

import pytest

from core.build.explain import explain
from core.build.files import FileCache
from core.build.values import Build, Manifest, Origin
from core.yamlio import load_documents
from tests.build.kustomize.overlays import Overlays
from tests.build.kustomize.peer import FAILS, build, ours, write

FILES = {
    "base/kustomization.yaml": """\
resources: [web.yaml]
configMapGenerator:
- name: conf
  envs: [conf.env]
  files: [motd]
  literals:
  - KEPT=base
  - CHANGED=base
""",
    "base/conf.env": "# settings\n\nFROM_ENV=1\n",
    "base/motd": "hello\nworld\n",
    "base/web.yaml": """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  minReadySeconds: 5
  template:
    spec:
      containers:
      - name: app
        image: app:1
        args:
        - first
        - second
        - third
        envFrom:
        - configMapRef:
            name: conf
      - name: side
        image: side:1
        tty: true
        workingDir: unset
""",
    "part/kustomization.yaml": """\
kind: Component
commonAnnotations:
  owner: ops
""",
    "prod/side.yaml": """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  minReadySeconds: 5
  template:
    spec:
      containers:
      - name: extra
        image: extra:1
      - name: side
        image: side:2
""",
    "prod/kustomization.yaml": """\
resources: [../base]
components: [../part]
namespace: shop
namePrefix: prod-
labels:
- pairs:
    env: prod
replicas:
- name: web
  count: 3
images:
- name: app
  newTag: "2"
configMapGenerator:
- name: conf
  behavior: merge
  literals:
  - CHANGED=prod
patches:
- path: side.yaml
- target: {kind: Deployment}
  patch: |-
    - op: remove
      path: /spec/template/spec/containers/2/args/0
    - op: add
      path: /spec/template/spec/containers/2/args/1
      value: inserted
replacements:
- source: {kind: ConfigMap, fieldPath: data.KEPT}
  targets:
  - select: {kind: Deployment}
    fieldPaths:
    - spec.template.spec.containers.[name=side].workingDir
""",
}
POD = ("spec", "template", "spec")
EXTRA, SIDE, APP = ((*POD, "containers", index) for index in range(3))
OVERLAY = "prod/kustomization.yaml"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(write(tmp_path_factory.mktemp("origins"), FILES), "prod")


@pytest.mark.parametrize(
    ("kind", "path", "origin"),
    [
        ("Deployment", (), "base/web.yaml:1"),
        ("Deployment", ("kind",), "base/web.yaml:2"),
        ("Deployment", ("metadata", "name"), f"{OVERLAY}:4"),
        ("Deployment", ("metadata", "namespace"), f"{OVERLAY}:3"),
        ("Deployment", ("metadata", "labels", "env"), f"{OVERLAY}:7"),
        ("Deployment", ("metadata", "annotations", "owner"), "part/kustomization.yaml:3"),
        ("Deployment", ("spec", "replicas"), f"{OVERLAY}:10"),
        ("Deployment", ("spec", "minReadySeconds"), "prod/side.yaml:6"),
        ("Deployment", ("spec", "absent", 3), "base/web.yaml:5"),
        ("Deployment", (*EXTRA, "image"), "prod/side.yaml:11"),
        ("Deployment", (*SIDE, "name"), "base/web.yaml:20"),
        ("Deployment", (*SIDE, "image"), "prod/side.yaml:13"),
        ("Deployment", (*SIDE, "tty"), "base/web.yaml:22"),
        ("Deployment", (*SIDE, "workingDir"), f"{OVERLAY}:33"),
        ("Deployment", (*APP, "image"), f"{OVERLAY}:13"),
        ("Deployment", (*APP, "args", 0), "base/web.yaml:15"),
        ("Deployment", (*APP, "args", 1), f"{OVERLAY}:27"),
        ("Deployment", (*APP, "args", 2), "base/web.yaml:16"),
        ("Deployment", (*APP, "envFrom", 0, "configMapRef", "name"), f"{OVERLAY}:15"),
        ("ConfigMap", ("data", "FROM_ENV"), "base/conf.env:3"),
        ("ConfigMap", ("data", "motd"), "base/motd:1"),
        ("ConfigMap", ("data", "KEPT"), "base/kustomization.yaml:7"),
        ("ConfigMap", ("data", "CHANGED"), f"{OVERLAY}:18"),
    ],
)
def test_origin_of_a_field(built, kind, path, origin):
    manifest = next(manifest for manifest in built.manifests if manifest.body["kind"] == kind)
    assert str(built.locate(manifest, path)) == origin


def test_origins_hold_after_the_files_change(tmp_path):
    built = build(write(tmp_path, FILES), "prod")
    (tmp_path / "base/web.yaml").write_text("gone")
    assert str(built.locate(built.manifests[1], (*SIDE, "tty"))) == "base/web.yaml:22"


def test_a_rebuild_parses_only_the_changed_file_and_leaves_the_cache_as_it_was(tmp_path):
    files = FileCache()
    first = ours(write(tmp_path, FILES), "prod", files=files)
    parses = files.parses
    assert ours(tmp_path, "prod", files=files) == first
    assert files.parses == parses
    write(tmp_path, {"prod/side.yaml": FILES["prod/side.yaml"].replace("side:2", "side:3")})
    assert ours(tmp_path, "prod", files=files) == first.replace("side:2", "side:3")
    assert files.parses == parses + 1


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def test_in_random_overlays_a_field_of_a_pod_points_at_a_line_that_sets_it(tmp_path):
    checked = 0
    for seed in range(40):
        root = write(tmp_path / str(seed), Overlays(seed).tree())
        if ours(root, "top") == FAILS:
            continue
        built = build(root, "top")
        for manifest in built.manifests:
            for path, value in leaves(manifest.body):
                origin = built.locate(manifest, path)
                if path[-1] in ("containerPort", "port", "protocol", "cpu"):
                    line = (root / origin.file).read_text().split("\n")[origin.line - 1]
                    assert f"{path[-1]}: {value}" in line.replace('"', ""), (seed, path)
                    checked += 1
    assert checked > 100


def test_explain_prints_the_object_with_an_origin_on_each_line(built):
    for manifest in built.manifests:
        text = explain(built, manifest, manifest.body, lambda origin: f"{origin} abc")
        assert load_documents(text, "explained")[0].value == manifest.body
        bare = [line.strip() for line in text.splitlines() if not line.endswith(" abc")]
        assert bare in ([], ["hello", "world"])
    line = next(line for line in text.splitlines() if "replicas" in line)
    assert line.split() == ["replicas:", "3", "#", f"{OVERLAY}:10", "abc"]


def test_explain_prints_what_it_is_shown_for_any_build():
    manifest = Manifest({"data": {"key": "hunter2"}, "rows": [[1], {}]}, Origin("a\nb.yaml", 4))
    shown = {"data": {"key": "***"}, "rows": [[1], {}]}
    text = explain(Build((manifest,), lambda found, _: found.origin), manifest, shown, str)
    assert load_documents(text, "explained")[0].value == shown
    assert [line.endswith("# a\\nb.yaml:4") for line in text.splitlines()] == [True] * 5
