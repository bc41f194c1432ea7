"""Invented Applications and ApplicationSets, here and in the real Argo CD: make argo-cd-sweep."""

import itertools
import json

import pytest

from tests.argo_cd.peer import applications_by, objects_by, served, specs
from tests.expand.argo_cases import generated, write_files
from tests.expand.declaring import HERE, URL, application, application_set, built, settings, source
from tests.expand.inventing import Referee, by_key, invented, steps_for, with_steps
from tests.support.argo_cd import API, Refusal
from tests.support.site import Site
from tests.sweeps.sweep import Finding, gist, sweep

TEXTS = [
    *("plain", "1", "true", "null", "007", "1.5", "", "a,b", "a\\,b", "{x,y}", '"quoted"', "a:b"),
    *("$ARGOCD_APP_NAME", "${ARGOCD_APP_NAMESPACE}-x", "pa$$word", "$1st", "$HOME", "a b", "5$"),
    *("$ARGOCD_APP_REVISION_SHORT", "$ARGOCD_APP_SOURCE_PATH", "$ARGOCD_APP_PROJECT_NAME"),
]
_PATCH = "- {op: add, path: /spec/minReadySeconds, value: 3}"
_MERGE = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}"
SOURCE_SAMPLES = {
    "include": [
        "*.yaml",
        "{top,sub/*}.y*ml",
        "sub/*",
        "*.{yml,json}",
        "[s-t]*",
        "**/deep.yml",
        "?op.yaml",
    ],
    "exclude": ["sub/*", "top.yaml", "{.dot/*,values.yaml}", "*.json", "[!t]*"],
    "extVars": [{"name": "name", "value": text} for text in ("a", "$ARGOCD_APP_NAME")],
    "tlas": [{"name": "num", "value": "2", "code": True}, {"name": "num", "value": "2"}],
    "libs": ["lib", "lib", "/lib"],
    "valueFiles": [
        *(
            "prod.yaml",
            "prod-1.yaml",
            "prod-2.yaml",
            "prod-*.yaml",
            "prod-[2-9].yaml",
            "values.yaml",
        ),
        *("../shared/values.yaml", "/shared/values.yaml", "envs/**/*.yaml", "envs/*/a.yaml"),
        *("prod-?.yaml", "envs/{b,a}*.yaml", "$values/shared/values.yaml", "absent.yaml"),
    ],
    "values": ["b: text", "a: null", "deep: {x: 1}\nlist: [1, 2]", "big: 12345678"],
    "valuesObject": [{}, {"b": "object"}, {"a": None}, {"deep": {"y": False, "z": 0}}, {"f": 1.5}],
    "parameters": [
        {"name": name, "value": text, **flag}
        for (name, text), flag in itertools.product(
            zip(itertools.cycle(("a", "p.q", "arr[1]", "dot\\.ted", "w")), TEXTS),
            ({}, {"forceString": True}),
        )
    ],
    "fileParameters": [{"name": "file", "path": p} for p in ("prod.yaml", "../lib/x.libsonnet")],
    "releaseName": ["other", "a.b"],
    "namespace": ["default"],
    "helm.kubeVersion": ["1.29.0", "v1.30.2"],
    "helm.apiVersions": ["example.com/v1", "example.com/v1/Widget"],
    "helm.version": ["v3"],
    "namePrefix": ["p-", ""],
    "nameSuffix": ["-s"],
    "images": [
        *("web:2", "mirror/web:2", "web=other/web", "web=other/web:3", "web=*:4", "web=z/web:*"),
        *("web@sha256:" + "a" * 64, "web=*@sha256:" + "b" * 64, "z/web:5", "web=host:5000/web:6"),
        *("other/web=third:$ARGOCD_APP_NAME", "mirror/web=*:7", "web:8@sha256:" + "c" * 64),
    ],
    "replicas": [{"name": "web", "count": count} for count in (0, 2, "3")],
    "commonLabels": [{"team": "a"}, {"tier": "$ARGOCD_APP_NAME"}, {"own": "b", "x/y": "c"}],
    "commonAnnotations": [{"note": text} for text in TEXTS] + [{"own": "again"}],
    "components": ["../part", "../part", "../absent"],
    "patches": [
        {"target": {"kind": "Deployment"}, "patch": _PATCH},
        {"target": {"name": "w.*"}, "patch": _MERGE},
        {"patch": _MERGE},
    ],
}
FOLDERS = {
    "directory": ["plain", "mixed", "code"],
    "helm": ["chart", "rich"],
    "kustomize": ["overlay", "labelled"],
}
ELEMENTS = [
    {"n": "a", "tier": "gold"},
    {"n": "b", "tier": "free", "values": {"v": "1"}},
    {"n": "blog", "tier": "", "json": '[1, {"k": 2}]'},
    {"n": "old", "tier": "free", "values": {"w": "2"}, "json": '{"k": "v"}'},
]
GO_ELEMENTS = [
    {"n": "c", "count": 3000000, "on": False, "team": {"tier": "own", "size": 0}},
    {"n": "d", "count": 0, "on": True, "list": ["x", "y"], "tier": None},
]
PLAIN_TERMS = [
    *("{{n}}", "{{ tier }}", "{{values.v}}", "{{path}}", "{{path[0]}}", "{{path.basename}}"),
    *("{{team.size}}", "{{team.tier}}", "{{name}}", "{{server}}", "{{metadata.labels.env}}"),
    *("{{absent}}", "{{at.path.filenameNormalized}}", "{{project}}", "{{nameNormalized}}"),
]
GO_TERMS = [
    *("{{ .n }}", "{{ .count }}", "{{ .on }}", '{{ .team.tier | default "none" }}', "{{ .path }}"),
    *('{{ dig "team" "size" 9 . }}', "{{ if .on }}y{{ else }}n{{ end }}", "{{ toJson .list }}"),
    *('{{ .json | default "{}" | fromJson | toJson }}', "{{ .values.v }}", "{{ .a.b.c }}"),
    *("{{ range .list }}{{ . }}{{ $.n }}{{ end }}", '{{ index . "tier" }}', "{{ toYaml .team }}"),
    *('{{ .path.basename | default "X y" | normalize }}', "{{ .metadata.labels.env }}"),
    *('{{ slugify 8 (print "Fix the bug " .n) }}', "{{ with .team }}{{ .size }}{{ end }}"),
    *("{{ $t := .team }}{{ $t.tier | quote }}", '{{ (fromYaml "a: [1]").a }}', "{{ toJson . }}"),
    *('{{ "a.b .c" }}{{/* .x.y */}}', "{{ .at.path.filename }}", "{{ .name }} {{ .project }}"),
]
_SELECTORS = [
    {"matchLabels": {"tier": "free"}},
    {"matchLabels": {"env": "prod"}},
    {"matchExpressions": [{"key": "n", "operator": "NotIn", "values": ["a"]}]},
    {"matchExpressions": [{"key": "team.size", "operator": "In", "values": ["2", "0"]}]},
    {"matchExpressions": [{"key": "values.v", "operator": "DoesNotExist"}]},
]
_OWN_TEMPLATES = [
    {"metadata": {}, "spec": {"source": {"path": "own", "helm": {"valuesObject": {"z": 0}}}}},
    {"metadata": {}, "spec": {"syncPolicy": {"automated": {"enabled": False, "prune": False}}}},
    {
        "metadata": {},
        "spec": {"destination": {"namespace": ""}, "source": {"helm": {"skipCrds": False}}},
    },
]


