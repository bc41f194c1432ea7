"""Runs a kubeconfig's credential plugin."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager

from core.cluster.errors import LoginError
from core.cluster.kubeconfig import Target, material
from core.model import fast_json
from core.model.keys import Json, dig

LendTerminal = Callable[[], AbstractContextManager[None]]

# For a front end that draws nothing, and so has the terminal free at any time.
TERMINAL_IS_FREE: LendTerminal = contextlib.nullcontext

_QUIET_SECONDS = 60.0
# With a terminal to lend, a plugin this slow is probably waiting for a person.
_QUIET_SECONDS_BEFORE_LENDING = 8.0
_LOGIN_SECONDS = 300.0


async def run_plugin(target: Target, lend_terminal: LendTerminal | None) -> Json:
    """The ExecCredential's status. The plugin gets the terminal only if it cannot do without."""
    mode = target.user["exec"].get("interactiveMode", "IfAvailable")
    if mode != "Always" and lend_terminal is not TERMINAL_IS_FREE:
        try:
            patience = _QUIET_SECONDS_BEFORE_LENDING if lend_terminal else _QUIET_SECONDS
            return await _run(target, patience, on_terminal=False)
        except _NotInstalled:
            raise
        except LoginError:
            if lend_terminal is None:
                raise
    if lend_terminal is None:
        raise LoginError(f'context "{target.context}": its login plugin needs a terminal')
    with lend_terminal():
        return await _run(target, _LOGIN_SECONDS, on_terminal=True)


class _NotInstalled(LoginError):
    pass


async def _run(target: Target, patience: float, *, on_terminal: bool) -> Json:
    plugin = target.user["exec"]
    who = f'context "{target.context}": login plugin {plugin["command"]}'
    reads_input = on_terminal and plugin.get("interactiveMode") != "Never"
    try:
        process = await asyncio.create_subprocess_exec(
            plugin["command"],
            *map(str, plugin.get("args") or ()),
            env=_environment(target, interactive=reads_input),
            stdin=None if reads_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if on_terminal else subprocess.PIPE,
            start_new_session=not on_terminal,
        )
    except OSError as error:
        hint = " ".join(str(plugin.get("installHint") or "").split())
        raise _NotInstalled(f"{who} cannot be run: {error.strerror}. {hint}".strip()) from None
    try:
        output, complaint = await asyncio.wait_for(process.communicate(), patience)
    except TimeoutError:
        raise LoginError(f"{who} gave no answer in {patience:.0f} s") from None
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                (os.kill if on_terminal else os.killpg)(process.pid, signal.SIGKILL)
            await process.wait()
    if process.returncode:
        said = " ".join((complaint or b"").decode(errors="replace").split())[-300:]
        raise LoginError(f"{who} failed with exit code {process.returncode}: {said}".rstrip(": "))
    with contextlib.suppress(ValueError):
        status = dig(fast_json.loads(output), "status")
        if isinstance(status, dict) and (status.get("token") or status.get("clientKeyData")):
            return status
    raise LoginError(f"{who} printed no credential")


def _environment(target: Target, *, interactive: bool) -> dict[str, str]:
    plugin = target.user["exec"]
    spec: Json = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        shared = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")
        spec["cluster"] = {name: target.cluster[name] for name in shared if name in target.cluster}
        if authority := material(target.cluster, "certificate-authority"):
            spec["cluster"]["certificate-authority-data"] = base64.b64encode(authority).decode()
        for extension in target.cluster.get("extensions") or ():
            if extension.get("name") == "client.authentication.k8s.io/exec":
                spec["cluster"]["config"] = extension.get("extension")
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    return {
        **os.environ,
        **{str(entry["name"]): str(entry["value"]) for entry in plugin.get("env") or ()},
        "KUBERNETES_EXEC_INFO": fast_json.dumps(request).decode(),
    }
