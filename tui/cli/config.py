"""`gitops-tui config`."""

from __future__ import annotations

from argparse import Namespace

from core.operations.discover import config_in_force
from core.yamlio import dump_documents
from tui.cli import output
from tui.cli.arguments import selection_of


def run(args: Namespace) -> int:
    in_force = config_in_force(selection_of(args))
    if args.output == "json":
        output.result_json(in_force)
    else:
        output.result_file(dump_documents([in_force]))
    return 0
