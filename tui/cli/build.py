"""`gitops-tui build`: the one command that prints Secret values."""

from __future__ import annotations

from argparse import Namespace

from core.build.values import Build, Origin
from core.model.errors import Ambiguous, GitopsError, InputError, Problem
from core.model.key_patterns import matches
from core.model.keys import ObjectKey
from core.model.text import one_line
from core.projects.source import ProjectSource
from core.session.placing import read_config
from core.source.values import Snapshot
from core.yamlio import dump_documents
from tui.cli import output
from tui.cli.parser import selection_of

_Built = tuple[ProjectSource, Snapshot, Build]


def run(args: Namespace) -> int:
    selection = selection_of(args)
    config = read_config(selection)
    built: list[_Built] = []
    problems: list[Problem] = []
    for project in config.projects:
        source = ProjectSource(selection, config, project)
        try:
            snapshot = source.snapshot(with_revision=bool(args.explain))
            built.append((source, snapshot, source.build(snapshot, to_print=True)))
        except GitopsError as error:
            if project.found and len(config.projects) > 1:  # it must not hide the others
                output.failure(error, source.label)
            elif isinstance(error, InputError) and not isinstance(error, Ambiguous):
                problems += error.problems
            else:
                raise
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
    elif len(config.projects) > 1 and any(project.found for project in config.projects):
        parts = ((source.label, [m.body for m in build.manifests]) for source, _, build in built)
        texts = (
            f"# {one_line(name)}\n{dump_documents(bodies)}" for name, bodies in parts if bodies
        )
        output.result_file("---\n".join(texts))
    else:
        output.result_file(dump_documents([m.body for *_, build in built for m in build.manifests]))
    return 0 if len(built) == len(config.projects) else 2


def _explained(built: list[_Built], pattern: str) -> list[str]:
    from core.build.explain import explain
    from core.secrets.redactor import Redactor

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
