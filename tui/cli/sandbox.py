"""`gitops-tui sandbox`, and `--sandbox` on other commands."""

from __future__ import annotations

import contextlib
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator

from core.model.errors import GitopsError
from core.operations.sandbox import Sandbox, assumed_namespaces, create_namespace
from tui.cli import output
from tui.cli.parser import selection_of


@contextlib.contextmanager
def running_sandbox(kubernetes_version: str | None = None) -> Iterator[Sandbox]:
    sandbox = Sandbox(output.status, kubernetes_version=kubernetes_version)
    output.notice("starting a sandbox: a real control plane; no container runs, webhooks are inert")
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with sandbox:
        output.status("")
        if sandbox.release:
            output.notice(f"the sandbox runs Kubernetes {sandbox.release}")
        yield sandbox


def run(args: Namespace) -> int:
    with (
        contextlib.suppress(KeyboardInterrupt),
        running_sandbox(args.kubernetes_version) as sandbox,
    ):
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, signal.default_int_handler)
        output.result(str(sandbox.kubeconfig))
        output.notice("use that file as KUBECONFIG; Ctrl-C stops the sandbox and deletes it")
        while True:
            signal.pause()
    return 0


@contextlib.contextmanager
def rehearsal(args: Namespace) -> Iterator[None]:
    """Points every project at a new sandbox, whatever context the config names."""
    if args.context or args.kubeconfig:
        raise GitopsError("--sandbox makes its own cluster; drop --context and --kubeconfig")
    if args.command == "console":
        from tui.cli.console import require_terminal

        require_terminal()
    assumed = assumed_namespaces(selection_of(args))
    with running_sandbox(args.kubernetes_version) as sandbox:
        args.kubeconfig, args.context = str(sandbox.kubeconfig), sandbox.context
        for name in sorted(assumed):
            if create_namespace(sandbox, name):
                output.notice(f'notice: created namespace "{name}", which the repository assumes')
        yield
