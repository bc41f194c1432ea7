"""Whenever two commits sync to different objects, `diff` between them does not exit 0."""

import json
import re
import shutil
from collections import Counter

import pytest

from tests.expand.declaring import kustomization, release
from tests.support.charts import facts
from tests.support.projects import config_of
from tests.support.site import annotated, config_map, secret
from tests.sweeps.sweep import Finding, sweep

pytestmark = pytest.mark.usefixtures("tools_on_path")

HEADER = {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}
# What a chart can put a value behind, where only a cluster shows it.
HIDING = {
    "random": 'print VALUE "-rnd" (randAlphaNum 12)',
    "capabilities": 'ternary VALUE "" (.Capabilities.APIVersions.Has "apps/v1/Deployment")',
    "version": 'ternary VALUE "" (.Capabilities.KubeVersion.GitVersion | contains "OWN")',
    "lookup": 'ternary "" VALUE (empty (lookup "v1" "Secret" .Release.Namespace "outside"))',
    "upgrade": 'ternary VALUE "" .Release.IsUpgrade',
    "values_from": 'ternary VALUE "" (hasKey .Values "live")',
    "none": "VALUE",
}


class Link(str):
    pass


class Projects:
    """Each public method gives a project's files. A step changes what one knob reads."""

    def __init__(self, site, hiding):
        self._site, self._hiding = site, hiding
        self.turns, self.knobs = Counter(), {}

    def _text(self, knob):
        self.knobs[knob] = None
        return f"v{self.turns[knob]}"

    def _on(self, knob):
        return int(self._text(knob)[1:]) % 2 == 1

    def _config(self, **project):
        return {"gitops-tui.yaml": config_of(project)}

    def plain(self):
        text, on = self._text, self._on
        optional = annotated(config_map("optional"), hook="Skip") if on("skip") else None
        paths = [{"glob": "app/a.yaml" if on("glob") else "app/*.yaml"}]
        config = self._config(paths=paths, substitute={"x": text("variable")})
        return (config if on("config") else {}) | {
            "app/a.yaml": config_map("a", key=text("value"), x="${x}"),
            "app/b.yaml": Link(f"../.hidden/{'c' if on('link') else 'b'}.yaml"),
            ".hidden/b.yaml": config_map("b", key=text("linked")),
            ".hidden/c.yaml": config_map("b", key="other"),
            "app/secret.yaml": secret("s", key=text("secret"), **{text("key"): ""}),
            f"app/{text('name')}.yaml": optional or config_map("optional"),
            "README.md": text("readme"),
        }

    def kustomize(self):
        text, on = self._text, self._on
        component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
        generator = {"name": "g", "files": ["files/a.txt"], "envs": ["a.env"]}
        overlay = {"resources": ["../base"], "components": ["../part"] * on("component")}
        overlay |= {"configMapGenerator": [generator], "patches": [{"path": "patch.yaml"}]}
        return self._config(id="./overlay") | {
            "overlay/kustomization.yaml": overlay,
            "overlay/files/a.txt": text("file"),
            "overlay/a.env": f"key={text('env')}\n# {text('comment')}\n",
            "overlay/patch.yaml": config_map("a", patched=text("patch")),
            "base": Link("bases/two" if on("link") else "bases/one"),
            "bases/one/kustomization.yaml": {"resources": ["a.yaml"]},
            "bases/one/a.yaml": config_map("a", key=text("base")),
            "bases/two/kustomization.yaml": {"resources": ["../one"], "nameSuffix": "-two"},
            "part/kustomization.yaml": component | {"commonAnnotations": {"a": text("part")}},
        }

    def _chart(self):
        text, version = self._text, self._site.kube.request("GET", "/version")["gitVersion"]

        def hidden(expression):
            return HIDING[self._hiding].replace("OWN", version).replace("VALUE", expression)

        dependency = {"name": "part", "version": "*", "repository": "file://../part"}
        return {
            "chart/Chart.yaml": HEADER | {"dependencies": [dependency]},
            "chart/values.yaml": {"own": text("values"), "unused": text("unused")},
            "chart/files/a.txt": text("file"),
            "chart/extra.txt": text("globbed"),
            "chart/templates/a.yaml": facts(
                template=hidden(f'"{text("template")}"'),
                own=hidden("(print .Values.own .Values.given)"),
                file=hidden('(.Files.Get "files/a.txt")'),
                globbed=hidden('((.Files.Glob "*.txt").AsConfig | sha1sum)'),
            ),
            "part/Chart.yaml": HEADER | {"name": "part"},
            "part/templates/a.yaml": facts("part", key=hidden(f'"{text("dependency")}"')),
        }

    def chart(self):
        outside = [{"kind": "Secret", "name": "outside"}] * (self._hiding == "values_from")
        helm = {"values_files": ["../given.yaml"], "values_from": outside}
        config = self._config(id="./chart", helm=helm)
        return config | self._chart() | {"given.yaml": {"given": self._text("given")}}

    def jsonnet(self):
        text = self._text
        body = json.dumps(config_map("a", key="KEY")).replace('"KEY"', "import 'key.libsonnet'")
        options = {"libs": ["../lib"], "ext_vars": {"x": text("variable")}}
        return self._config(id="./app", jsonnet=options) | {
            "app/main.jsonnet": f"// {text('comment')}\n{body}",
            "lib/key.libsonnet": f"'{text('lib')}' + std.extVar('x') + importstr '../a.txt'",
            "a.txt": text("file"),
        }

    def flux(self):
        text, namespace = self._text, self._site.namespace
        live = [{"kind": "Secret", "name": "outside"}]
        post = {"substitute": {"x": text("variable")}}
        app = kustomization("app", targetNamespace=namespace, postBuild=post)
        shop = release("shop", namespace, values={"given": text("given")})
        shop["spec"]["valuesFrom"] = live * (self._hiding == "values_from")
        return (
            self._config(paths=[{"glob": "cluster/*"}], expand=True)
            | self._chart()
            | {
                "cluster/all.yaml": [app, shop, config_map("top")],
                "app/a.yaml": config_map("a", key=text("value"), x="${x}"),
                "app/b.yaml": config_map("b"),
                ".sourceignore": "b.yaml\n" * self._on("ignored"),
            }
        )


