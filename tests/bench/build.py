"""Times whole `build` processes beside kustomize, and prints a Markdown table.

    python -m tests.bench.build [--runs 3] [--sizes 10 500 2000 20000] [--peer-up-to 2000]

The overlay adds a prefix, a namespace, labels and an image tag to a base of Deployments, Services,
ConfigMaps and ServiceAccounts that refer to each other. The two programs take turns, and their
objects must be equal.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.build.kustomize.peer import parsed, write
from tests.support.cli import COMMAND
from tests.support.tools import find_tool

OVERLAY = {
    "resources": ["../base"],
    "namePrefix": "prod-",
    "namespace": "shop",
    "labels": [{"pairs": {"env": "prod"}, "includeSelectors": True}],
    "images": [{"name": "example.com/app", "newTag": "2.0"}],
}


def application(name):
    def typed(api_version, kind, **content):
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **content}

    container = {
        "name": "app",
        "image": "example.com/app:1.0",
        "ports": [{"containerPort": 8080}],
        "envFrom": [{"configMapRef": {"name": name}}],
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}},
    }
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": {"serviceAccountName": name, "containers": [container]},
    }
    selector = {"matchLabels": {"app": name}}
    return [
        typed("apps/v1", "Deployment", spec={"selector": selector, "template": template}),
        typed("v1", "Service", spec={"selector": {"app": name}, "ports": [{"port": 80}]}),
        typed("v1", "ConfigMap", data={"MODE": "live", "NAME": name}),
        typed("v1", "ServiceAccount"),
    ]


def write_overlay(root, size):
    objects = [body for n in range(size // 4 + 1) for body in application(f"app-{n}")][:size]
    files = {f"apps-{n}.yaml": tuple(objects[n : n + 20]) for n in range(0, size, 20)}
    write(root / "base", files | {"kustomization.yaml": {"resources": list(files)}})
    return write(root / "prod", {"kustomization.yaml": OVERLAY})


def timed(command):
    start = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return time.perf_counter() - start, output


def row(size, runs, with_peer):
    with tempfile.TemporaryDirectory() as root:
        overlay = write_overlay(Path(root), size)
        commands = [[*COMMAND, "build", overlay]]
        commands += [[find_tool("kustomize"), "build", overlay]] if with_peer else []
        turns = [[timed(command) for command in commands] for _ in range(runs)]
    if len({parsed(output) for _, output in turns[0]}) != 1:
        sys.exit(f"the outputs differ at {size} objects")
    ours, *peer = (statistics.median(t for t, _ in side) for side in zip(*turns, strict=True))
    compared = [f"{t:.2f} s | {ours / t:.3f} | {ours - t:+.2f} s" for t in peer] or ["not run | | "]
    return f"| {size:,} | {ours:.2f} s | {ours / size * 1000:.2f} ms | {compared[0]} |"


def start_up(runs=21):
    """A small build, beside Python alone and with the libraries that a build and a plan need."""
    libraries = "import argparse, hashlib, pathlib, msgspec, yaml"
    with tempfile.TemporaryDirectory() as root:
        commands = {
            "`python -c pass`": [sys.executable, "-c", "pass"],
            "Importing a build's libraries": [sys.executable, "-c", libraries],
            "Building 10 objects": [*COMMAND, "build", write_overlay(Path(root), 10)],
            "Importing a plan's libraries": [
                sys.executable,
                "-c",
                f"{libraries}, git, aiohttp",
            ],
        }
        turns = [[timed(command)[0] for command in commands.values()] for _ in range(runs)]
    medians = [statistics.median(each) for each in zip(*turns, strict=True)]
    yield "| Start-up | Time | Over bare Python |"
    yield "|---|---:|---:|"
    for name, seconds in zip(commands, medians, strict=True):
        yield f"| {name} | {seconds:.3f} s | {seconds - medians[0]:.3f} s |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 500, 2000, 20000])
    parser.add_argument("--peer-up-to", type=int, default=2000, help="kustomize is quadratic")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"Medians of {arguments.runs} runs.\n")
    print("| Objects | gitops-tui | Per object | kustomize | Ratio | Difference |")
    print("|---:|---:|---:|---:|---:|---:|")
    for size in arguments.sizes:
        print(row(size, arguments.runs, size <= arguments.peer_up_to), flush=True)
    print("", *start_up(), sep="\n")


if __name__ == "__main__":
    main()
