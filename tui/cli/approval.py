"""Asks for approval on a plain terminal. Friction follows risk, as it does in the console."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import termios
from argparse import Namespace

from core.model.errors import Refused
from core.model.text import one_line
from core.workspace import Project
from tui.cli.session import has_terminal


async def ask(question: str) -> str:
    """What was typed before the question appeared is thrown away."""
    descriptor, loop = sys.stdin.fileno(), asyncio.get_running_loop()
    typed = asyncio.Event()
    with contextlib.suppress(OSError, termios.error):
        termios.tcflush(descriptor, termios.TCIFLUSH)
        print(one_line(question), end=" ", file=sys.stderr, flush=True)
        loop.add_reader(descriptor, typed.set)
        try:
            await typed.wait()
        finally:
            loop.remove_reader(descriptor)
        return os.read(descriptor, 4096).decode(errors="replace").strip()
    return ""


def require_writable(args: Namespace) -> None:
    if args.read_only:
        raise Refused(f"--read-only forbids {args.command}")


async def approve(args: Namespace, project: Project, what: str, *, deletes: bool) -> None:
    """Returns when `what` is approved, by a flag or by the user; else raises Refused."""
    context, protected = project.view.context, project.view.protected
    if args.yes or getattr(args, "approve", None):
        if not protected or args.context == context:
            return
        if not has_terminal():
            raise Refused(f'context "{context}" is protected; name it with --context')
    elif not has_terminal():
        flags = "--yes, or --approve DIGEST" if hasattr(args, "approve") else "--yes"
        raise Refused(f"there is no terminal to ask on; pass {flags}")
    if deletes or protected:
        why = "it deletes" if deletes else "it is protected"
        approved = await ask(f"{what} on {context}: {why}. Type the context's name:") == context
    else:
        approved = (await ask(f"{what} on {context}? [y/N]")).lower() in ("y", "yes")
    if not approved:
        raise Refused("not approved; nothing was changed")
