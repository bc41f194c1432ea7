"""The console beside k9s, each on a pseudo-terminal of 80x24, on one sandbox. Linux only.

    python -m tests.bench.console [--objects 5000] [--memory-objects 10000] [--soak 120]

Prints a Markdown table. k9s lists the project's ConfigMaps; it neither builds nor compares.
"""

import argparse
import os
import re
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from core.sandbox import Sandbox
from tests.support.cli import COMMAND, environment
from tests.support.kube import Kube
from tests.support.manifests import manifest, workload
from tests.support.repo import Repo
from tests.support.terminal import Terminal
from tests.support.tools import find_tool

PER_FILE = 50


def generated(number):
    """One in fifty is a Deployment, without pods; the rest are ConfigMaps of about 1 kB."""
    if number % PER_FILE == PER_FILE - 1:
        return workload("Deployment", f"app-{number:05}", replicas=0)
    data = {f"key{n}": f"{number}-{n}-" + "x" * 80 for n in range(10)}
    return manifest("v1", "ConfigMap", f"cm-{number:05}", data={"tick": "0", **data})


class Bench:
    def __init__(self, sandbox, folder):
        self.kube = Kube(sandbox)
        self.namespace = self.kube.create_namespace()
        self.repo = Repo(folder / "repo")
        homes = {f"XDG_{k}_HOME": folder / k for k in ("CONFIG", "CACHE", "STATE", "DATA")}
        terminal = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "NO_COLOR": None, "HOME": folder}
        # An installed program has its bytecode compiled, whatever this shell says.
        compiled = {"PYTHONDONTWRITEBYTECODE": None, "PYTHONPYCACHEPREFIX": folder / "bytecode"}
        self.env = environment({**homes, **terminal, **compiled}, sandbox.kubeconfig)
        (folder / "CONFIG/k9s").mkdir(parents=True)
        (folder / "CONFIG/k9s/config.yaml").write_text(
            "k9s:\n  skipLatestRevCheck: true\n  ui:\n    splashless: true\n"
        )
        self.commands = {
            "gitops-tui": [*COMMAND, self.repo.path, "-n", self.namespace],
            "k9s": [find_tool("k9s"), "-n", self.namespace, "-c", "configmaps", "--readonly"],
        }

    def grow_to(self, count):
        say(f"syncing {count} objects")
        for first in range(0, count, PER_FILE):
            self.repo.write(f"{first:05}.yaml", [generated(first + n) for n in range(PER_FILE)])
        self.repo.commit()
        sync = [*COMMAND, "sync", self.repo.path, "-n", self.namespace, "--yes", "--no-wait"]
        done = subprocess.run(sync, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]

    def start(self, program):
        """The terminal, the seconds to the first paint, and the seconds until it lists all."""
        began = time.monotonic()
        screen = Terminal(self.commands[program], env=self.env)
        screen.wait_for(lambda text: text.strip())
        painted = time.monotonic() - began
        screen.wait_for("cm-00001" if program == "k9s" else "IN SYNC", timeout=600)
        return screen, painted, time.monotonic() - began

    def edit(self, number, value):
        name, body = f"cm-{number:05}", {"data": {"tick": value}}
        self.kube.patch("v1", "ConfigMap", name, self.namespace, body, manager="kubectl-edit")

    def change_to_screen(self, program, screen, round):
        if program == "k9s":
            wanted = f"aa-{round:02}"
            self.kube.apply(manifest("v1", "ConfigMap", wanted), namespace=self.namespace)
        else:
            wanted = re.compile(rf"OUT OF SYNC ~{round + 1}\b")
            self.edit(round, "edited")
        began = time.monotonic()
        screen.wait_for(wanted)
        seconds = time.monotonic() - began
        screen.pause(0.7)
        return seconds

    def undo_changes(self, rounds):
        for round in range(rounds):
            self.edit(round, "0")
            self.kube.delete("v1", "ConfigMap", f"aa-{round:02}", self.namespace)

    def churn(self, screen, seconds):
        """Twenty edits a second, each undone a second later. Returns memory, by thirds."""
        began, step, sizes = time.monotonic(), 0, []
        while (passed := time.monotonic() - began) < seconds or step % 40:
            number = (step // 40 * 20 + step % 20) * PER_FILE % 2000
            self.edit(number, str(step + 1) if step % 40 < 20 else "0")
            step += 1
            screen.pause(max(0.001, step / 20 - passed))
            sizes.append(memory(screen, "VmRSS"))
        third = len(sizes) // 3
        return [statistics.median(sizes[n * third : (n + 1) * third]) for n in range(3)]


def key_to_paint(screen, key):
    screen.pause(0.12)
    began = time.monotonic()
    screen.send(key)
    assert select.select([screen.child.child_fd], [], [], 30)[0], "the key drew nothing"
    return time.monotonic() - began


def cpu_seconds(screen):
    """Its own and that of the programs it ran."""
    fields = Path(f"/proc/{screen.child.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def memory(screen, field):
    status = Path(f"/proc/{screen.child.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def measure(bench, program, options):
    say(f"measuring {program}")
    bench.start(program)[0].close()  # warms its caches
    starts = []
    for _ in range(options.starts):
        if starts:
            starts[-1][0].close()
        starts.append(bench.start(program))
    with starts[-1][0] as screen:
        screen.pause(5)
        cpu, sent = cpu_seconds(screen), len(screen.output)
        screen.pause(options.idle)
        cpu, sent = cpu_seconds(screen) - cpu, len(screen.output) - sent
        changes = [bench.change_to_screen(program, screen, round) for round in range(10)]
        bench.undo_changes(10)
        screen.send("g" if program == "k9s" else "ug")
        screen.pause(3)
        keys = [key_to_paint(screen, "j") for _ in range(200)]
    slow_key = statistics.quantiles(keys, n=20)[-1]
    return {
        "First paint (0.7 s)": f"{statistics.median(s[1] for s in starts):.2f} s",
        "Every object listed": f"{statistics.median(s[2] for s in starts):.1f} s",
        "Key to paint, median": f"{statistics.median(keys) * 1000:.0f} ms",
        "Key to paint, 95th percentile (50 ms)": f"{slow_key * 1000:.0f} ms",
        "Cluster change on screen, median": f"{statistics.median(changes):.2f} s",
        "Cluster change on screen, worst of 10 (0.5 s)": f"{max(changes):.2f} s",
        "Idle CPU (2%)": f"{cpu / options.idle:.1%}",
        "Idle output (200 B/s)": f"{sent / options.idle:.0f} B/s",
    }


def soak(bench, program, options):
    say(f"soaking {program}")
    with bench.start(program)[0] as screen:
        cpu, began = cpu_seconds(screen), time.monotonic()
        sizes = bench.churn(screen, options.soak)
        load = (cpu_seconds(screen) - cpu) / (time.monotonic() - began)
        peak = memory(screen, "VmHWM")
    return {
        f"Peak memory, {options.memory_objects:,} objects (400 MB)": f"{peak:.0f} MB",
        f"Memory in each third of {options.soak} s of churn": ", ".join(f"{s:.0f}" for s in sizes)
        + " MB",
        "CPU during churn": f"{load:.0%}",
    }


def say(text):
    print(text, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--objects", type=int, default=5000)
    parser.add_argument("--memory-objects", type=int, default=10_000, help="0 skips the soak")
    parser.add_argument("--soak", type=int, default=120, help="seconds of churn")
    parser.add_argument("--idle", type=int, default=30, help="seconds at rest")
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--no-peer", action="store_true", help="leave k9s out")
    options = parser.parse_args()
    programs = ["gitops-tui"] if options.no_peer else ["gitops-tui", "k9s"]
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as folder:
        bench = Bench(sandbox, Path(folder))
        bench.grow_to(options.objects)
        results = {program: measure(bench, program, options) for program in programs}
        if options.memory_objects:
            bench.grow_to(options.memory_objects)
            for program in programs:
                results[program] |= soak(bench, program, options)
    print(f"| {options.objects:,} objects (target) | {' | '.join(programs)} |")
    print("|---" * (len(programs) + 1) + "|")
    for figure in results["gitops-tui"]:
        print(f"| {figure} | {' | '.join(results[program][figure] for program in programs)} |")


if __name__ == "__main__":
    main()
