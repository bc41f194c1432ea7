"""Fixtures for every test. No test sees the user's kubeconfig, home folder or Git settings."""

import os
import shutil
from pathlib import Path

import pytest

from core.sandbox import Sandbox
from tests.support.audit import AuditLog
from tests.support.cli import COMMAND, environment, run_cli
from tests.support.kube import Kube
from tests.support.repo import Repo
from tests.support.tools import PRODUCT_TOOLS, find_tool, tools_path

ROOT = Path(__file__).resolve().parents[1]
_USER_SETTINGS = (
    "KUBE",
    "XDG_",
    "GIT_",
    "HELM_",
    "GITOPS_TUI_",
    "TEXTUAL",
    "SSH_AUTH_SOCK",
    "GITHUB_",
    "GITLAB_",
    "JENKINS_URL",
)
_TERMINAL_SETTINGS = ("NO_COLOR", "FORCE_COLOR", "COLORTERM", "COLUMNS", "LINES")


def _move_home(patch, home):
    patch.setenv("HOME", str(home))
    patch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    patch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    patch.setenv("XDG_STATE_HOME", str(home / ".local/state"))


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_USER_SETTINGS) or name in _TERMINAL_SETTINGS:
                patch.delenv(name)
        patch.setenv("PATH", tools_path(), prepend=os.pathsep)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("NO_PROXY", "127.0.0.1,localhost")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        _move_home(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(_isolated_session, tmp_path_factory):
    """This test's empty home folder, which holds its XDG folders too."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        _move_home(patch, folder)
        yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def tool():
    """tool("kustomize") is the path of the pinned program."""
    return find_tool


@pytest.fixture(scope="session")
def tools_on_path(_isolated_session):
    """Fetch the pinned programs, which lead PATH, so that none is fetched into a test's home."""
    for name in PRODUCT_TOOLS:
        find_tool(name)


@pytest.fixture(scope="session")
def corpus():
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the corpus of public manifests is not at ../shared/corpus")
    return folder


@pytest.fixture(scope="session")
def sandbox(tools_on_path):
    """One control plane for each pytest process. Leave nothing broken in it."""
    with Sandbox(audit=True) as running:
        yield running


@pytest.fixture(scope="session")
def kube(sandbox):
    return Kube(sandbox)


@pytest.fixture
def namespace(kube):
    name = kube.create_namespace()
    yield name
    kube.delete("v1", "Namespace", name)


@pytest.fixture
def audit(kube):
    """The requests that reach the sandbox during this test."""
    return AuditLog(kube)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def _kubeconfig(request, chosen):
    """None means the sandbox's if the test uses it; True starts it; False means no cluster."""
    if chosen is True or (chosen is None and "sandbox" in request.fixturenames):
        return request.getfixturevalue("sandbox").kubeconfig
    return chosen


@pytest.fixture
def cli(request, home, tools_on_path):
    """cli("plan", path, env=, cwd=, input=, kubeconfig=) returns a CompletedProcess."""

    def run(*args, cwd=home, kubeconfig=None, **options):
        return run_cli(*args, cwd=cwd, kubeconfig=_kubeconfig(request, kubeconfig), **options)

    return run


@pytest.fixture
def terminal(request, home, tools_on_path):
    """terminal("demo", env=, cwd=, kubeconfig=, columns=, rows=) starts the product on a PTY."""
    from tests.support.terminal import Terminal

    opened = []

    def start(*args, env=None, cwd=home, kubeconfig=None, **size):
        env = {"TERM": "xterm-256color", "LANG": "C.UTF-8", **(env or {})}
        env = environment(env, _kubeconfig(request, kubeconfig))
        opened.append(Terminal([*COMMAND, *args], env=env, cwd=cwd, **size))
        return opened[-1]

    yield start
    for each in opened:
        print(each.picture())  # pytest shows this when the test has failed
        each.close()


@pytest.fixture
def site(repo, namespace, kube):
    from tests.support.site import Site

    return Site(repo, namespace, kube)


@pytest.fixture(scope="session")
def webhook_kube(tools_on_path):
    """A second control plane, which calls admission webhooks on loopback."""
    with Sandbox(webhooks=True) as running:
        yield Kube(running)


@pytest.fixture
def webhook_site(repo, webhook_kube):
    from tests.support.site import Site

    name = webhook_kube.create_namespace()
    yield Site(repo, name, webhook_kube)
    webhook_kube.delete("v1", "Namespace", name)


@pytest.fixture
def neighbour(tmp_path, namespace, kube):
    """A second project in the namespace of `site`."""
    from tests.support.site import Site

    other = Site(Repo(tmp_path / "neighbour"), namespace, kube)
    other.flags += ["--name", "neighbour"]
    return other


@pytest.fixture
def proxy(sandbox, tmp_path):
    from tests.support.fault_proxy import FaultProxy

    with FaultProxy(sandbox, tmp_path) as running:
        yield running
