"""Runs a kubeconfig's credential plugin."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import IO

from core.cluster.errors import LoginError
from core.cluster.kubeconfig import Target, material
from core.model import fast_json
from core.model.keys import Json, dig
from core.tools.children import uninterrupted

LendTerminal = Callable[[], AbstractContextManager[None]]

# For a front end that draws nothing, and so has the terminal free at any time.
TERMINAL_IS_FREE: LendTerminal = contextlib.nullcontext

_QUIET_SECONDS = 60.0
# With a terminal to lend, a plugin this slow is probably waiting for a person.
_QUIET_SECONDS_BEFORE_LENDING = 8.0
# So is one that says something, such as a device code, and still runs after this long.
_PROMPT_SECONDS = 0.7
_POLL_SECONDS = 0.1
_LOGIN_SECONDS = 300.0
_SHARED = (
    "server",
    "tls-server-name",
    "insecure-skip-tls-verify",
    "proxy-url",
    "disable-compression",
)


class _Prompts(Enum):
    """What becomes of the standard error of a plugin that waits for a person."""

    ON_TERMINAL = auto()
    PRINTED = auto()
    END_THE_RUN = auto()  # to start again on the terminal
    HIDDEN = auto()


async def run_plugin(
    target: Target, lend_terminal: LendTerminal | None, *, may_print: bool = False
) -> Json:
    """The ExecCredential's status. The plugin gets the terminal only if it cannot do without."""
    needs_terminal = target.user["exec"].get("interactiveMode") == "Always"
    if lend_terminal is None:
        if needs_terminal:
            raise LoginError(f'context "{target.context}": its login plugin needs a terminal')
        prompts = _Prompts.PRINTED if may_print else _Prompts.HIDDEN
        return await _run(target, _QUIET_SECONDS, prompts)
    if not needs_terminal and lend_terminal is not TERMINAL_IS_FREE:
        try:
            return await _run(target, _QUIET_SECONDS_BEFORE_LENDING, _Prompts.END_THE_RUN)
        except _NotInstalled:
            raise
        except LoginError:
            pass
    with lend_terminal():
        return await _run(target, _LOGIN_SECONDS, _Prompts.ON_TERMINAL)


class _NotInstalled(LoginError):
    pass


async def _run(target: Target, patience: float, prompts: _Prompts) -> Json:
    plugin = target.user["exec"]
    who = f'context "{target.context}": login plugin {plugin["command"]}'
    # A file and not a pipe, whose end we would await for as long as a browser that it opened runs.
    with tempfile.TemporaryFile() as complaints:
        on_terminal = prompts is _Prompts.ON_TERMINAL
        process, relay = None, None
        try:
            with uninterrupted():
                process = await _start(target, who, None if on_terminal else complaints)
            async with asyncio.timeout(patience) as limit:
                if prompts in (_Prompts.PRINTED, _Prompts.END_THE_RUN):
                    relay = asyncio.create_task(_relay_prompt(complaints, prompts, limit))
                output, _ = await process.communicate()
        except TimeoutError:
            said = _gist(complaints)
            raise LoginError(f"{who} gave no answer in time: {said}".rstrip(": ")) from None
        finally:
            if relay:
                relay.cancel()
            if process and process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    (os.kill if on_terminal else os.killpg)(process.pid, signal.SIGKILL)
                await process.wait()
        if code := process.returncode:
            said = _gist(complaints)
            raise LoginError(f"{who} failed with exit code {code}: {said}".rstrip(": "))
    with contextlib.suppress(ValueError):
        status = dig(fast_json.loads(output), "status")
        if isinstance(status, dict) and (status.get("token") or status.get("clientKeyData")):
            return status
    raise LoginError(f"{who} printed no credential")


async def _start(target: Target, who: str, stderr: IO[bytes] | None) -> asyncio.subprocess.Process:
    """With no `stderr`, it has the terminal."""
    plugin = target.user["exec"]
    reads_input = stderr is None and plugin.get("interactiveMode") != "Never"
    try:
        return await asyncio.create_subprocess_exec(
            plugin["command"],
            *map(str, plugin.get("args") or ()),
            env=_environment(target, interactive=reads_input),
            stdin=None if reads_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=stderr is not None,
        )
    except OSError as error:
        hint = " ".join(str(plugin.get("installHint") or "").split())
        raise _NotInstalled(f"{who} cannot be run: {error.strerror}. {hint}".strip()) from None


async def _relay_prompt(said: IO[bytes], prompts: _Prompts, limit: asyncio.Timeout) -> None:
    """The words of a plugin that ends at once are kept for the error, and not printed."""
    while not os.pread(said.fileno(), 1, 0):
        await asyncio.sleep(_POLL_SECONDS)
    await asyncio.sleep(_PROMPT_SECONDS)
    if not limit.expired():
        seconds = _LOGIN_SECONDS if prompts is _Prompts.PRINTED else 0
        limit.reschedule(asyncio.get_running_loop().time() + seconds)
    printed = 0
    with contextlib.suppress(OSError):
        while prompts is _Prompts.PRINTED:
            printed += os.write(2, os.pread(said.fileno(), 1 << 16, printed))
            await asyncio.sleep(_POLL_SECONDS)


def _gist(said: IO[bytes]) -> str:
    end = os.pread(said.fileno(), 4096, max(0, os.fstat(said.fileno()).st_size - 4096))
    return " ".join(end.decode(errors="replace").split())[-300:]


def _environment(target: Target, *, interactive: bool) -> dict[str, str]:
    plugin = target.user["exec"]
    spec: Json = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = {name: target.cluster[name] for name in _SHARED if name in target.cluster}
        if authority := material(target.cluster, "certificate-authority"):
            spec["cluster"]["certificate-authority-data"] = base64.b64encode(authority).decode()
        for extension in target.cluster.get("extensions") or ():
            if extension.get("name") == "client.authentication.k8s.io/exec":
                spec["cluster"]["config"] = extension.get("extension")
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    return {
        **os.environ,
        **{str(entry["name"]): str(entry.get("value", "")) for entry in plugin.get("env") or ()},
        "KUBERNETES_EXEC_INFO": fast_json.dumps(request).decode(),
    }
