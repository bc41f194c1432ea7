"""The cases of argo_cases.py, rendered by the real Argo CD too: make argo-cd.

It needs `argocd` and `redis-server` on PATH, and Argo CD's CRDs from the corpus.
"""

import base64
import json
import os
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest
import yaml

from tests.expand.argo_cases import APPLICATIONS, CLUSTERS, SETS, generated, write_files
from tests.expand.declaring import URL, application, declared, objects, settings

pytestmark = pytest.mark.timeout(600)
_PART_OF = {"app.kubernetes.io/part-of": "argocd"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def labelled(body, labels):
    return body | {"metadata": body["metadata"] | {"labels": labels}}


def install(kube, corpus):
    for file in (corpus / "argo-cd/manifests/crds").glob("*-crd.yaml"):
        kube.kubectl("apply", "--server-side", "-f", str(file))
    kinds = "applications,applicationsets,appprojects"
    kube.wait_for(lambda: not kube.kubectl("get", kinds, check=False).returncode, what=kinds)
    kube.kubectl("create", "namespace", "argocd")
    for name in ("argocd-cm", "argocd-rbac-cm"):
        kube.apply(labelled(settings(name, "argocd"), _PART_OF))
    key = base64.b64encode(os.urandom(32)).decode()
    own = settings("argocd-secret", "argocd", "Secret", **{"server.secretkey": key})
    kube.apply(labelled(own, _PART_OF))
    for each in CLUSTERS:
        data = {"server": each.argo_destinations[0], "config": "{}"}
        secret = settings(each.name, "argocd", "Secret", **data)
        secret["stringData"]["name"] = each.name
        kube.apply(labelled(secret, each.labels | {"argocd.argoproj.io/secret-type": "cluster"}))
    anywhere = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    project = declared("argoproj.io/v1alpha1", "AppProject", "default", "argocd", anywhere)
    kube.kubectl("create", "-f", "-", input=json.dumps(project))


@pytest.fixture(scope="module")
def argo(kube, corpus, tmp_path_factory):
    """Asks Argo CD's API."""
    install(kube, corpus)
    home, (redis, repos, api) = tmp_path_factory.mktemp("argo"), (free_port() for _ in range(3))
    config = yaml.safe_load(kube.sandbox.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = "argocd"
    (kubeconfig := home / "kubeconfig").write_text(json.dumps(config))
    environment = os.environ | {"KUBECONFIG": str(kubeconfig), "ARGOCD_FAKE_IN_CLUSTER": "true"}
    environment |= {"ARGOCD_GPG_ENABLED": "false", "TMPDIR": str(home)}
    environment |= {"ARGOCD_PLUGINSOCKFILEPATH": str(home), "ARGOCD_SSH_DATA_PATH": str(home)}

    def listening(port):
        places = ["--address=127.0.0.1", "--metrics-address=127.0.0.1", f"--port={port}"]
        return ["argocd", *places, f"--metrics-port={free_port()}", f"--redis=127.0.0.1:{redis}"]

    towards = [f"--repo-server=127.0.0.1:{repos}", "--repo-server-plaintext"]
    commands = {
        "redis": ["redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", ""],
        "argocd-repo-server": [*listening(repos), "--disable-tls"],
        "argocd-server": [*listening(api), *towards, "--insecure", "--disable-auth"],
    }

    def ask(path, body=None):
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{api}/api/{path}", data, headers)
        try:
            with urllib.request.urlopen(request) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            raise AssertionError(error.read().decode()) from None

    def is_up():
        try:
            return ask("version")
        except (OSError, AssertionError):
            return False

    with ExitStack() as stack:
        for name, command in commands.items():
            log = stack.enter_context((home / f"{name}.log").open("w"))
            own = environment | {"ARGOCD_BINARY_NAME": name}
            process = subprocess.Popen(command, env=own, cwd=home, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)
        kube.wait_for(is_up, what="Argo CD")
        yield ask


def served(repo, body):
    """With the repository's real address."""
    return json.loads(json.dumps(body).replace(URL, repo.url))


@pytest.mark.parametrize("name", APPLICATIONS)
def test_an_application(argo, repo, name):
    write_files(repo)
    body = served(repo, application(name, APPLICATIONS[name][0]))
    repo.write("apps/all.yaml", body)
    repo.commit()
    argo("v1/applications?validate=false", body)
    rendered = map(json.loads, argo(f"v1/applications/{name}/manifests")["manifests"])
    theirs = {each["metadata"]["name"]: each for each in rendered}
    for metadata in (each["metadata"] for each in theirs.values()):
        del metadata["annotations"]["argocd.argoproj.io/tracking-id"]
        if not metadata["annotations"]:
            del metadata["annotations"]
    assert theirs and objects(repo, name) == theirs


@pytest.mark.parametrize("name", SETS)
def test_an_application_set(argo, repo, name):
    write_files(repo)
    repo.commit()
    body = served(repo, SETS[name][0])
    theirs = argo("v1/applicationsets/generate", {"applicationSet": body})["applications"]

    def specs(applications):
        return {each["metadata"]["name"]: each["spec"] for each in applications}

    assert theirs and specs(generated(repo, body)) == specs(theirs)
