"""A secret value stays masked wherever the build copies it, on both sides of a diff."""

import base64
import zlib

import pytest

from core.model.keys import ObjectKey
from core.plan.masking import hide_secrets
from core.plan.values import Action, Change, Task
from core.secrets.redactor import Redactor
from tests.support.manifests import manifest, workload
from tests.support.site import config_map, secret

OLD, NEW = "canary-old-5be1", "canary-new-c07d"
ENV = "spec.template.spec.containers[main].env"


def web(**container):
    body = workload("Deployment", "web", 0)
    body["spec"]["template"]["spec"]["containers"][0].update(container)
    return body


def said_by(site):
    runs = [site.run("plan", "-o", style) for style in ("text", "json", "markdown")]
    said = "".join(run.text for run in (*runs, site.run("sync", "--dry-run")))
    assert "internal error" not in said
    assert "canary" not in said and "Y2FuYXJ5" not in said, said
    return said


def test_a_slip_in_a_secret_that_exists(site):
    site.deploy(secret("s", a=OLD, b=OLD))
    for slip in (
        secret("s", a=NEW) | {"b": NEW},
        manifest("v1", "Secret", "s", stringdata={"a": NEW}),
    ):
        site.commit(slip)
        assert "not declared in schema" in said_by(site)


@pytest.mark.parametrize("in_git", [[secret("s", key=OLD)], [secret("s", key=NEW)], []])
def test_a_literal_moves_into_a_secret(site, in_git):
    level = {"name": "LEVEL", "value": "verbose-2"}
    site.deploy(web(env=[{"name": "KEY", "value": OLD}, level]))
    reference = {"secretKeyRef": {"name": "s", "key": "key"}}
    site.commit(web(env=[{"name": "KEY", "valueFrom": reference}]), *in_git)
    said_by(site)
    changes = site.changes("Deployment/web")
    assert (f"{ENV}[KEY].value", "(hidden)", None) in changes
    assert (f"{ENV}[LEVEL]", level, None) in changes


def commit_copy(site, value, *others):
    """The Secret is local, so that the cluster never has the old value to tell it by."""
    source = secret("s", key=value)
    source["metadata"]["annotations"] = {"config.kubernetes.io/local-config": "true"}
    target = {"select": {"name": "c"}, "fieldPaths": ["data.copy"]}
    copy = {"source": {"name": "s", "fieldPath": "stringData.key"}, "targets": [target]}
    site.repo.write("kustomization.yaml", {"resources": ["objects.yaml"], "replacements": [copy]})
    site.commit(source, config_map("c", copy="", other="visible"), *others)


def test_a_replacement_copies_a_value_into_another_kind(site):
    commit_copy(site, OLD)
    site.sync()
    site.plan(code=0)
    (inventory,) = site.list("ConfigMap", labels="cli-utils.sigs.k8s.io/inventory-id")
    details = zlib.decompress(base64.b64decode(inventory["binaryData"]["gitops-tui.details"]))
    assert b'ConfigMap":"secret:' in details.replace(b" ", b"")  # and no hash of the value

    commit_copy(site, NEW)
    said_by(site)
    assert site.changes("ConfigMap/c") == [("data.copy", "(hidden)", "(hidden)")]
    digest = site.plan()["digest"]
    site.edit("ConfigMap", "c", {"data": {"copy": "canary-by-hand"}})
    assert site.plan()["digest"] != digest
    site.sync()
    assert site.get("ConfigMap", "c")["data"]["copy"] == NEW

    site.repo.remove("kustomization.yaml")
    site.commit(config_map("c", copy="public"))
    changes = [("data.copy", "(hidden)", "public"), ("data.other", "visible", None)]
    assert site.changes("ConfigMap/c") == changes
    site.sync()
    site.commit(config_map("c", copy="later"))
    assert site.changes("ConfigMap/c") == [("data.copy", "public", "later")]


def test_the_servers_error_can_be_read_when_a_value_is_an_ordinary_word(site):
    values = {"a": "Unsupported", "b": "supported", "c": "Deployment", "d": NEW}
    site.commit(secret("s", **values), web(imagePullPolicy=NEW))
    assert 'imagePullPolicy: Unsupported value: "(hidden)": supported values' in said_by(site)


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("db://u:old@host", f"db://u:{NEW}@host", "(hidden)"),
        (f"db://u:{OLD}@one", f"db://u:{NEW}@two", "db://u:(hidden)@one"),
        (
            "a: info\nb: 1234\nc: x-y-z-1\n",
            f"a: debug\nb: {NEW}\n",
            "a: info\nb: (hidden)\nc: (hidden)\n",
        ),
        (["-v=1", "--key=former-1"], ["-v=2", f"--key={NEW}"], ["-v=1", "--key=(hidden)"]),
        ("former-1", "public", "former-1"),
        ("admin", None, "(hidden)"),
    ],
)
def test_the_old_side(old, new, shown):
    before, after = (manifest("example.com/v1", "Thing", "t", spec=side) for side in (old, new))
    changes = (Change("spec", old, new),)
    task = Task(ObjectKey.of(after), Action.UPDATE, changes=changes, before=before, after=after)
    hidden = hide_secrets(task, Redactor([OLD, NEW, "admin"]))
    assert hidden.changes[0].live == hidden.before["spec"] == shown
    assert "canary" not in str([hidden.changes, hidden.after])
