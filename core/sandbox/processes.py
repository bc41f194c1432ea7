"""The owner's handle on the supervisor process."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from core.model.errors import GitopsError


class Processes:
    def __init__(self) -> None:
        script = Path(__file__).with_name("supervisor.py")
        self._lock = threading.Lock()
        self._supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", str(script), str(os.getpid()), tempfile.gettempdir()],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # out of reach of Ctrl-C and of a hang-up
        )
        self.folder = Path(self._ask(None)["folder"])

    def run(
        self, name: str, argv: Sequence[str], env: Mapping[str, str], cwd: Path | None = None
    ) -> None:
        """Start a process, in place of any that has this name."""
        self._ask({"name": name, "argv": argv, "env": env, "cwd": str(cwd or self.folder)})

    def kill(self, name: str) -> None:
        self._ask({"name": name})

    def running(self) -> dict[str, int]:
        return {"supervisor": self._supervisor.pid, **self._ask({})["running"]}

    def check(self) -> None:
        """Raise if a process has ended, with the last thing that it said."""
        if exited := self._ask({})["exited"]:
            raise GitopsError(f"the sandbox's {exited[0]} stopped: {self.last_words(exited[0])}")

    def last_words(self, name: str) -> str:
        lines = (self.folder / f"{name}.log").read_text(errors="replace").strip().splitlines()
        return lines[-1][:400] if lines else "it wrote no message"

    def close(self) -> None:
        self._supervisor.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._supervisor.communicate(timeout=20)
        if self.folder.exists():  # the supervisor was killed, or is stuck
            with contextlib.suppress(OSError):
                os.killpg(self._supervisor.pid, signal.SIGKILL)
            self._supervisor.wait()
            shutil.rmtree(self.folder, ignore_errors=True)

    def _ask(self, order: Mapping[str, Any] | None) -> Any:
        orders, replies = self._supervisor.stdin, self._supervisor.stdout
        assert orders and replies
        with self._lock:
            if order is not None:
                with contextlib.suppress(BrokenPipeError):
                    orders.write(json.dumps(order).encode() + b"\n")
            line = replies.readline()
        reply = json.loads(line) if line else {"error": "its supervisor has stopped"}
        if "error" in reply:
            raise GitopsError(f"the sandbox failed: {reply['error']}")
        return reply
