"""Invented Kustomizations, here and in the real `flux build`: make flux-sweep."""

import json
import shutil
import subprocess

from core.yamlio import load_documents
from tests.expand.declaring import built, declared, kustomization, settings
from tests.expand.inventing import Referee, by_key, steps_for, with_steps
from tests.expand.test_flux import FORMS
from tests.support.flux import definitions, spec_schema
from tests.support.manifests import workload
from tests.sweeps.sweep import sweep

VALUES = [
    *("one.two.three", "LOUD", "3", "true", "", "a/b.c/d", "it's", "é.ü", "1e3", "null", "010"),
    *(
        "two words",
        "a: b",
        "[1, 2]",
        "x #y",
        '"quoted"',
        "back\\slash",
        "$other",
        "line\nbreak",
        "no",
    ),
]
TEXTS = [
    *FORMS,
    "${a#*/}",
    "${a%/*}",
    "${a##*}",
    "${a: -2}",
    "${a/.}",
    "${a,}",
    "${a:9}",
    "${a%%?}",
]
SETTINGS = (
    "{}",
    "{}",
    "v{}",
    "{} and {}",
    "{}: x",
    " {}",
    "{}\n",
    "{}\nmore",
    "* {}",
    "é{}",
    "{}\t",
)
_PATCH = "- {op: add, path: /spec/paused, value: true}"
_MERGE = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}"
_IMAGES = [
    {"name": "web", "newTag": "2"},
    {"name": "web", "newName": "other/web"},
    {"name": "mirror/web", "newTag": "3"},
    {"name": "web", "digest": "sha256:" + "a" * 64},
]
SAMPLES = {
    "targetNamespace": ["shop", "other"],
    "namePrefix": ["p-"],
    "nameSuffix": ["-s"],
    "components": ["../part", "../other", "../absent"],
    "images": _IMAGES,
    "patches": [
        {"target": {"kind": "Deployment"}, "patch": _PATCH},
        {"target": {"name": "w.*", "group": "apps"}, "patch": _MERGE},
        {"target": {"labelSelector": "absent=1"}, "patch": _PATCH},
        {"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /data, value: {p: '${a}'}}"},
    ],
    "labels": [{"team": "a"}, {"own": "over"}],
    "annotations": [{"note": "${a}"}, {"own": "over"}],
    "interval": ["5m"],
    "retryInterval": ["1m"],
    "timeout": ["2m"],
    # These are set below, or `flux build` does not read them.
    **dict.fromkeys(("postBuild", "sourceRef", "kubeConfig", "decryption", "suspend"), ()),
}
OWN_FIELDS = {
    "namespace": ["own"],
    "namePrefix": ["own-", 7],
    "images": [
        [each] for each in (*_IMAGES, {"name": "web", "newTag": 2}, {"name": "web", "newTag": 1.5})
    ],
    "commonAnnotations": [{"own": "a"}, {"count": 3, "on": True}],
    "labels": [[{"pairs": {"own": "a"}, "includeSelectors": True}]],
    "configMapGenerator": [
        [{"name": "made", "literals": ["a=${a}"]}],
        [{"name": "made", "envs": ["../outside.env"]}],
    ],
    "replicas": [[{"name": "web", "count": 4}]],
    "resources": [[], ["web.yaml"], ["web.yaml", "sub/whole"]],
}


class FluxRefuses(Exception):
    pass


def invent_case(chance):
    schema = spec_schema(definitions()["Kustomization"])
    steps = steps_for(chance, schema, SAMPLES, ("spec",), 0.25)
    if chance.random() < 0.7:
        given = {name: chance.choice(VALUES) for name in ("a", "B")}
        steps.append([["spec", "postBuild"], {"substitute": given}])
    for n in range(chance.randint(0, 3)):
        text = chance.choice(SETTINGS).format(chance.choice(TEXTS), chance.choice(TEXTS))
        steps.append([["widget", f"k{n}"], text])
    if chance.random() < 0.5:
        steps.append([["own", "resources"], ["web.yaml", "widget.yaml"]])
        steps += [
            [["own", k], chance.choice(v)] for k, v in OWN_FIELDS.items() if chance.random() < 0.25
        ]
    return [["Kustomization"], *steps]


def write_files(repo, given):
    shutil.rmtree(repo.path / "app", ignore_errors=True)
    web = workload("Deployment", "web", 1)
    web["spec"]["template"]["spec"]["containers"][0]["image"] = "web:0"
    repo.write("app/web.yaml", web)
    repo.write(
        "app/widget.yaml", declared("example.com/v1", "Widget", "widget", "shop", given["widget"])
    )
    repo.write("app/sub/loose.yml", settings("loose"))
    repo.write("app/sub/whole/listed.yaml", settings("listed"))
    repo.write("app/sub/whole/unlisted.yaml", settings("unlisted"))
    repo.write("app/sub/whole/kustomization.yaml", {"resources": ["listed.yaml"]})
    if given["own"]:
        repo.write("app/kustomization.yaml", given["own"])
    return repo.write("cluster/all.yaml", json.dumps(kustomization("app", **given["spec"])))


def flux_build(flux, repo, file):
    command = [flux, "build", "kustomization", "app", "--dry-run", "--path=./app"]
    done = subprocess.run(
        [*command, f"--kustomization-file={file}"], cwd=repo.path, capture_output=True, text=True
    )
    if done.returncode:
        raise FluxRefuses(done.stderr)
    bodies = [each.value for each in load_documents(done.stdout, "flux") if each.value]
    for metadata in (body["metadata"] for body in bodies):
        for mark in ("name", "namespace"):
            del metadata["labels"][f"kustomize.toolkit.fluxcd.io/{mark}"]
        if not metadata["labels"]:
            del metadata["labels"]
    return by_key(bodies)


def test_invented_kustomizations(repo, tool):
    repo.write("outside.env", "key=value\n")
    for name in ("part", "other"):
        repo.write(f"{name}/kustomization.yaml", {"kind": "Component", "resources": ["more.yaml"]})
        repo.write(f"{name}/more.yaml", settings(name))
    top = {"paths": [{"glob": "cluster/*"}], "expand": True}
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [top]}})
    referee = Referee()

    def play(case):
        file = write_files(
            repo, with_steps({"spec": {}, "widget": {"k": "v"}, "own": {}}, case[1:])
        )
        return referee.findings(
            "built",
            lambda: by_key(each.body for each in built(repo, "app").manifests),
            lambda: flux_build(tool("flux"), repo, file),
            FluxRefuses,
        )

    try:
        sweep(
            lambda chance: [invent_case(chance) for _ in range(8)],
            lambda cases: map(play, cases),
            [1, 2],
        )
    finally:
        referee.report()
    assert referee["built: equal"]
