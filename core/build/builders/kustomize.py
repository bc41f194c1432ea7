"""A kustomization: built in process, or by the real program with `builder: kustomize`."""

from __future__ import annotations

from pathlib import Path

from core.build.builders import Builder, BuildRequest
from core.build.rendered import manifests_in
from core.build.tools import run_tool
from core.build.values import Build
from core.build.walk import kustomization_in, shown, watch_tree
from core.model.errors import InputError, Problem


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    from core.build.kustomize.building import build_kustomization

    (folder,) = paths
    if request.project.builder != "builtin":
        return _with_program(request, folder)
    return build_kustomization(
        request.snapshot, folder, request.files, request.fetch_remote, request.trust
    )


def _with_program(request: BuildRequest, folder: Path) -> Build:
    from core.build.kustomize.secret_inputs import SecretInputs

    if not request.may_run_plugins:
        message = (
            "the repository's config asks for `builder: kustomize`, which can run programs "
            "from the repository; pass --allow-exec to allow that"
        )
        raise InputError([Problem(message)])
    snapshot, files = request.snapshot, request.files
    watch_tree(snapshot, snapshot.root, files, check_links=False)  # a plugin may read anything
    file = shown(snapshot, kustomization_in(folder) or folder)
    arguments = ["build", "--enable-alpha-plugins", "--enable-exec", "--enable-helm", str(folder)]
    secrets = SecretInputs(snapshot, folder, files)
    files.secret_values |= secrets.values
    output = run_tool("kustomize", arguments, file, {"GIT_TERMINAL_PROMPT": "0"})
    built = Build(manifests_in(output, files, file))
    secrets.refuse_secret_names(built)
    return secrets.marked_in(built)


BUILDER = Builder("kustomize", build)
