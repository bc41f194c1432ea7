"""The pinned programs. They stay in the user's real cache while each test gets an empty home."""

import os
import socket
from contextlib import contextmanager

import pytest

from core.folders import cache_folder
from core.sandbox.control_plane import KUBERNETES_PROGRAMS
from core.tools.kubernetes_versions import RELEASES, release_for
from core.tools.programs import cached_path, cached_tool, tools_folder

# What the product may look for on PATH.
PRODUCT_TOOLS = ("etcd", "kube-apiserver", "kubectl", "kustomize", "helm", "sops")

# The version of every sandbox that finds its programs on PATH.
KUBERNETES = release_for(os.environ.get("TEST_KUBERNETES") or RELEASES[-1])

_REAL_FOLDER = tools_folder()
REAL_CACHE = cache_folder().parent
_VERSIONS = dict.fromkeys(KUBERNETES_PROGRAMS, KUBERNETES)


def needs_kubernetes(minor, feature):
    """Skip the running test on a server that is older than 1.`minor`."""
    if int(KUBERNETES.split(".")[1]) < minor:
        pytest.skip(f"Kubernetes {KUBERNETES} lacks {feature}, which came in 1.{minor}")


def lend_kubernetes(release):
    """Put that release into this test's empty cache, so that the product need not fetch it."""
    package = cached_tool("kube-apiserver", _REAL_FOLDER, release).parents[1]
    tools_folder().mkdir(parents=True, exist_ok=True)
    (tools_folder() / package.name).symlink_to(package)


def find_tool(name):
    return cached_tool(name, _REAL_FOLDER, _VERSIONS.get(name))


def tools_path():
    programs = (cached_path(name, _REAL_FOLDER, _VERSIONS.get(name)) for name in PRODUCT_TOOLS)
    return os.pathsep.join(str(program.parent) for program in programs)


@contextmanager
def offline():
    """No program can be fetched: the proxy is a port of ours on which nothing listens."""
    with socket.socket() as refusing, pytest.MonkeyPatch.context() as patch:
        refusing.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            patch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        yield
