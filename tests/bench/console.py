"""The console beside k9s, each on a pseudo-terminal of 80x24, on one sandbox. Linux only.

    python -m tests.bench.console [start] [use] [sync] [churn] [home] [scale]

start  the first frame that takes keys, beside that of a bare Textual app, and every object listed
use    at rest, a cluster change on screen, and key to paint
sync   key to paint during a first sync that the console runs
churn  CPU and memory under twenty edits a second; `--soak 1800` runs it for half an hour
home   200 projects: every row, every state, and key to paint
scale  time and memory by the number of objects; it runs only when named

Prints Markdown tables. k9s lists the project's ConfigMaps; it neither builds nor compares.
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

PARTS = ("start", "use", "sync", "churn", "home", "scale")
OURS = "gitops-tui"
PER_FILE = 50
BARE_APP = """
from textual.app import App
from textual.widgets import Footer, Static

class Bare(App):
    def compose(self):
        yield from (Static("bare"), Footer())

Bare().run()
"""


def generated(number):
    """One in fifty is a Deployment, without pods; the rest are ConfigMaps of about 1 kB."""
    if number % PER_FILE == PER_FILE - 1:
        return workload("Deployment", f"app-{number:05}", replicas=0)
    data = {f"key{n}": f"{number}-{n}-" + "x" * 80 for n in range(10)}
    return manifest("v1", "ConfigMap", f"cm-{number:05}", data={"tick": "0", **data})


class Bench:
    """One project, in a namespace and with a home folder of its own."""

    def __init__(self, sandbox, folder):
        self.kube = Kube(sandbox)
        self.namespace = self.kube.create_namespace()
        folder /= self.namespace
        (folder / "CONFIG/k9s").mkdir(parents=True)
        (folder / "CONFIG/k9s/config.yaml").write_text(
            "k9s:\n  skipLatestRevCheck: true\n  ui:\n    splashless: true\n"
        )
        self.repo = Repo(folder / "repo")
        self.synced = 0
        homes = {f"XDG_{k}_HOME": folder / k for k in ("CONFIG", "CACHE", "STATE", "DATA")}
        terminal = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "NO_COLOR": None, "HOME": folder}
        # An installed program has its bytecode compiled, whatever this shell says.
        bytecode = folder.with_name("bytecode")
        compiled = {"PYTHONDONTWRITEBYTECODE": None, "PYTHONPYCACHEPREFIX": bytecode}
        self.env = environment({**homes, **terminal, **compiled}, sandbox.kubeconfig)
        self.commands = {
            OURS: [*COMMAND, self.repo.path, "-n", self.namespace],
            "k9s": [find_tool("k9s"), "-n", self.namespace, "-c", "configmaps", "--readonly"],
        }

    def commit(self, count):
        for first in range(self.synced, count, PER_FILE):
            self.repo.write(f"{first:05}.yaml", [generated(first + n) for n in range(PER_FILE)])
        self.repo.commit()

    def grow_to(self, count):
        if self.synced < count:
            say(f"syncing {count} objects")
            self.commit(count)
            sync = [*COMMAND, "sync", self.repo.path, "-n", self.namespace, "--yes", "--no-wait"]
            done = subprocess.run(sync, env=self.env, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr[-2000:]
            self.synced = count

    def start(self, program):
        """The terminal, the seconds to the first paint, and the seconds until it lists all."""
        began = time.monotonic()
        screen = Terminal(self.commands[program], env=self.env)
        screen.wait_for(lambda text: text.strip())
        painted = time.monotonic() - began
        screen.wait_for("cm-00001" if program == "k9s" else "IN SYNC", timeout=600)
        return screen, painted, time.monotonic() - began

    def floor(self):
        """The seconds to the first frame of a Textual app that has one line and a footer."""
        began = time.monotonic()
        with Terminal([sys.executable, "-P", "-c", BARE_APP], env=self.env) as screen:
            screen.wait_for("bare")
            return time.monotonic() - began

    def first_key(self):
        """The seconds from the start to the help, whose key is pressed at the first frame."""
        began = time.monotonic()
        with Terminal(self.commands[OURS], env=self.env) as screen:
            screen.wait_for(lambda text: text.strip())
            screen.press("?")
            screen.wait_for("─ Keys")
            return time.monotonic() - began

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


def key_to_answer(screen, key, answer):
    """On a screen that changes by itself, only the key's own effect counts as its paint."""
    screen.pause(0.1)
    began, output = time.monotonic(), b""
    screen.send(key)
    while answer.encode() not in output:
        output += screen.child.read_nonblocking(65536, 30)
    seconds = time.monotonic() - began
    screen.draw(output)
    return seconds


