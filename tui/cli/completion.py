"""`gitops-tui completion SHELL`."""

from __future__ import annotations

from argparse import Namespace

import shtab

from tui.cli import output
from tui.cli.parser import make_parser


def run(args: Namespace) -> int:
    output.result_file(shtab.complete(make_parser(), args.shell))
    return 0
