"""What the API server, events and pods say is masked on its way out."""

import asyncio
import contextlib

import pytest

from core.cluster.connection import connect
from core.cluster.kubeconfig import load_target
from core.concurrency import stop
from core.config.values import Selection
from core.model.resources import PODS, SECRETS
from core.operations.workspace import Workspace
from core.secrets.redactor import Redactor
from tests.support.charts import facts, write_chart
from tests.support.cli import run_cli
from tests.support.manifests import manifest, pod, workload
from tests.support.site import config_map, hook, placed, secret
from tests.sweeps.secret_origins import Origins

VALUE = "zq7canary4xw"


@contextlib.asynccontextmanager
async def followed(site):
    """Yields a function that waits until the console's view of the project holds a text."""
    place = {"kubeconfig": str(site.kubeconfig), "namespace": site.namespace}
    workspace = Workspace(Selection(str(site.repo.path), **place))

    async def view_with(text):
        async with asyncio.timeout(30):
            while True:
                views = [project.view for project in workspace.projects]
                if text in (seen := str([(view.events, view.dependants) for view in views])):
                    return seen
                await asyncio.sleep(0.05)

    following = asyncio.create_task(workspace.follow())
    try:
        yield view_with
    finally:
        await stop([following])
        await workspace.close()


def report(site, body, message):
    about = {name: body[name] for name in ("apiVersion", "kind")}
    about |= {name: body["metadata"][name] for name in ("name", "namespace", "uid")}
    event = manifest("v1", "Event", "e", involvedObject=about, type="Warning", message=message)
    site.kube.apply(event, namespace=site.namespace)


async def test_an_event(site):
    never_ready = workload("Deployment", "web", 1, spec={"serviceAccountName": "absent"})
    site.commit(secret("db", key=VALUE), never_ready)
    await asyncio.to_thread(run_cli, *site.words("sync", "--yes", "--no-wait"))
    report(site, site.get("Deployment", "web"), f"login with {VALUE} failed")
    async with followed(site) as view_with:
        assert "login with (hidden) failed" in await view_with("login with")
    status = await asyncio.to_thread(run_cli, *site.words("status"))
    assert "login with (hidden) failed" in status.stdout and VALUE not in status.stdout


async def test_a_warning_of_the_server(site):
    labels = {"pod-security.kubernetes.io/warn": "baseline"}
    site.kube.patch("v1", "Namespace", site.namespace, None, {"metadata": {"labels": labels}})
    volumes = [{"name": VALUE, "hostPath": {"path": "/data"}}]
    client, warnings = connect(load_target(str(site.kubeconfig), None)), []
    try:
        await client.create(SECRETS, placed(secret("db", key=VALUE), site.namespace))
        body = placed(pod("p", spec={"volumes": volumes}), site.namespace)
        await client.create(PODS, body, dry_run=True, warnings=warnings)
    finally:
        await client.transport.close()
    assert 'hostPath volumes (volume "(hidden)")' in warnings[0] and VALUE not in str(warnings)


def mounting(body):
    body["spec"]["template"]["spec"]["volumes"] = [{"name": "v", "secret": {"secretName": "other"}}]
    return body


def test_a_log_that_prints_a_short_secret_or_one_of_another_project(site):
    site.kube.apply(secret("other", key=VALUE), namespace=site.namespace)
    job = hook(
        "check", log=f"using {VALUE} and password=48213 or 48213 on port 8080", exit_code="1"
    )
    site.commit(secret("db", pin="48213", port="8080"), mounting(job))
    said = site.sync(code=1).text
    assert "using (hidden) and password=(hidden) or (hidden) on port 8080" in said
    assert VALUE not in said