def cpu_seconds(screen):
    """Its own and that of the programs it ran."""
    fields = Path(f"/proc/{screen.child.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def memory(screen, field):
    status = Path(f"/proc/{screen.child.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def in_ms(seconds):
    return f"{seconds * 1000:.1f} ms"


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def measure_start(bench, program, options):
    times = []
    for _ in range(1 + options.starts):  # the first warms its caches
        screen, *seconds = bench.start(program)
        screen.close()
        times.append(seconds)
    painted, listed = map(statistics.median, zip(*times[1:], strict=True))
    figures = {"First frame (0.8 s)": f"{painted:.2f} s"}
    if program == OURS:
        floor = statistics.median([bench.floor() for _ in range(1 + options.starts)][1:])
        figures["First frame of a bare Textual app"] = f"{floor:.2f} s"
        answered = statistics.median(bench.first_key() for _ in range(options.starts))
        figures["A key pressed then has opened the help"] = f"{answered:.2f} s"
    return figures | {"Every object listed": f"{listed:.1f} s"}


def measure_use(bench, program, options):
    with bench.start(program)[0] as screen:
        screen.pause(5)
        cpu, sent = cpu_seconds(screen), len(screen.output)
        screen.pause(options.idle)
        cpu, sent = cpu_seconds(screen) - cpu, len(screen.output) - sent
        changes = [bench.change_to_screen(program, screen, round) for round in range(10)]
        bench.undo_changes(10)
        screen.send("g" if program == "k9s" else "ug")
        screen.pause(3)
        keys = [key_to_paint(screen, "j") for _ in range(200)]
        panes = [key_to_paint(screen, key) for key in "31" * 10] if program == OURS else ()
        peak = memory(screen, "VmHWM")
    return {
        "Key to paint, median (25 ms)": in_ms(statistics.median(keys)),
        "Key to paint, 95th percentile (50 ms)": in_ms(percentile(keys, 95)),
        "Key to paint of another pane, median": in_ms(statistics.median(panes)) if panes else "",
        "Cluster change on screen, median": f"{statistics.median(changes):.2f} s",
        "Cluster change on screen, worst of 10": f"{max(changes):.2f} s",
        "Peak memory (less than k9s)": f"{peak:.0f} MB",
        "Load average meanwhile": f"{os.getloadavg()[0]:.1f}",
        "Idle CPU": f"{cpu / options.idle:.1%}",
        "Idle output (none)": f"{sent / options.idle:.0f} B/s",
    }


def measure_sync(bench, count):
    """From the approval to the run's end, the cursor goes down the list."""
    bench.commit(count)
    with Terminal(bench.commands[OURS], env=bench.env) as screen:
        screen.wait_for("OUT OF SYNC", timeout=600)
        screen.press("s")
        screen.wait_for(re.compile(r"\by sync\b"), timeout=600)
        screen.pause(1)
        screen.press("y")
        screen.wait_for("SYNCING")
        screen.press("g")
        keys = []
        while "SYNCING" in screen.lines[0]:
            keys.append(key_to_answer(screen, "j", ">"))  # the cursor's sign, drawn on its new row
        screen.wait_for("IN SYNC", timeout=600)
    bench.synced = count
    return {
        f"Key to paint in a first sync of {count:,}, median (25 ms)": in_ms(
            statistics.median(keys)
        ),
        "The same, 95th percentile (50 ms)": in_ms(percentile(keys, 95)),
        "The same, worst": f"{in_ms(max(keys))} of {len(keys)} keys",
    }


def measure_churn(bench, program, options):
    with bench.start(program)[0] as screen:
        cpu, began = cpu_seconds(screen), time.monotonic()
        sizes = ", ".join(f"{size:.0f}" for size in bench.churn(screen, options.soak))
        load = (cpu_seconds(screen) - cpu) / (time.monotonic() - began)
        peak = memory(screen, "VmHWM")
    return {
        f"Peak memory, {options.memory_objects:,} objects": f"{peak:.0f} MB",
        f"Memory in each third of {options.soak} s of churn": f"{sizes} MB",
        "CPU during churn": f"{load:.0%}",
    }


def measure_home(bench, count):
    names = [f"app-{n:03}" for n in range(count)]
    for name in names:
        bench.repo.write(f"{name}/app.yaml", [manifest("v1", "ConfigMap", name)])
    listed = [{"name": name, "id": f"./{name}"} for name in names]
    bench.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": listed}})
    bench.repo.commit()
    began = time.monotonic()
    with Terminal(bench.commands[OURS], env=bench.env) as screen:
        seconds = []
        for wanted in (f"{count} projects", "out of sync", f"~ {count} out of sync"):
            screen.wait_for(wanted, timeout=900)
            seconds.append(time.monotonic() - began)
        screen.pause(5)
        cpu, sent = cpu_seconds(screen), len(screen.output)
        screen.pause(10)
        cpu, sent = cpu_seconds(screen) - cpu, len(screen.output) - sent
        keys = [key_to_paint(screen, "j") for _ in range(min(60, count - 1))]
        peak = memory(screen, "VmHWM")
    return {
        "Every row (2 s)": f"{seconds[0]:.1f} s",
        "The first state": f"{seconds[1]:.1f} s",
        "Every state": f"{seconds[2]:.1f} s",
        "Key to paint, median": in_ms(statistics.median(keys)),
        "Key to paint, 95th percentile": in_ms(percentile(keys, 95)),
        "Idle CPU": f"{cpu / 10:.1%}",
        "Idle output": f"{sent / 10:.0f} B/s",
        "Peak memory": f"{peak:.0f} MB",
        "Load average meanwhile": f"{os.getloadavg()[0]:.1f}",
    }


def measure_scale(bench, count):
    bench.grow_to(count)
    bench.start(OURS)[0].close()  # warms its caches
    screen, _, listed = bench.start(OURS)
    with screen:
        cpu = cpu_seconds(screen)
        screen.pause(3)
        changes = [bench.change_to_screen(OURS, screen, round) for round in range(5)]
        bench.undo_changes(5)
        screen.send("ug")
        screen.pause(3)
        keys = [key_to_paint(screen, "j") for _ in range(30)]
        peak = memory(screen, "VmHWM")
    return {
        "Every object listed": f"{listed:.1f} s",
        "CPU time until then": f"{cpu:.1f} s",
        "Cluster change on screen, median": f"{statistics.median(changes):.2f} s",
        "Key to paint, median": in_ms(statistics.median(keys)),
        "Peak memory": f"{peak:.0f} MB",
    }


def say(text):
    print(text, file=sys.stderr, flush=True)


def print_table(corner, columns):
    print(f"| {corner} | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for figure in next(iter(columns.values())):
        print(f"| {figure} | {' | '.join(c.get(figure, '') for c in columns.values())} |")
    print(flush=True)


def beside_the_peer(new_bench, parts, options):
    results = {program: {} for program in ([OURS] if options.no_peer else [OURS, "k9s"])}

    def run(part, measure, bench, count):
        for program in results if part in parts else ():
            bench.grow_to(count)
            say(f"{part}: {program}")
            results[program] |= measure(bench, program, options)

    small, large = new_bench(), new_bench()
    run("start", measure_start, small, options.objects)
    run("use", measure_use, small, options.objects)
    if "sync" in parts:
        say(f"sync: {OURS}")
        results[OURS] |= measure_sync(large, options.objects)
    run("churn", measure_churn, large, options.memory_objects)
    print_table(f"{options.objects:,} objects (target)", results)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--objects", type=int, default=5000, help="for start, use and sync")
    parser.add_argument("--memory-objects", type=int, default=10_000, help="for churn")
    parser.add_argument("--projects", type=int, default=200, help="for home")
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 20_000, 50_000])
    parser.add_argument("--soak", type=int, default=30, help="seconds of churn")
    parser.add_argument("--idle", type=int, default=10, help="seconds at rest")
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--no-peer", action="store_true", help="leave k9s out")
    options = parser.parse_args()
    parts = set(options.parts or PARTS[:-1])
    if not parts <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as folder:
        if parts - {"scale", "home"}:
            beside_the_peer(lambda: Bench(sandbox, Path(folder)), parts, options)
        if "home" in parts:
            figures = measure_home(Bench(sandbox, Path(folder)), options.projects)
            print_table(f"{options.projects} projects (target)", {OURS: figures})
        if "scale" in parts:
            bench = Bench(sandbox, Path(folder))
            print_table(
                "Objects", {f"{n:,}": measure_scale(bench, n) for n in sorted(options.sizes)}
            )


if __name__ == "__main__":
    main()
