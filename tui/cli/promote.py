"""`gitops-tui promote`."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from core.config.values import Selection
from core.operations.promote import Promote
from tui.cli import output
from tui.cli.file_edits import carry_out


def run(args: Namespace) -> int:
    output.prepare()  # its hints are for a command that takes SOURCE
    selection = Selection(
        config=args.config,
        expand=args.expand,
        kubeconfig=args.kubeconfig,
        trusted_hosts=tuple(args.trust_host),
        allow_exec=args.allow_exec,
    )

    async def command() -> int:
        promote = await Promote.prepare(
            selection, args.base, args.target, args.field, commit=args.commit
        )
        return await carry_out(args, promote, "Nothing to promote")

    return asyncio.run(command())