def write_more_files(repo):
    write_files(repo)
    repo.write("mixed/top.yaml", [settings("top"), {}, settings("second")])
    repo.write("mixed/values.yaml", {"replicas": 1})
    repo.write("mixed/sub/one.json", json.dumps(settings("json")))
    repo.write(
        "mixed/sub/deep.yml", {"apiVersion": "v1", "kind": "List", "items": [settings("item")]}
    )
    repo.write("mixed/sub/skipped.jsonnet", "// +argocd:skip-file-rendering\nerror 'no'")
    repo.write("mixed/UPPER.YAML", settings("upper"))
    (repo.path / "mixed/link.yaml").symlink_to("../part/more.yaml")
    for file in (repo.path / "chart").rglob("*.yaml"):
        repo.write(f"rich/{file.relative_to(repo.path / 'chart')}", file.read_bytes())
    for folder, name in itertools.product(("chart", "rich"), ("a", "b", "x/a", "x/y/a", "z")):
        repo.write(f"{folder}/envs/{name}.yaml", {"a": name, name: 1})
    seen = (
        '{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "example.com/v1" }}'
    )
    repo.write(
        "rich/templates/more.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}\n"
        f"data: {{seen: '{seen}', install: '{{{{ .Release.IsInstall }}}}'}}\n",
    )
    test = settings("test")
    test["metadata"]["annotations"] = {"helm.sh/hook": "test"}
    repo.write("rich/templates/tests/one.yaml", test)
    repo.write("rich/crds/one.yaml", settings("in-crds"))
    repo.write("rich/.argocd-source.yaml", {"Helm": {"releasename": "merged", "values": None}})
    labels = [{"pairs": {"own": "a"}}, {"pairs": {"tier": "t"}, "includeTemplates": True}]
    own = {"resources": ["../overlay"], "labels": labels, "commonAnnotations": {"own": "a"}}
    images = [{"name": "z/web", "newTag": "z"}, {"name": "mirror/web", "newName": "z/web"}]
    repo.write("labelled/kustomization.yaml", own | {"images": images})


