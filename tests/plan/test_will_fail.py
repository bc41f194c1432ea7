"""What the server accepts and what then fails, on the real API server."""

from decimal import Decimal
from types import SimpleNamespace

import pytest

from core.model.keys import ObjectKey
from core.observe.values import Node, Surroundings
from core.plan.values import Action, Task
from core.plan.will_fail import nodes
from tests.support.manifests import job, manifest, workload
from tests.support.site import config_map, definition, hook, secret

RBAC = "rbac.authorization.k8s.io/v1"


def app(name="web", kind="Deployment", pod=None, **container):
    body = workload(kind, name, spec=pod)
    body["spec"]["template"]["spec"]["containers"][0].update(container)
    return body


def env(source, name, key, **more):
    return {"name": key, "valueFrom": {f"{source}KeyRef": {"name": name, "key": key, **more}}}


def service(name, **selector):
    return manifest("v1", "Service", name, spec={"selector": selector, "ports": [{"port": 80}]})


def claim(name, storage_class):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return manifest(
        "v1", "PersistentVolumeClaim", name, spec=spec | {"storageClassName": storage_class}
    )


def mounting(*claims):
    return {"volumes": [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims]}


def failures(site, *flags, **options):
    found = site.plan(*flags, **options)["highlights"]
    return [h["text"].replace(f"{site.namespace}/", "") for h in found if h["topic"] == "will_fail"]


def test_what_is_missing_is_named_and_blocks_nothing(site):
    site.kube.apply(secret("db", user="hunter2-of-the-db"), namespace=site.namespace)
    migrate = hook("migrate")
    migrate["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [
        {"configMapRef": {"name": "own"}}
    ]
    variables = [env("configMap", "absent", "A"), env("secret", "db", "password")]
    variables += [env("secret", "db", "user"), env("configMap", "own", "typo")]
    site.commit(
        app(env=variables, pod={"serviceAccountName": "nobody", **mounting("lost", "data")}),
        app("big", resources={"requests": {"memory": "9Ti"}}),
        claim("data", "gold"),
        config_map("own"),
        service("web", app="wbe"),
        migrate,
    )
    assert sorted(failures(site)) == [
        "Deployment big: its pod fits no node: it asks for 9Ti memory, and the largest has 4Ti",
        "Deployment web: needs ConfigMap absent, which does not exist",
        "Deployment web: needs PersistentVolumeClaim lost, which does not exist",
        "Deployment web: needs ServiceAccount nobody, which does not exist",
        'Deployment web: needs the key "password", which Secret db lacks',
        'Deployment web: needs the key "typo", which ConfigMap own lacks',
        "Job migrate: needs ConfigMap own in PreSync, but it is created in Wave 0",
        "PersistentVolumeClaim data: needs StorageClass gold, which does not exist",
        "Service web: will select no pod (app=wbe)",
    ]
    assert "hunter2" not in site.run("plan").expect(1).text
    site.sync("--no-wait", "--no-hooks")


def test_it_is_quiet_about_what_is_optional_or_will_be_made(site):
    group = f"{site.namespace}.example.com"
    certgen = job("certgen")
    certgen["spec"]["template"]["spec"]["containers"][0]["args"] = ["--secret-name=by-a-job"]
    rules = [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]
    names = ("by-a-job", "by-name", "database-app", "filled-later")
    site.kube.apply(workload("Deployment", "theirs"), namespace=site.namespace)
    site.kube.wait_for(lambda: site.list("Pod"))
    site.commit(
        app(
            env=[
                *(env("secret", n, f"K{i}") for i, n in enumerate(names)),
                env("secret", "no", "O", optional=True),
            ]
        ),
        workload("Deployment", "idle", 0, spec={"serviceAccountName": "nobody"}),
        definition(group),
        manifest(f"{group}/v1", "Widget", "database", spec={"secretName": "by-name"}),
        secret("filled-later"),
        manifest(RBAC, "Role", "certgen", rules=rules),
        certgen,
        service("database", cluster="database"),
        service("theirs", app="theirs"),
    )
    assert failures(site) == []


def test_what_a_change_takes_from_an_unchanged_workload_costs_no_request(site, audit):
    web = app(env=[env("configMap", "own", "key")], pod={"serviceAccountName": "web"})
    site.deploy(
        web, config_map("own"), manifest("v1", "ServiceAccount", "web"), service("web", app="web")
    )
    site.commit(web, config_map("own", renamed="value"), service("web", app="shop"))
    audit.clear()
    assert sorted(failures(site)) == [
        "Deployment web: needs ServiceAccount web, which is pruned",
        'Deployment web: needs the key "key", which ConfigMap own lacks',
        "Service web: will select no pod of this project (app=shop)",
    ]
    asked = audit.requests(user=site.kube.sandbox.user)
    assert not [
        r
        for r in asked
        if r.resource in ("nodes", "storageclasses") or "app%3D" in r.uri or "app=" in r.uri
    ]


