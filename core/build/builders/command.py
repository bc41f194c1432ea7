"""`command`: any program that prints manifests."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from core.build.builders import Builder, BuildRequest
from core.build.files import FileCache
from core.build.rendered import nested_objects
from core.build.tools import run_command
from core.build.values import Build, Manifest, Origin
from core.build.walk import SUBMODULE_MESSAGE, missing_submodules, shown, watch_tree
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.source.values import Snapshot


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    from core.build.helmfile import in_release_namespaces, is_helmfile

    snapshot, command = request.snapshot, request.project.command
    program = os.path.basename(command[0])
    if not request.may_run_plugins:
        message = (
            f"the repository's config asks to run `{program}`, which can do all that you can; "
            "pass --allow-exec to allow that"
        )
        raise InputError([Problem(message)])
    request.files.reads_more = True
    # It may read any file. In a commit, this also has the submodules fetched.
    watch_tree(snapshot, snapshot.root, request.files, check_links=False)
    for absent in missing_submodules(snapshot):
        if absent.is_relative_to(snapshot.folder):
            raise InputError([Problem(SUBMODULE_MESSAGE, shown(snapshot, absent))])
    read = partial(_manifests_in, request.files, f"the output of {program}")
    subject = shown(snapshot, snapshot.folder)
    with _folder_to_run_in(snapshot) as folder:

        def run_with(*more: str) -> bytes:
            return run_command(program, (*command, *more), subject, {}, folder)

        output = run_with()
        try:
            manifests = read(output)
            if is_helmfile(command):
                manifests = in_release_namespaces(manifests, run_with, read)
        finally:
            request.files.accept_rewrites()
    return Build(manifests)


def _manifests_in(files: FileCache, name: str, output: bytes) -> tuple[Manifest, ...]:
    try:
        return tuple(
            Manifest(body, Origin(name, document.line))
            for document in files.parse(output, name)
            for body in nested_objects(document)
        )
    except InputError as error:  # an excerpt could quote a secret that no file holds
        raise InputError(replace(each, file=name, excerpt=()) for each in error.problems) from None


@contextmanager
def _folder_to_run_in(snapshot: Snapshot) -> Iterator[Path]:
    """A commit is copied: programs write lock files and charts, and the cache must stay exact."""
    if not snapshot.is_commit:
        yield snapshot.folder
        return
    with TemporaryDirectory(prefix="gitops-tui-", ignore_cleanup_errors=True) as private:
        yield shutil.copytree(snapshot.root, Path(private, "tree"), symlinks=True) / snapshot.path


BUILDER = Builder("command", build)
