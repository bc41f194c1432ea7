"""Applications and ApplicationSets, each with what it must yield."""

from core.build.files import FileCache
from core.config.values import ContextSettings
from core.projects.argo.application_sets import generate_applications
from core.projects.argo.destinations import Destinations
from core.source.values import Revision, Snapshot
from tests.expand.declaring import URL, application_set, settings, source, write_chart
from tests.support.manifests import workload

CLUSTERS = (
    ContextSettings("eu", labels={"env": "prod"}, argo_destinations=("https://eu.invalid",)),
    ContextSettings("lab", labels={"env": "test"}, argo_destinations=("https://lab.invalid",)),
)


def write_files(repo):
    for path in ("plain/top.yaml", "plain/sub/deep.yml", "plain/.dot/hidden.yaml"):
        repo.write(path, settings(path.split("/")[-1].partition(".")[0]))
    repo.write("plain/skipped.yaml", "# +argocd:skip-file-rendering\nkind: Nonsense")
    repo.write(
        "code/main.jsonnet",
        "function(num) [{apiVersion: 'v1', kind: 'ConfigMap',"
        " metadata: {name: std.extVar('name') + (num + 1) + (import 'x.libsonnet')}}]",
    )
    repo.write("lib/x.libsonnet", "'-lib'")
    web = workload("Deployment", "web", 1)
    web["metadata"].pop("labels", None)
    web["spec"]["template"]["spec"]["containers"][0]["image"] = "web:0"
    repo.write("overlay/web.yaml", web)
    images = [{"name": "web", "newName": "mirror/web", "newTag": "1"}]
    own = {"resources": ["web.yaml"], "namePrefix": "old-", "images": images}
    repo.write("overlay/kustomization.yaml", own)
    repo.write("part/kustomization.yaml", {"kind": "Component", "resources": ["more.yaml"]})
    repo.write("part/more.yaml", settings("more"))
    write_chart(repo)
    repo.write("chart/prod.yaml", {"a": "file", "b": "file", "c": "file"})
    repo.write("chart/.argocd-source-overridden.yaml", {"helm": {"releaseName": "other"}})
    repo.write("chart/prod-1.yaml", {"a": "one", "b": "one"})
    repo.write("chart/prod-2.yaml", {"a": "two"})
    repo.write("chart/large.txt", "x" * 140_000)
    updated = {"parameters": [{"name": "tag", "value": "2", "forcestring": True}]}
    repo.write("chart/.argocd-source-updated.yaml", {"helm": updated})
    repo.write("shared/team.json", '{"team": {"tier": "linked", "size": 2000000}}')
    (repo.path / "linked").mkdir()
    (repo.path / "linked/config.json").symlink_to("../shared/team.json")
    repo.write("shared/values.yaml", {"a": "shared"})
    for name, tier in (("Shop_EU", "gold"), ("blog", "free"), ("old", "free")):
        repo.write(f"teams/{name}/config.json", f'{{"team": {{"tier": "{tier}", "size": 2}}}}')


_EDITS = {
    "namePrefix": "new-",
    "images": ["web=*:2"],
    "replicas": [{"name": "web", "count": 4}],
    "commonLabels": {"app-name": "$ARGOCD_APP_NAME"},
    "commonAnnotations": {"note": "kept"},
    "components": ["../part"],
    "patches": [
        {"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: true}"}
    ],
}
_JSONNET = {
    "extVars": [{"name": "name", "value": "$ARGOCD_APP_NAME"}],
    "tlas": [{"name": "num", "value": "1", "code": True}],
    "libs": ["lib"],
}
_VALUES = {
    "valueFiles": ["prod.yaml", "absent.yaml"],
    "ignoreMissingValueFiles": True,
    "values": "d: replaced",
    "valuesObject": {"b": "inline", "c": "inline"},
    "parameters": [
        {"name": "c", "value": "x,y"},
        {"name": "count", "value": "1"},
        {"name": "s", "value": "1", "forceString": True},
    ],
}
# The objects by name; of a chart's, the values that it saw.
APPLICATIONS = {
    "flat": (source("plain"), {"top": None}),
    "recursive": (
        source("plain", directory={"recurse": True}),
        {"top": None, "hidden": None, "deep": None},
    ),
    "filtered": (
        source(
            "plain", directory={"recurse": True, "include": "*.{yaml,yml}", "exclude": ".dot/*"}
        ),
        {"top": None, "deep": None},
    ),
    "code": (source("code", directory={"jsonnet": _JSONNET}), {"code2-lib": None}),
    "unedited": (source("overlay"), {"old-web": None}),
    "edited": (source("overlay", kustomize=_EDITS), {"new-more": None, "new-web": None}),
    "values": (
        source("chart", helm=_VALUES),
        {"values": {"a": "file", "b": "inline", "c": "x,y", "count": 1, "s": "1"}},
    ),
    "overridden": (source("chart"), {"other": {"a": "chart"}}),
    "updated": (source("chart"), {"updated": {"a": "chart", "tag": "2"}}),
    "patterns": (
        source("chart", helm={"valueFiles": ["prod-[0-9].yaml"], "ignoreMissingValueFiles": True}),
        {"patterns": {"a": "two", "b": "one"}},
    ),
    "large": (
        source("chart", helm={"fileParameters": [{"name": "a", "path": "large.txt"}]}),
        {"large": {"a": "x" * 140_000}},
    ),
    "retagged": (source("overlay", kustomize={"images": ["mirror/web:2"]}), {"old-web": None}),
    "several": (
        [
            source("chart", helm={"valueFiles": ["$values/shared/values.yaml"]}),
            {"repoURL": URL, "ref": "values"},
            source("plain"),
        ],
        {"several": {"a": "shared"}, "top": None},
    ),
}