async def test_a_termination_message_that_quotes_a_secret_of_another_project(site):
    site.kube.apply(secret("other", key=VALUE), namespace=site.namespace)
    site.commit(mounting(workload("Deployment", "web", 0)))
    await asyncio.to_thread(run_cli, *site.words("sync", "--yes"))
    web = site.get("Deployment", "web")
    spec = web["spec"]["template"]["spec"] | {"schedulingGates": [{"name": "never"}]}
    ended_pod = manifest("v1", "Pod", "web-1", spec=spec)
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    ended_pod["metadata"]["ownerReferences"] = [owner | {"uid": web["metadata"]["uid"]}]
    site.kube.apply(ended_pod, namespace=site.namespace)
    ended = {"terminated": {"exitCode": 1, "message": f"bad key {VALUE}"}}
    status = {"containerStatuses": [{"name": "main", "state": ended}]}
    site.edit("Pod", "web-1", {"status": status}, subresource="status")
    async with followed(site) as view_with:
        assert "bad key (hidden)" in await view_with("bad key")


def test_short_values_and_large_numbers_that_a_chart_copies(site):
    values = secret("values", **{"values.yaml": "pin: x7k2q\nkey: 987654321987"})
    site.kube.apply(values, namespace=site.namespace)
    site.configure(helm={"values_from": [{"kind": "Secret", "name": "values"}]})
    write_chart(site.repo, facts(url='"none"'))
    site.sync()
    copies = {"url": 'printf "redis://:%s@host" .Values.pin', "flag": 'print "-p " .Values.pin'}
    write_chart(site.repo, facts(**copies, key=".Values.key"))
    assert site.changes("ConfigMap/facts") == [
        ("data.flag", None, "-p (hidden)"),
        ("data.key", None, "(hidden)"),
        ("data.url", "(hidden)", "redis://:(hidden)@host"),
    ]


@pytest.mark.parametrize(
    ("value", "text", "masked"),
    [
        ("48213", "redis://:48213@host:48213", "redis://:(hidden)@host:48213"),
        ("a1b", '{"token": "a1b"} a1b', '{"token": "(hidden)"} a1b'),
        ("user=app\npassword=48213\n", "pwd=48213", "pwd=(hidden)"),
        ("true", "auth=true", "auth=true"),
        ("12345678", "key 1.2345678e+07", "key (hidden)"),
        ("20000000", "key 2e+07", "key 2e+07"),  # too short to tell from any other number
        ("123456789012345678901", "1.2345678901234568e+20", "(hidden)"),
    ],
)
def test_short_values_and_numbers(value, text, masked):
    assert Redactor([value]).text(text) == masked


@pytest.mark.parametrize("is_hook", [False, True])
def test_a_copy_stays_hidden_from_a_plan_of_another_project(site, is_hook):
    """By itself, the chart's folder has no `values_from` to say where a value came from."""
    site.kube.apply(secret("values", **{"values.yaml": f"key: {VALUE}"}), namespace=site.namespace)
    helm = {"values_from": [{"kind": "Secret", "name": "values"}], "values": {"size": "large"}}
    site.configure(name="shop", id="./chart", helm=helm)
    template = facts(key=".Values.key", size=".Values.size")
    if is_hook:
        template = template.replace("facts}", "facts, annotations: {helm.sh/hook: pre-install}}")
    values = {"key": "none", "size": "small"}
    write_chart(site.repo, template, config_map("other"), folder="chart", values=values)
    site.sync()
    for form in ("text", "markdown", "json"):
        said = run_cli("plan", site.repo.path / "chart", *site.words("plan", "-o", form)[2:]).stdout
        assert "blocked" in said and "(hidden)" in said and VALUE not in said
        assert ("large" in said) != is_hook  # a hook is in no inventory


def test_a_short_value_stays_hidden_in_an_argument_that_leaves_git(site):
    for value, sinks in (("q7~z1", ["argument"]), (VALUE, [])):
        for name, text in Origins(site, None).replacement(value, sinks).items():
            site.repo.write(name, text.encode())
        site.repo.commit()
        said = site.sync().text
    assert "--key=(hidden)" in said and "q7~z1" not in said
