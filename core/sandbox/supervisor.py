"""Owns a sandbox's folder and processes, and removes them when its parent is gone.

It runs as a script in a session of its own, on the standard library alone. Each JSON line on
standard input gets one in reply, and the end of that input is the order to clean up.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import glob
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import Any

_PREFIX = "gitops-tui-sandbox-"
_PR_SET_PDEATHSIG = 1


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _sweep(parent: str) -> None:
    """Remove folders whose supervisor was itself killed: nobody holds their lock."""
    for lock in glob.glob(os.path.join(glob.escape(parent), _PREFIX + "*", "lock")):
        folder = os.path.dirname(lock)
        with contextlib.suppress(OSError):
            if os.lstat(folder).st_uid == os.getuid():
                with open(lock) as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)


class Supervisor:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.children: dict[str, subprocess.Popen[bytes]] = {}

    def kill(self, name: str) -> None:
        if child := self.children.pop(name, None):
            child.kill()
            child.wait()

    def obey(self, order: dict[str, Any]) -> dict[str, Any]:
        if name := order.get("name"):
            self.kill(name)
        if argv := order.get("argv"):
            try:
                with open(os.path.join(self.folder, f"{name}.log"), "wb") as log:
                    self.children[order["name"]] = subprocess.Popen(
                        argv,
                        cwd=order["cwd"],
                        env=order["env"],
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        preexec_fn=_die_with_parent,
                    )
            except OSError as error:
                return {"error": f"cannot run {argv[0]}: {error.strerror}"}
        running = {name: c.pid for name, c in self.children.items() if c.poll() is None}
        return {"running": running, "exited": [n for n in self.children if n not in running]}

    def serve(self, owner: int) -> None:
        _reply({"folder": self.folder})
        # A fork of the owner can hold the pipe open, so the parent is checked as well.
        while os.getppid() == owner:
            if select.select([sys.stdin], [], [], 0.5)[0]:
                if not (line := sys.stdin.readline()):
                    return
                _reply(self.obey(json.loads(line)))


def _reply(message: dict[str, Any]) -> None:
    os.write(1, json.dumps(message).encode() + b"\n")


def main() -> None:
    owner, parent = int(sys.argv[1]), sys.argv[2]
    endings = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    for ending in endings:
        signal.signal(ending, lambda *_: sys.exit(1))
    os.umask(0o077)
    _sweep(parent)
    folder = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
    supervisor = Supervisor(folder)
    try:
        # Named only once it is held, or another sandbox's sweep could take this folder.
        lock, unnamed = tempfile.mkstemp(dir=folder)
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.rename(unnamed, os.path.join(folder, "lock"))
        supervisor.serve(owner)
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        for name in reversed(list(supervisor.children)):
            supervisor.kill(name)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
