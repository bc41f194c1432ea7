"""`gitops-tui [SOURCE]`."""

from __future__ import annotations

import os
from argparse import Namespace

from core.model.errors import GitopsError
from core.model.structs import replace
from core.model.text import one_line
from tui.cli.arguments import selection_of
from tui.cli.commands import command_like
from tui.console.launch import run_console, terminal_problem

SANDBOX_BANNER = "sandbox: pods are simulated, no container runs"


def require_terminal() -> None:
    if problem := terminal_problem():
        raise GitopsError(problem)


def run(args: Namespace) -> int:
    if not os.path.exists(args.source) and (meant := command_like(args.source)):
        raise GitopsError(f'"{args.source}" is no folder or command; did you mean `{meant}`?')
    selection = selection_of(args)
    # With nothing to narrow it, a folder that has nothing to deploy means the cluster.
    is_bare = args.source == "." and not (args.config or args.sandbox or args.ref or args.name)
    selection = replace(selection, or_from_cluster=is_bare)
    banner = SANDBOX_BANNER if args.sandbox else None
    if args.start_at:
        banner = f"sandbox from {one_line(args.start_at, 20)}: no container runs"
    return run_console(selection, theme=args.theme, banner=banner)
