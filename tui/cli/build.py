"""`gitops-tui build`: the one command that prints Secret values."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.model.text import one_line
from core.operations.build import build_all
from core.yamlio import dump_documents
from tui.cli import output
from tui.cli.arguments import selection_of


def run(args: Namespace) -> int:
    built = build_all(selection_of(args), with_revision=bool(args.explain))
    builds = [each.build for each in built.projects]
    for label, error in built.failed.items():
        output.failure(error, label)
    for notice in dict.fromkeys(notice for build in builds for notice in build.notices):
        output.notice(f"notice: {notice}")
    if args.explain:
        output.result_file("---\n".join(built.explained(args.explain)))
    elif args.inventory_only:
        found = [build.legacy_inventory.body for build in builds if build.legacy_inventory]
        if not found:
            raise GitopsError("there is no inventory object: no usable `inventory:` field")
        output.result_file(dump_documents(found))
    elif built.were_discovered:
        parts = (
            (each.source.label, [m.body for m in each.build.manifests]) for each in built.projects
        )
        texts = (
            f"# {one_line(name)}\n{dump_documents(bodies)}" for name, bodies in parts if bodies
        )
        output.result_file("---\n".join(texts))
    else:
        output.result_file(dump_documents([m.body for build in builds for m in build.manifests]))
    return 2 if built.failed else 0
