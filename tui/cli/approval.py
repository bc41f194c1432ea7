"""Asks for approval on a plain terminal."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import termios
from argparse import Namespace
from typing import Any

from core.model.errors import Refused
from core.model.text import one_line
from core.operations.operation import Approval, Flags, Operation, grant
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


class Questions:
    """Worded to cover a whole rollout, so that a hundred plans do not ask a hundred times."""

    def __init__(self, what: str, where: str) -> None:
        self.what, self.where = what, where
        self._answers: dict[str, str] = {}

    async def ask_once(self, question: str) -> str:
        if question not in self._answers:
            self._answers[question] = await ask(question)
        return self._answers[question]


def require_writable(args: Namespace) -> None:
    if args.read_only:
        raise Refused(f"--read-only forbids {args.command}")


def flags_of(args: Namespace) -> Flags:
    digests = tuple(getattr(args, "approve", None) or ())
    return Flags(args.yes, digests, args.context)


async def approve(
    args: Namespace, operation: Operation[Any], what: str, questions: Questions | None = None
) -> Approval:
    """Returns when the operation is approved, by a flag or by the user; else raises Refused."""
    flags, write = flags_of(args), operation.write
    needed = operation.requirements(flags)
    if needed.refusals or not needed.asks:
        return grant(needed)
    if not has_terminal():
        if flags.yes or flags.digests:
            return grant(needed)
        ways = "--yes, or --approve DIGEST" if hasattr(args, "approve") else "--yes"
        raise Refused(f"there is no terminal to ask on; pass {ways}")
    question, answer = f"{what} on {write.context}", ask
    if questions:
        answer = questions.ask_once
        question = f"{questions.what} on {write.context if needed.names else questions.where}"
    if not needed.names:
        return grant(needed, [await answer(f"{question}? [y/N]")])
    prompts = (f"{question}: {name.why}. Type the {name.of}'s name:" for name in needed.names)
    return grant(needed, [await answer(prompt) for prompt in prompts])
