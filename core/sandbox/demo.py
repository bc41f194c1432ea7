"""The demo's Git repository: a shop's three releases, the last one bad, and four other projects."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from msgspec import Struct

from core.model.errors import GitopsError
from core.sandbox.control_plane import Sandbox

_FILES = Path(__file__).with_name("demo_files")

# The second commit: the files under demo_files/second, these edits, and one removal.
_EDITS = (
    ("prod/kustomization.yaml", "newTag: 1.4.1", "newTag: 1.4.2"),
    ("base/kustomization.yaml", "CHECKOUT=classic", "CHECKOUT=one-page"),
    ("base/kustomization.yaml", "legacy.yaml", "mailer.yaml"),
    (
        "base/migrate.yaml",
        "applying 0001_create_orders",
        "applying 0002_add_receipts\n          copying 1204 orders\n          indexing receipts",
    ),
    # Nobody watches the first sync, so its hooks take no time.
    ("base/migrate.yaml", "delay: 0s", "delay: 2500ms"),
    ("base/smoke-test.yaml", "delay: 0s", "delay: 1s"),
)
_OTHERS_EDITS = (
    ("billing/app.yaml", "api:3.2.0", "api:3.3.0"),
    ("search/app.yaml", "replicas: 2", "replicas: 4"),
)
_REMOVED = "base/legacy.yaml"
_CRASH = """sandbox.gitops-tui/outcome: crash
        sandbox.gitops-tui/exit-code: "2"
        sandbox.gitops-tui/log: |
          shop/web 1.5.0 starting
          connected to redis://cache:6379
          FATAL TAX_SERVICE_URL is not set"""
_BAD_EDITS = (
    ("prod/kustomization.yaml", "newTag: 1.4.2", "newTag: 1.5.0"),
    ("base/web.yaml", "sandbox.gitops-tui/log: listening on :8080", _CRASH),
    ("base/web.yaml", "  replicas: 3", "  replicas: 3\n  progressDeadlineSeconds: 10"),
    ("base/migrate.yaml", "delay: 2500ms", "delay: 500ms"),
)


class DemoRepository(Struct, frozen=True):
    path: Path
    namespace = "shop"

    @property
    def source(self) -> Path:
        return self.path / "prod"

    def advance(self) -> str:
        """Make the second commit, and return its hash."""
        _copy(_FILES / "second", self.path)
        (self.path / _REMOVED).unlink()
        self._edit((*_EDITS, *_OTHERS_EDITS))
        return _commit(self.path, "Release 1.4.2 with a mailer, and retire the legacy port")

    def release_a_crash(self) -> str:
        """Make the third commit, whose pods crash-loop, and return its hash."""
        self._edit(_BAD_EDITS)
        return _commit(self.path, "Release 1.5.0 with sales tax")

    def _edit(self, edits: tuple[tuple[str, str, str], ...]) -> None:
        for name, old, new in edits:
            file = self.path / name
            file.write_text(file.read_text().replace(old, new))

    def edit_by_hand(self, sandbox: Sandbox) -> None:
        """Scale the synced web Deployment behind Git's back."""
        path = f"/apis/apps/v1/namespaces/{self.namespace}/deployments/web"
        sandbox.request("PATCH", f"{path}?fieldManager=kubectl-scale", {"spec": {"replicas": 5}})


def create_demo_repository(folder: Path) -> DemoRepository:
    """Make `folder`, which must be new or empty, a repository that holds the first commit."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GitopsError(f"{folder} is not an empty folder")
    _copy(_FILES / "first", folder)
    _git(folder, "init", "--quiet", "--template=")
    _git(folder, "symbolic-ref", "HEAD", "refs/heads/main")
    _commit(folder, "Release 1.4.1")
    return DemoRepository(folder)


def _copy(source: Path, target: Path) -> None:
    # Content alone: an installed package's files and folders may be read-only.
    for file in source.rglob("*.yaml"):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _commit(folder: Path, message: str) -> str:
    _git(folder, "add", "--all")
    _git(folder, "commit", "--quiet", "--message", message)
    return _git(folder, "rev-parse", "HEAD")


def _git(folder: Path, *arguments: str) -> str:
    # With no HOME, the user's identity, hooks, signing and ignore rules play no part.
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=gitops-tui demo", "-c", "user.email=demo@gitops-tui.invalid"]
    try:
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=folder, env=env, capture_output=True, text=True
        )
    except OSError as error:
        raise GitopsError(f"the demo needs git, which cannot be run: {error.strerror}") from error
    if done.returncode:
        raise GitopsError(f"cannot make the demo repository: {done.stderr.strip()}")
    return done.stdout.strip()
