"""For each origin of a secret value, a project that has one there and copies it to other kinds."""

import base64
import json
import re

import yaml

from tests.expand.declaring import kustomization, release
from tests.support.manifests import workload
from tests.support.site import config_map, hook, manifest, placed, secret
from tests.support.sops import AS_FOR_FLUX

SHAPES = {
    "plain": "{}",
    "marks": "*{} <'&\"> #: é",
    "url": "postgres://app:{}@db/shop",
    "file": "[main]\nuser: app\npassword: {}\n",
}
SLOT = "SLOT"
_CONTAINER = "spec.template.spec.containers.0"
# Where the build copies the value to: the object, and its field that holds SLOT.
SINKS = {
    "data": ("ConfigMap", "data.copy"),
    "env": ("Deployment", f"{_CONTAINER}.env.0.value"),
    "argument": ("Deployment", f"{_CONTAINER}.args.1"),
    "refused": ("Deployment", f"{_CONTAINER}.imagePullPolicy"),
    "log": ("Job", "spec.template.metadata.annotations.[sandbox.gitops-tui/log]"),
}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def dumped(*bodies):
    return yaml.safe_dump_all(bodies, sort_keys=False, allow_unicode=True)


def targets(sinks):
    web = workload("Deployment", "web", 0)
    container = web["spec"]["template"]["spec"]["containers"][0]
    container["args"] = ["serve", *[f"--key={SLOT}"] * ("argument" in sinks)]
    container["env"] = [{"name": "LOGIN", "value": SLOT}] * ("env" in sinks)
    container |= {"imagePullPolicy": SLOT} if "refused" in sinks else {}
    settings = config_map("settings", level="info", **{"copy": SLOT} if "data" in sinks else {})
    return [web, settings, *[hook("check", log=SLOT)] * ("log" in sinks)]


def kustomized(sinks, source="data.key", resources=(), **fields):
    copies = [
        {
            "select": {"kind": SINKS[sink][0]},
            "fieldPaths": [SINKS[sink][1]],
            **({"options": {"delimiter": "=", "index": 1}} if sink == "argument" else {}),
        }
        for sink in sinks
    ]
    copy = {"source": {"name": "login", "fieldPath": source}, "targets": copies}
    content = {
        "resources": ["app.yaml", *resources],
        **fields,
        "replacements": [copy][: len(sinks)],
    }
    return {"kustomization.yaml": dumped(content), "app.yaml": dumped(*targets(sinks))}


def chart(sinks, expression, **helm):
    objects = dumped(*targets(sinks), secret("login", key=SLOT))
    objects = objects.replace(f"--key={SLOT}", f'{{{{ print "--key=" {expression} | toJson }}}}')
    rule = {"maxLength": 99} | ({"pattern": "^x$"} if sinks == ["refused"] else {})
    return {
        "Chart.yaml": dumped({"apiVersion": "v2", "name": "shop", "version": "1.0.0"}),
        "values.schema.json": json.dumps({"properties": {"login": rule}}),
        "templates/app.yaml": objects.replace(SLOT, f"{{{{ {expression} | toJson }}}}"),
        "gitops-tui.yaml": dumped({"gitops": {"manifest_projects": [{"helm": helm}]}}),
    }


