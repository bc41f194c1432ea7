"""`gitops-tui demo`."""

from __future__ import annotations

from argparse import Namespace

from core.model.structs import replace
from core.operations.demo import demo_on
from tui.cli import output
from tui.cli.console import SANDBOX_BANNER, require_terminal
from tui.cli.sandbox import running_sandbox
from tui.console.demo_guide import DemoGuide
from tui.console.launch import run_console


def run(args: Namespace) -> int:
    require_terminal()
    with running_sandbox() as sandbox:
        output.notice("syncing the sample repository's first commit")
        with demo_on(sandbox) as (selection, repository):
            selection = replace(selection, read_only=args.read_only)
            guide = DemoGuide(repository.release_a_crash)
            return run_console(selection, theme=args.theme, banner=SANDBOX_BANNER, guide=guide)
