"""`gitops-tui config`."""

from __future__ import annotations

from argparse import Namespace

from core.config.describing import describe
from core.projects.loading import load_config
from core.yamlio import dump_documents
from tui.cli import output
from tui.cli.parser import selection_of


def run(args: Namespace) -> int:
    in_force = describe(load_config(selection_of(args), expands=False))
    if args.output == "json":
        output.result_json(in_force)
    else:
        output.result_file(dump_documents([in_force]))
    return 0