def resolved(definitions, schema, depth=0):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "properties" in schema and depth < 6:
        inner = schema["properties"].items()
        return {"properties": {k: resolved(definitions, v, depth + 1) for k, v in inner}}
    if schema.get("type") == "array":
        return {"type": "array", "items": resolved(definitions, schema["items"], depth)}
    return {"type": schema.get("type")}


@pytest.fixture(scope="module")
def schemas(argo_api):
    """Those of the very version that runs."""
    definitions = argo_api.ask("swagger.json")["definitions"]
    return lambda name: resolved(definitions, definitions[f"v1alpha1{name}"])


def invent_application(chance, schemas):
    tool = chance.choice(list(FOLDERS))
    folder = chance.choice(FOLDERS[tool])
    fields = schemas("ApplicationSource")["properties"][tool]
    steps = steps_for(chance, fields, SOURCE_SAMPLES, (tool,), chance.choice((0.15, 0.3, 0.5)))
    if folder == "code":
        given = {
            name: [chance.choice(SOURCE_SAMPLES[name])] for name in ("extVars", "tlas", "libs")
        }
        steps.append([["directory", "jsonnet"], given])
    return [["Application", folder, chance.random() < 0.25], *steps]


def invent_generator(chance, schemas, terms, elements, depth=0):
    kind = chance.choice(
        ["list", "list", "git", "git", "clusters", *["matrix", "merge"] * (2 - depth)]
    )
    samples = {
        "elements": elements,
        "elementsYaml": ["- {n: y, tier: gold}"],
        "directories": [{"path": p} for p in ("teams/*", "teams/*", "*/[bo]*", "teams/bl?g", "*")]
        + [{"path": "teams/old", "exclude": True}],
        "files": [
            {"path": p}
            for p in ("teams/*.json", "teams/**/config.json", "*/config.json", "linked/*")
        ]
        + [{"path": "teams/old/*", "exclude": True}],
        "pathParamPrefix": ["at"],
        "values": [{"v": term} for term in terms],
        "selector": _SELECTORS,
        "template": () if depth else _OWN_TEMPLATES,
        "flatList": [False, False, elements != ELEMENTS],
        "generators": (),
    }
    fields = schemas("ApplicationSetGenerator")["properties"][kind]
    spec = invented(chance, fields, samples, (kind,), 0.3) or {}
    if kind == "list":
        spec["elements"] = chance.sample(elements, chance.randint(1, 3))
    elif kind == "git":
        spec |= {"repoURL": URL, "revision": "HEAD"}
        if not (spec.get("files") or spec.get("directories")):
            name = chance.choice(("files", "directories"))
            spec[name] = [chance.choice(samples[name][:-1])]
    elif spec.get("flatList"):  # Argo CD lists several clusters in a random order
        spec["selector"] = chance.choice(_SELECTORS[:2])
    elif kind != "clusters":
        spec["generators"] = [
            invent_generator(chance, schemas, terms, elements, depth + 1) for _ in "ab"
        ]
        spec |= {"mergeKeys": chance.sample(["n", "name", "path"], 2)} if kind == "merge" else {}
    return {kind: spec} | (
        {"selector": chance.choice(_SELECTORS)} if chance.random() < 0.15 else {}
    )


def invent_set(chance, schemas):
    is_go = chance.random() < 0.65
    terms, elements = (GO_TERMS, ELEMENTS + GO_ELEMENTS) if is_go else (PLAIN_TERMS, ELEMENTS)
    steps = [
        [["template", "spec", "source", "helm", "valuesObject", f"k{n}"], chance.choice(terms)]
        for n in range(chance.randint(1, 4))
    ]
    samples = {
        "goTemplateOptions": ["missingkey=error", "missingkey=zero", "missingkey=default"],
        "templatePatch": [
            f"spec: {{info: [{{name: a, value: '{each}'}}], project: x}}" for each in terms[:2]
        ],
        **dict.fromkeys(("goTemplate", "template", "generators", "strategy"), ()),
    }
    steps += steps_for(chance, schemas("ApplicationSetSpec"), samples, (), 0.2)
    if chance.random() < 0.3:
        steps.append([["template", "spec", "syncPolicy"], {"automated": {"prune": True}}])
    return [["ApplicationSet", is_go, invent_generator(chance, schemas, terms, elements)], *steps]


