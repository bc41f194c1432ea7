"""`gitops-tui build`: the one command that prints Secret values."""

from __future__ import annotations

from argparse import Namespace

from core.model.build import Build, Origin
from core.model.errors import GitopsError, InputError, Problem
from core.model.keys import ObjectKey
from core.model.patterns import matches
from core.model.redactor import Redactor
from core.model.source import Snapshot
from core.projects import ProjectSource, load_config
from core.yamlio import dump_documents
from tui.cli import output
from tui.cli.parser import selection_of

_Built = tuple[ProjectSource, Snapshot, Build]


def run(args: Namespace) -> int:
    selection = selection_of(args)
    config = load_config(selection)
    built: list[_Built] = []
    problems: list[Problem] = []
    for project in config.projects:
        source = ProjectSource(selection, config, project)
        try:
            snapshot = source.snapshot(with_revision=bool(args.explain))
            built.append((source, snapshot, source.build(snapshot, to_print=True)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    for notice in dict.fromkeys(notice for *_, build in built for notice in build.notices):
        output.notice(f"notice: {notice}")
    if args.explain:
        output.result_file("---\n".join(_explained(built, args.explain)))
    elif args.inventory_only:
        found = [build.legacy_inventory.body for *_, build in built if build.legacy_inventory]
        if not found:
            raise GitopsError("there is no inventory object: no usable `inventory:` field")
        output.result_file(dump_documents(found))
    else:
        output.result_file(dump_documents([m.body for *_, build in built for m in build.manifests]))
    return 0


def _explained(built: list[_Built], pattern: str) -> list[str]:
    from core.build.explain import explain

    texts = []
    redactor = Redactor.of(*(build for *_, build in built))
    for source, snapshot, build in built:

        def annotate(
            origin: Origin, source: ProjectSource = source, at: Snapshot = snapshot
        ) -> str:
            commit = source.blame(at, origin.file, origin.line)
            return f"{origin}, commit {commit[:7]}" if commit else str(origin)

        texts += [
            explain(build, manifest, redactor.object(manifest.body), annotate)
            for manifest in build.manifests
            if matches(pattern, ObjectKey.of(manifest.body))
        ]
    if not texts:
        raise GitopsError(f"no object matches {pattern}")
    return texts