STYLES = [name for name in vars(Projects) if not name.startswith("_")]


def commit(repo, files):
    for path in repo.path.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for name, content in files.items():
        file = repo.write(name, content)
        if isinstance(content, Link):
            file.unlink()
            file.symlink_to(content)
    repo.commit()


def synced(site):
    site.sync("--allow-dangerous")
    found = (body for kind in ("ConfigMap", "Secret") for body in site.list(kind))
    objects = {
        body["metadata"]["name"]: (body.get("data"), body["metadata"].get("annotations"))
        for body in found
        if not body["metadata"]["name"].startswith(("gitops-tui", "kube-root"))
    }
    return re.sub(r"rnd\w+", "rnd", json.dumps(objects, sort_keys=True))


def test_diff_is_never_calm_about_a_change(new_site):
    seen = Counter()

    def play(cases):
        for first, *steps in cases:
            with new_site() as site:
                site.flags = ["-n", site.namespace]
                outside = secret("outside", **{"values.yaml": "live: true"})
                site.kube.apply(outside, namespace=site.namespace)
                projects, findings = Projects(site, first["hiding"]), []
                make = getattr(projects, first["style"])
                commit(site.repo, make())
                if first["hiding"] == "upgrade":
                    synced(site)  # from now on, each sync is one
                before = synced(site)
                for step in steps:
                    knob = list(projects.knobs)[int(step["knob"] * len(projects.knobs))]
                    projects.turns[knob] += 1
                    commit(site.repo, make())
                    diff = site.run("diff", "--base", "HEAD^", *step["flags"])
                    after = synced(site)
                    seen[f"{'other' if after != before else 'same'} objects, exit {diff.code}"] += 1
                    if (after != before and diff.code == 0) or "error:" in diff.err:
                        kind = f"{first['style']}, {knob}: exit {diff.code}"
                        findings.append(Finding(kind, f"{before}\n  {after}\n  {diff.text}"))
                    before = after
            yield findings

    def invent(chance):
        def step():
            return {"knob": chance.random(), "flags": chance.choice([[], ["--ref", "HEAD"]])}

        return [
            [{"style": style, "hiding": chance.choice(list(HIDING))}, *(step() for _ in range(6))]
            for style in STYLES
        ]

    sweep(invent, play, short_run=[1], short_steps=3)
    print(dict(seen))
    assert seen["other objects, exit 1"]
