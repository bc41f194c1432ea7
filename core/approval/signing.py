"""SSH signatures, made and checked by `ssh-keygen -Y`. Every function blocks."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from core.approval.values import Signature, Signer, Statement
from core.model.errors import GitopsError
from core.tools.children import supervised

_NAMESPACE = ("-n", "gitops-tui")
_KEY = re.compile(r"SHA256:\S+")
# Long enough to type a passphrase or touch a token.
_DEADLINE_SECONDS = 120


def sign(
    statement: Statement, key: str | None, approvers: tuple[str, ...], *, may_ask: bool
) -> Signature:
    """`key` is a private key's file, or a public key's if the agent holds the other half."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.abspath(os.path.expanduser(key)) if key else _own_key(approvers, folder)
        done = _run(
            "ssh-keygen",
            "-Y",
            "sign",
            *_NAMESPACE,
            "-f",
            path,
            text=statement.text,
            may_ask=may_ask,
        )
    if done.returncode:
        hint = "" if may_ask else "; a key with a passphrase must be in the agent"
        raise GitopsError(f"cannot sign: {' '.join(done.stderr.split())}{hint}")
    return Signature(statement, done.stdout)


@lru_cache(maxsize=256)
def signer_of(signature: Signature, approvers: tuple[str, ...]) -> Signer | None:
    """None unless it is sound, and each of the lists allows its key. The first list names it."""
    signers = [_signer_in(signature, allowed) for allowed in approvers]
    return signers[0] if signers and all(signers) else None


def _signer_in(signature: Signature, allowed: str) -> Signer | None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "allowed").write_text(allowed)
        Path(folder, "signature").write_text(signature.armour)
        files = ("-f", f"{folder}/allowed", "-s", f"{folder}/signature")
        for name in _run("ssh-keygen", "-Y", "find-principals", *files).stdout.splitlines():
            check = ("-Y", "verify", *_NAMESPACE, *files, "-I", name)
            done = _run("ssh-keygen", *check, text=signature.statement.text)
            if done.returncode == 0 and (keys := _KEY.findall(done.stdout)):
                return Signer(name, keys[-1])
    return None


def _own_key(approvers: tuple[str, ...], folder: str) -> str:
    """The first key of the agent, or else of ~/.ssh, that is an approver's."""

    def is_listed(public: str) -> bool:
        blob = "".join(public.split()[1:2])
        is_certificate = "-cert-" in public.partition(" ")[0]
        return bool(blob) and all(
            "cert-authority" in allowed if is_certificate else blob in allowed.split()
            for allowed in approvers
        )

    if held := next(filter(is_listed, _run("ssh-add", "-L").stdout.splitlines()), None):
        Path(folder, "key.pub").write_text(held)
        return f"{folder}/key.pub"
    for path in sorted(Path.home().glob(".ssh/*.pub")):
        if is_listed(path.read_text(errors="replace")):
            return str(path)
    raise GitopsError("no key in your SSH agent or in ~/.ssh is an approver's; name one with --key")


def _run(*words: str, text: str = "", may_ask: bool = False) -> subprocess.CompletedProcess[str]:
    def start() -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
                # Without a terminal of its own, it cannot draw a prompt over the console.
                start_new_session=not may_ask,
            )
        except FileNotFoundError:
            raise GitopsError(f"approvals need {words[0]}, from OpenSSH 8.2 or newer") from None

    with supervised(start, _DEADLINE_SECONDS) as process:
        output, errors = process.communicate(text)
    if process.returncode in (-signal.SIGKILL, -signal.SIGTERM):
        raise GitopsError(f"{words[0]} did not finish in {_DEADLINE_SECONDS} s")
    return subprocess.CompletedProcess(words, process.returncode, output, errors)