def _list(*elements):
    return {"list": {"elements": list(elements)}}


def _git(**spec):
    return {"git": {"repoURL": URL, "revision": "HEAD", **spec}}


def _go(generators, name, **more):
    return application_set(generators, name, goTemplate=True, **more)


_FOLDERS = _git(directories=[{"path": "teams/old", "exclude": True}, {"path": "teams/*"}])
_FILES = [{"path": "teams/*.json"}]
_PROD = {"clusters": {"selector": {"matchLabels": {"env": "prod"}}, "values": {"v": "{{name}}1"}}}
_TIERS = _list({"team": "blog", "tier": "a"}, {"team": "old", "tier": "b"})
_TIER = {"v": '{{ dig "team" "tier" "none" . }}'}
_OWN = {
    "metadata": {},
    "spec": {
        "source": {"helm": {"valuesObject": {"on": False, "count": 0}}},
        "syncPolicy": {"automated": {"enabled": False}},
    },
}
SETS = {
    "list": (
        application_set([_list({"n": "a", "values": {"v": "1"}})], "{{n}}-{{ values.v }}"),
        ["a-1"],
    ),
    "folders": (
        application_set([_FOLDERS], "{{path[0]}}-{{path.basenameNormalized}}"),
        ["teams-blog", "teams-shop-eu"],
    ),
    "files": (
        application_set(
            [_git(files=_FILES) | {"selector": {"matchLabels": {"team.tier": "free"}}}],
            "{{path.basename}}-{{team.size}}-{{path.filename}}",
        ),
        ["blog-2-config.json", "old-2-config.json"],
    ),
    "every cluster": (application_set([{"clusters": {}}], "{{name}}"), ["eu", "in-cluster", "lab"]),
    "matrix": (
        application_set(
            [{"matrix": {"generators": [_PROD, _FOLDERS]}}],
            "{{values.v}}-{{metadata.labels.env}}-{{path.basenameNormalized}}",
        ),
        ["eu1-prod-blog", "eu1-prod-shop-eu"],
    ),
    "merge": (
        application_set(
            [
                {
                    "merge": {
                        "mergeKeys": ["team"],
                        "generators": [_TIERS, _list({"team": "old", "tier": "c"}, {"team": "x"})],
                    }
                }
            ],
            "{{team}}-{{tier}}",
        ),
        ["blog-a", "old-c"],
    ),
    "go functions": (
        _go(
            [_list({"n": "Fix_the.big/Bug now", "l": [1, 2]})],
            '{{ normalize .n }}-{{ .n | slugify 12 }}-{{ len .l }}-{{ default "d" .absent }}',
            spec={"info": [{"name": "{{ .absent }}", "value": "{{ toYaml .l }}"}]},
        ),
        ["fix-the.big-bug-now-fix-the-big-2-d"],
    ),
    "go matrix": (
        _go(
            [
                {
                    "matrix": {
                        "generators": [_TIERS, _git(files=[{"path": "teams/{{.team}}/*.json"}])]
                    }
                }
            ],
            "{{ .team }}-{{ index .path.segments 1 }}-{{ .tier }}",
            goTemplateOptions=["missingkey=error"],
        ),
        ["blog-blog-a", "old-old-b"],
    ),
    "go values of the second generator": (
        _go(
            [{"matrix": {"generators": [_list({"n": "a"}), _git(files=_FILES, values=_TIER)]}}],
            "{{ .n }}-{{ .path.basenameNormalized }}-{{ .values.v }}",
        ),
        ["a-blog-free", "a-old-free", "a-shop-eu-gold"],
    ),
    "go JSON list": (
        _go([_list({"l": '["a", "b"]'})], '{{ fromJson .l | join "-" }}'),
        ["a-b"],
    ),
    "go field of a missing key": (
        _go([_list({"n": "a"})], '{{ .n }}-{{ .absent.below | default "d" }}'),
        ["a-d"],
    ),
    "link": (
        application_set([_git(files=[{"path": "linked/*.json"}])], "{{team.tier}}-{{team.size}}"),
        ["linked-2e+06"],
    ),
    "own template": (
        application_set([{"list": {"elements": [{"n": "a"}], "template": _OWN}}], "{{n}}"),
        ["a"],
    ),
    "go patch": (
        _go(
            [_git(files=_FILES, pathParamPrefix="at", values={"v": "{{ .team.tier }}"})],
            "{{ .at.path.basenameNormalized }}",
            templatePatch='{{ if eq .values.v "gold" }}metadata: {name: gold}{{ else }}{}{{ end }}',
        ),
        ["blog", "gold", "old"],
    ),
}


def generated(repo, body):
    snapshot = Snapshot(repo.path, "", Revision())
    destinations = Destinations(CLUSTERS, dict, None)
    return generate_applications(body, destinations, lambda *_: snapshot, FileCache())
