"""Run the product as a user does: in a process of its own."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-P", "-m", "tui.cli.main"]


def environment(env=None, kubeconfig=None):
    """The test's environment with changes. None unsets a variable."""
    changed = {**os.environ, **({"KUBECONFIG": kubeconfig} if kubeconfig else {}), **(env or {})}
    return {name: str(value) for name, value in changed.items() if value is not None}


def run_cli(*args, env=None, cwd=None, input=None, kubeconfig=None, timeout=240):
    return subprocess.run(
        [*COMMAND, *map(str, args)],
        env=environment(env, kubeconfig),
        cwd=cwd,
        input=input or "",
        capture_output=True,
        text=True,
        timeout=timeout,
    )
