"""Finds a program on PATH, or in a per-user cache that is filled on first use."""

from __future__ import annotations

import fcntl
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from msgspec import Struct

from core.folders import cache_folder
from core.model.errors import GitopsError
from core.model.structs import replace
from core.tools import report_download
from core.tools.children import supervised
from core.tools.kubernetes_versions import RELEASES

# `python -m` imports from its working folder, so a child never starts in the user's repository.
IMPORT_ROOT = Path(__file__).resolve().parents[2]
_LONGEST_DOWNLOAD = 7200.0  # seconds

# Where the offline bundle installs its programs. Unlike the cache, it is never emptied.
BUNDLED = Path(sys.prefix, "libexec", "gitops-tui")

_CACHE_FORMAT = "v1"


class Package(Struct, frozen=True):
    name: str
    version: str


PACKAGES = {
    "etcd": Package("etcd", "3.4.16"),
    "kube-apiserver": Package("kubernetes-server", RELEASES[-1]),
    "kube-controller-manager": Package("kubernetes-server", RELEASES[-1]),
    "kubectl": Package("kubernetes-client", "1.34.3"),
    "kustomize": Package("kustomize", "5.8.1"),
    "helm": Package("kubernetes-helm", "4.2.0"),
    "sops": Package("go-sops", "3.13.1"),
    "age-keygen": Package("age", "1.3.1"),
    "flux": Package("flux", "2.8.8"),
    "argocd": Package("argocd-cli", "3.4.3"),
    "helmfile": Package("helmfile", "1.5.2"),
    "redis-server": Package("redis-server", "8.8.0"),
    "k9s": Package("k9s", "0.50.18"),
}


def ensure_tool(name: str, *, pinned: bool = False, version: str | None = None) -> Path:
    """The program's absolute path. With `pinned` or a `version`, PATH is ignored."""
    if name not in PACKAGES:
        raise GitopsError(f"unknown tool {name!r}; known tools: {', '.join(PACKAGES)}")
    if not (pinned or version) and (
        found := shutil.which(name) or shutil.which(name, path=BUNDLED)
    ):
        return Path(found).absolute()
    try:
        return cached_tool(name, tools_folder(), version)
    except OSError as error:
        raise GitopsError(f"cannot keep {name} in the cache: {error}") from error


def tools_folder() -> Path:
    # A home folder may be shared between machines of different kinds.
    return cache_folder() / "tools" / _CACHE_FORMAT / f"{sys.platform}-{platform.machine()}"


def _package(name: str, version: str | None) -> Package:
    return replace(PACKAGES[name], version=version) if version else PACKAGES[name]


def cached_path(name: str, folder: Path, version: str | None = None) -> Path:
    """Where the program is kept, whether or not it has been fetched."""
    package = _package(name, version)
    return folder / f"{package.name}-{package.version}" / "bin" / name


def cached_tool(name: str, folder: Path, version: str | None = None) -> Path:
    program = cached_path(name, folder, version)
    if os.access(program, os.X_OK):
        return program
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _fill(name, program.parents[1], version)
    finally:
        report_download("")
    return program


def _fill(name: str, home: Path, version: str | None) -> None:
    with home.with_name(f"{home.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            report_download(f"Waiting for another download of {PACKAGES[name].name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if os.access(home / "bin" / name, os.X_OK):
            return
        # Only a complete package is renamed into place.
        staging = home.with_name(f"{home.name}.partial")
        shutil.rmtree(staging, ignore_errors=True)
        try:
            _download(name, staging, lock.fileno(), version)
            shutil.rmtree(home, ignore_errors=True)
            (staging / "prefix").rename(home)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _download(name: str, staging: Path, lock: int, version: str | None) -> None:
    """In a child, which keeps rattler's threads and memory out of a long-lived console."""
    package = _package(name, version)
    label = f"Downloading {package.name} {package.version}"
    programs = [tool for tool, owner in PACKAGES.items() if owner == PACKAGES[name]]
    report_download(label)
    cause = "the download was interrupted"
    arguments = [f"{package.name}=={package.version}", str(staging), *programs]

    def start() -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-m", "core.tools.download", *arguments],
            cwd=IMPORT_ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],  # held for as long as anything writes to the staging folder
            start_new_session=True,
        )

    with supervised(start, _LONGEST_DOWNLOAD) as child:
        assert child.stdout
        with child.stdout as lines:
            for message in map(json.loads, lines):
                if "error" in message:
                    cause = message["error"]
                else:
                    report_download(label, message["done"], message["total"])
    if child.returncode:
        other_way = f"put {name} on PATH" + (" and name no version" if version else "")
        raise GitopsError(
            f"{package.name} {package.version} could not be fetched from conda-forge: {cause}\n"
            f"Check the network, or {other_way}."
        )
