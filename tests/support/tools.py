"""The pinned programs. They stay in the user's real cache while each test gets an empty home."""

import os
import socket
from contextlib import contextmanager

import pytest

from core.tools.programs import cached_path, cached_tool, tools_folder

# What the product may look for on PATH.
PRODUCT_TOOLS = ("etcd", "kube-apiserver", "kubectl", "kustomize", "helm", "sops")

_REAL_FOLDER = tools_folder()


def find_tool(name):
    return cached_tool(name, _REAL_FOLDER)


def tools_path():
    return os.pathsep.join(str(cached_path(name, _REAL_FOLDER).parent) for name in PRODUCT_TOOLS)


@contextmanager
def offline():
    """No program can be fetched: the proxy is a port of ours on which nothing listens."""
    with socket.socket() as refusing, pytest.MonkeyPatch.context() as patch:
        refusing.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            patch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        yield