def test_pods_that_lose_a_label_leave_their_service_empty(site):
    labelled = app()
    labelled["spec"]["template"]["metadata"]["labels"] = {"app": "web", "tier": "front"}
    site.deploy(labelled, service("web", tier="front"))
    site.commit(app(), service("web", tier="front"))
    assert failures(site) == ["Service web: will select no pod"]


def test_a_dependency_brings_what_is_needed(site):
    site.repo.write("base/objects.yaml", [secret("db", user="u"), claim("data", "sandbox")])
    site.repo.write(
        "web/objects.yaml", [app(env=[env("secret", "db", "user")], pod=mounting("data"))]
    )
    projects = [
        {"name": "web", "id": "./web", "depends_on": ["base"]},
        {"name": "base", "id": "./base"},
    ]
    site.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    site.repo.commit()
    assert "will fail" not in site.run("plan").expect(1).out
    assert len(failures(site, "--project", "web")) == 2


def test_without_the_rights_to_look_nothing_is_said(site):
    rules = [{"apiGroups": ["", "apps", "coordination.k8s.io"], "verbs": ["*"]}]
    rules[0]["resources"] = ["configmaps", "deployments", "leases"]
    site.commit(app(env=[env("secret", "absent", "A")], resources={"requests": {"cpu": "9000"}}))
    assert len(failures(site)) == 2
    assert failures(site, kubeconfig=site.kube.kubeconfig_for(rules, site.namespace), code=1) == []


def test_highlights_are_saved_with_a_plan_and_leave_its_digest_alone(site, tmp_path, cli):
    site.commit(app(env=[env("secret", "late", "A")]))
    before = site.plan("--out", tmp_path / "saved")
    assert "needs Secret" in cli("show", tmp_path / "saved").stdout
    site.kube.apply(secret("late", A="a"), namespace=site.namespace)
    assert (failures(site), site.plan()["digest"]) == ([], before["digest"])


GPU = {"key": "gpu", "effect": "NoSchedule"}
NODES = (
    Node(
        "a",
        {"zone": "1"},
        ({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"},),
        {"cpu": Decimal(2)},
    ),
    Node("b", {"zone": "2"}, (GPU,), {"cpu": Decimal(8), "nvidia.com/gpu": Decimal(1)}),
)


def asks(**requests):
    return [{"resources": {"requests": requests}}]


def affinity(operator, *values):
    terms = [{"matchExpressions": [{"key": "zone", "operator": operator, "values": list(values)}]}]
    return {
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}
            }
        }
    }


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ({"nodeSelector": {"zone": "1"}}, None),
        ({"nodeSelector": {"zone": "3"}}, "none has zone=3"),
        ({"nodeSelector": {"zone": "2"}}, "it does not tolerate the taint gpu"),
        ({"nodeSelector": {"zone": "2"}, "tolerations": [{"operator": "Exists"}]}, None),
        (affinity("NotIn", "1", "2"), "none matches its node affinity"),
        (affinity("Lt", "2"), None),
        ({"containers": asks(cpu=4)}, "it asks for 4 CPU, and the largest has 2"),
        ({"containers": asks(cpu=4), "tolerations": [GPU]}, None),
        ({"containers": asks(cpu=2), "initContainers": asks(cpu=2)}, None),
        ({"containers": asks(cpu=1) * 3}, "it asks for 3 CPU, and the largest has 2"),
        (
            {"containers": asks(**{"nvidia.com/gpu": 1})},
            "it asks for 1 nvidia.com/gpu, and the largest has 0",
        ),
        ({"containers": asks(**{"ephemeral-storage": "1Gi"})}, None),
    ],
)
def test_which_pod_fits_no_node(spec, why):
    body = {"kind": "Pod", "spec": {"containers": [{}], **spec}}
    starting = [Task(ObjectKey.of(body), Action.CREATE, after=body)]
    outlook = SimpleNamespace(starting=starting, discovery=SimpleNamespace(find=lambda *_: None))
    found = nodes.findings(outlook, Surroundings(nodes=NODES), sizes_alone=False)
    assert [each.phrase for each in found] == ([f"its pod fits no node: {why}"] if why else [])
