"""`gitops-tui sandbox`, and `--sandbox` on other commands."""

from __future__ import annotations

import contextlib
import signal
from argparse import Namespace
from collections.abc import Iterator

from core.model.errors import GitopsError
from core.operations.sandbox import Rehearsal, Sandbox
from tui.cli import output
from tui.cli.arguments import selection_of


@contextlib.contextmanager
def running_sandbox(kubernetes_version: str | None = None) -> Iterator[Sandbox]:
    sandbox = Sandbox(output.status, kubernetes_version=kubernetes_version)
    output.notice("starting a sandbox: a real control plane; no container runs, webhooks are inert")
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
    if args.context or (args.kubeconfig and not args.crds_from):
        raise GitopsError("--sandbox makes its own cluster; drop --context and --kubeconfig")
    if args.command == "console":
        from tui.cli.console import require_terminal

        require_terminal()
    prepared = Rehearsal(selection_of(args), args.start_at, args.crds_from or ())
    with running_sandbox(args.kubernetes_version) as sandbox:
        args.kubeconfig, args.context = str(sandbox.kubeconfig), sandbox.context
        for notice in prepared.set_up(sandbox):
            output.notice(f"notice: {notice}")
        yield
