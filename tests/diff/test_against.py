"""`diff --against`."""

import pytest

from core.diff.pairing import Environment, pair_objects
from core.model.keys import ObjectKey
from tests.support.manifests import manifest, workload
from tests.support.site import config_map, secret


def environment(name, objects):
    """Objects such as "Kind/namespace/name"."""
    return Environment(name, {ObjectKey("", *each.split("/")): None for each in objects.split()})


@pytest.mark.parametrize(
    ("old", "new", "paired"),
    [
        ("D/a/web", "D/b/web", "web=web"),
        ("D/a/dev-web D/a/dev-db", "D/a/prod-web D/a/prod-db", "dev-web=prod-web dev-db=prod-db"),
        ("D/a/web D/a/db", "D/a/web-v2 D/a/db-v2 D/a/extra", "web=web-v2 db=db-v2"),
        ("D/a/a-dev-db D/a/x", "D/a/a-prod-db D/a/x", "x=x a-dev-db=a-prod-db"),
        ("D/a-dev/x D/b-dev/x", "D/b-prod/x D/a-prod/x", "x=x x=x"),
        ("Secret/a/s-2bcdfghkmt", "Secret/b/s-tmkhgfdcb2", "s-2bcdfghkmt=s-tmkhgfdcb2"),
        ("Namespace//blue", "Namespace//green", "blue=green"),
        ("D/a/redis", "D/a/postgres", ""),
        ("D/a/web", "S/a/web", ""),
        ("D/a/web D/b/web", "D/c/web", ""),
        ("D/a/x D/a/y D/a/redis-cache", "D/a/x D/a/y D/a/page-cache", "x=x y=y"),
    ],
)  # fmt: skip
def test_pairing(old, new, paired):
    pairs = pair_objects(environment("dev", old), environment("prod", new))
    assert sorted(f"{was.name}={now.name}" for now, was in pairs.items()) == sorted(paired.split())


def test_overlays_differ_in_what_they_set_and_not_in_names(repo, diff):
    spec = {"serviceAccountName": "web", "volumes": [{"name": "v", "secret": {"secretName": "s"}}]}
    objects = [workload("Deployment", "web", 1, spec), manifest("v1", "ServiceAccount", "web")]
    repo.write("base/a.yaml", objects)
    repo.write("base/kustomization.yaml", {"resources": ["a.yaml"]})
    repo.write("dev/debug.yaml", config_map("debug"))
    for name, count, own in (("dev", 1, ["debug.yaml"]), ("prod", 3, [])):
        overlay = {
            "resources": ["../base", *own],
            "namespace": name,
            "namePrefix": name[0],
            "replicas": [{"name": "web", "count": count}],
            "configMapGenerator": [{"name": "-env", "literals": [f"name={name}"]}],
            "secretGenerator": [{"name": "s", "literals": [f"key=canary-of-{name}"]}],
        }
        repo.write(f"{name}/kustomization.yaml", overlay | {"nameSuffix": f"-{name}"})
    found = diff.changes("prod", "--against", "dev")
    assert [row.split(" ", 3)[1::2] for row in found] == [
        ["update", "data.name dev prod"],
        ["update", "data.key (hidden) (hidden)"],
        ["update", "spec.replicas 1 3"],
        ["prune"],
    ]
    assert "compared with Deployment dev/dweb-dev" in diff("prod", "--against", "dev").out
    assert diff("prod", "--against", "prod").code == 0


def test_projects_are_paired_too(repo, diff):
    for place in ("dev", "prod"):
        apps = [{"name": f"{app}-{place}", "id": f"./{app}"} for app in ("db", "web")]
        repo.write(f"{place}/gitops-tui.yaml", {"gitops": {"manifest_projects": apps}})
        repo.write(f"{place}/db/a.yaml", secret("db", key="same"))
        repo.write(f"{place}/web/a.yaml", config_map("web", key=place))
    wanted = ["web-prod update web data.key dev prod"]
    assert diff.changes("prod", "--against", "dev") == wanted
    assert diff.changes("prod", "--project", "web-prod", "--against", "dev") == wanted
    assert diff.changes("prod", "--project", "web-prod", "--against", "dev/web") == wanted
    assert len(diff.changes("prod", "--project", "web-prod", "--against", "db-prod")) == 2
