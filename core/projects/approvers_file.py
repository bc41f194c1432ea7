"""Reads the file that lists a context's approvers."""

from __future__ import annotations

import os
import re
from pathlib import Path

from core.build.files import FileCache
from core.config.values import ContextSettings
from core.model.errors import InputError, Problem
from core.model.structs import replace

_KEY = re.compile(r"\s(?:ssh-|ecdsa-|sk-)\S+\s+AAAA\S+")


def with_approvers(context: ContextSettings, folder: Path, shown_in: Path) -> ContextSettings:
    """Reads `approvers_file`, which lies beside the config or below it."""
    if not context.approvers_file:
        return context
    file, shown = folder / context.approvers_file, str(shown_in / context.approvers_file)
    if not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(folder)):
        raise InputError([Problem("approvers_file must be in the config's folder", shown)])
    lines = {
        number: line.strip()
        for number, line in enumerate(FileCache().read_text(file, shown).splitlines(), 1)
        if line.strip() and not line.lstrip().startswith("#")
    }
    fault = "expected a name, then a public key, as in: alice ssh-ed25519 AAAA..."
    if problems := [Problem(fault, shown, n) for n, line in lines.items() if not _KEY.search(line)]:
        raise InputError(problems)
    # Once recorded, a rule that nobody can meet would take --break-glass to lift.
    if len(lines) < context.approvals and not any("cert-authority" in v for v in lines.values()):
        raise InputError([Problem(f"it lists fewer than {context.approvals} approvers", shown)])
    return replace(context, approvers="".join(f"{line}\n" for line in lines.values()))