class Match:
    def __init__(self, argo, repo):
        self.argo, self.repo, self.referee = argo, repo, Referee()
        self._numbers = itertools.count()

    def play(self, case):
        (kind, *start), *steps = case
        return (self._application if kind == "Application" else self._set)(*start, steps)

    def _application(self, folder, deploys, steps):
        name, kube = f"app-{next(self._numbers)}", self.argo.kube
        origin = with_steps(source(folder), steps)
        origin = [origin, {"repoURL": URL, "ref": "values"}] if "$values" in str(steps) else origin
        # Without a cluster, a chart would see another version of Kubernetes than Argo CD's.
        if folder == "rich" and not deploys:
            first = origin[0] if isinstance(origin, list) else origin
            first["helm"] = {"kubeVersion": "1.31.0"} | first.get("helm", {})
        namespace = kube.create_namespace() if deploys else "shop"
        body = application(name, origin, destination={"server": HERE, "namespace": namespace})
        self.repo.write("apps/all.yaml", json.dumps(body := served(self.repo, body)))
        try:
            found = self.referee.findings(
                "rendered",
                lambda: by_key(
                    m.body for m in built(self.repo, name, config=self._config).manifests
                ),
                lambda: by_key(objects_by(self.argo, body)),
                Refusal,
            )
            if deploys and folder == "rich" and "seen" in str(found):
                self.referee["rendered: differs"] -= 1
                self.referee["rendered: differs by the cluster alone"] += 1
                found = []
            return found or (self._deployed(name, namespace) if deploys else [])
        finally:
            kube.delete(API, "Application", name, "argocd")
            if deploys:
                kube.delete("v1", "Namespace", namespace)

    @property
    def _config(self):
        return str(self.repo.path / "gitops-tui.yaml")

    def _deployed(self, name, namespace):
        """Once Argo CD has synced it, our plan must find nothing to do."""
        state = self.argo.sync(name)
        done = (state.get("syncResult") or {}).get("resources") or []
        if state["phase"] != "Succeeded" or not done:
            self.referee["deployed: Argo CD deploys nothing"] += 1
            return []
        site = Site(self.repo, namespace, self.argo.kube)
        site.flags = ["--project", name]
        result = site.run("plan", "-o", "json")
        tasks = [
            t for each in json.loads(result.out or "{}").get("projects", ()) for t in each["tasks"]
        ]
        names = [sorted((each["kind"], each["name"]) for each in side) for side in (tasks, done)]
        for each in done:  # what went to another namespace must not stay for the next case
            if each["namespace"] != namespace:
                api = f"{each['group']}/{each['version']}".removeprefix("/")
                self.argo.kube.delete(api, each["kind"], each["name"], each["namespace"])
        is_equal = result.code == 0 and names[0] == names[1]
        self.referee[f"deployed: {'equal' if is_equal else 'differs'}"] += 1
        changed = [
            (t["action"], t["name"], t["changes"]) for t in tasks if t["action"] != "unchanged"
        ]
        detail = f"{changed or names} {result.err}"
        return [] if is_equal else [Finding(f"deployed: {gist(detail)[:40]}", detail)]

    def _set(self, is_go, generator, steps):
        name = "{{ toJson . | sha1sum }}" if is_go else "{{n}}-{{name}}-{{path}}-{{at.path}}"
        body = application_set([generator], name, goTemplate=is_go)
        body = served(self.repo, body | {"spec": with_steps(body["spec"], steps)})
        if not is_go:  # a parameter that is missing stays in the name, which only we check
            used = [t for t in name.split("-") if t[2:-2] in self._parameters(body)]
            body["spec"]["template"]["metadata"]["name"] = "-".join(["x", *used])

        def theirs():
            made = applications_by(self.argo, body)
            if len(specs(made)) < len(made):
                raise Refusal("its controller would refuse two Applications of one name")
            return specs(made)

        return self.referee.findings(
            "generated", lambda: specs(generated(self.repo, body)), theirs, Refusal
        )

    def _parameters(self, body):
        """Those that Argo CD gives to every Application of the set."""
        try:
            names = [each["metadata"]["name"] for each in applications_by(self.argo, body)]
        except Refusal:
            return []
        return [
            k
            for k in ("n", "name", "path", "at.path")
            if not any(f"{{{{{k}}}}}" in n for n in names)
        ]


@pytest.mark.timeout(0)
def test_invented_declarations(argo_api, schemas, repo):
    write_more_files(repo)
    top = {"paths": [{"glob": "apps/*"}], "expand": True}
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [top]}})
    repo.write("apps/.gitignore", "all.yaml")
    repo.commit()
    match = Match(argo_api, repo)

    def invent(chance):
        return [each(chance, schemas) for each in (invent_application, invent_set) * 4]

    try:
        sweep(invent, lambda cases: map(match.play, cases), short_run=[1, 2, 3])
    finally:
        match.referee.report()
    assert match.referee["rendered: equal"] and match.referee["generated: equal"]