class Origins:
    """Each public method gives the files of a project that holds `value`."""

    def __init__(self, site, age_key):
        self._site, self._age_key = site, age_key

    def _encrypted(self, name, text, *options):
        file = self._site.repo.path.parent / name
        file.write_text(text)
        return self._age_key.encrypt(file, *options).read_text()

    def _in_cluster(self, key, value):
        body = manifest("v1", "Secret", "outside", data={key: encoded(value)})
        self._site.kube.apply(body, namespace=self._site.namespace)

    def string_data(self, value, _):
        web, settings = targets([])
        return {"app.yaml": dumped(settings, secret("login", user="app", key=value), web)}

    def data(self, value, _):
        login = manifest("v1", "Secret", "login", type="Opaque", data={"key": encoded(value)})
        return {"app.yaml": dumped(login, *targets([]))}

    def replacement(self, value, sinks):
        files = kustomized(sinks, "stringData.key", ["login.yaml"])
        return files | {"login.yaml": dumped(secret("login", key=value))}

    def local_secret(self, value, sinks):
        login = secret("login", key=value)
        login["metadata"]["annotations"] = {"config.kubernetes.io/local-config": "true"}
        return kustomized(sinks, "stringData.key", ["login.yaml"]) | {"login.yaml": dumped(login)}

    def patch(self, value, sinks):
        operation = {"op": "add", "path": "/stringData/key", "value": value}
        patches = [{"target": {"name": "login"}, "patch": dumped([operation])}]
        files = kustomized(sinks, "stringData.key", ["login.yaml"], patches=patches)
        return files | {"login.yaml": dumped(secret("login", user="app"))}

    def generator_literal(self, value, sinks):
        return kustomized(sinks, secretGenerator=[{"name": "login", "literals": [f"key={value}"]}])

    def generator_env(self, value, sinks):
        files = kustomized(sinks, secretGenerator=[{"name": "login", "envs": ["login.env"]}])
        return files | {"login.env": f"user=app\nkey={' '.join(value.split())}\n"}

    def generator_file(self, value, sinks):
        return kustomized(sinks, secretGenerator=[{"name": "login", "files": ["key"]}]) | {
            "key": value
        }

    def sops_secret(self, value, sinks):
        text = self._encrypted("login.yaml", dumped(secret("login", key=value)), *AS_FOR_FLUX)
        return kustomized(sinks, "stringData.key", ["login.yaml"]) | {"login.yaml": text}

    def sops_config_map(self, value, _):
        text = self._encrypted("login.yaml", dumped(config_map("login", key=value)), *AS_FOR_FLUX)
        return {"app.yaml": dumped(*targets([])), "login.yaml": text}

    def helm_values(self, value, _):
        """Plain values are secret only in the Secret that they end up in."""
        return chart([], ".Values.login") | {"values.yaml": dumped({"login": value})}

    def helm_sops(self, value, sinks):
        text = self._encrypted("prod.yaml", dumped({"login": value}))
        return chart(sinks, ".Values.login", values_files=["prod.yaml"]) | {"prod.yaml": text}

    def helm_values_from(self, value, sinks):
        self._in_cluster("values.yaml", dumped({"login": value}))
        return chart(sinks, ".Values.login", values_from=[{"kind": "Secret", "name": "outside"}])

    def helm_lookup(self, value, sinks):
        self._in_cluster("key", value)
        found = '(lookup "v1" "Secret" .Release.Namespace "outside")'
        return chart(sinks, f'(dig "data" "key" "" {found} | b64dec)')

    def _declared(self, *declarations):
        project = {"paths": [{"glob": "cluster/*"}], "expand": True}
        return {
            "gitops-tui.yaml": dumped({"gitops": {"manifest_projects": [project]}}),
            "cluster/all.yaml": dumped(*declarations),
        }

    def flux_substitution(self, value, sinks):
        """Flux fills in YAML text, so the value loses the signs that YAML would read."""
        namespace = self._site.namespace
        post = {"substituteFrom": [{"kind": "Secret", "name": "words"}]}
        app = kustomization("app", targetNamespace=namespace, postBuild=post)
        words = secret("words", key=re.sub(r"[\s*#'\"\[]", "", value))
        app["spec"]["sourceRef"]["namespace"] = "flux-system"
        files = self._declared(*(placed(each, namespace) for each in (app, words)))
        return files | {"app/app.yaml": dumped(*targets(sinks)).replace(SLOT, "${key}")}

    def flux_values_from(self, value, sinks):
        taken = {"kind": "Secret", "name": "outside"}
        self._in_cluster("values.yaml", dumped({"login": value}))
        files = {f"chart/{name}": text for name, text in chart(sinks, ".Values.login").items()}
        del files["chart/gitops-tui.yaml"]
        return files | self._declared(release("shop", self._site.namespace, valuesFrom=[taken]))


ORIGINS = [name for name in vars(Origins) if not name.startswith("_")]
