"""Times whole `diff --base` processes beside two kustomize builds and diff(1).

    python -m tests.bench.diff [--runs 7]

One line has changed: in kube-prometheus, if the corpus is there, and in one of 200 projects.
Each run starts with an empty cache, as in CI.
"""

import argparse
import resource
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.build import application
from tests.support.cli import COMMAND, environment
from tests.support.repo import Repo
from tests.support.tools import find_tool

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus/kube-prometheus"


def kube_prometheus(repo):
    shutil.copytree(CORPUS, repo.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return ["."], "manifests/prometheusAdapter-deployment.yaml", "replicas: 2"


def many_projects(repo):
    names = [f"app-{number}" for number in range(200)]
    for name in names:
        repo.write(f"{name}/app.yaml", application(name))
        repo.write(f"{name}/kustomization.yaml", {"resources": ["app.yaml"], "namespace": name})
    projects = [{"name": name, "id": f"./{name}"} for name in names]
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    return names, "app-7/app.yaml", "example.com/app:1.0"


def timed(command, folder):
    """Seconds and CPU seconds, of a command that finds one changed line."""
    with tempfile.TemporaryDirectory() as cache:
        env = environment({"XDG_CACHE_HOME": cache})
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    added = [line for line in done.stdout.splitlines() if line.lstrip().startswith(("+ ", "> "))]
    assert (done.returncode, len(added)) == (1, 1), done.stdout + done.stderr
    return seconds, sum(after[:2]) - sum(before[:2])


def row(title, write, runs):
    with tempfile.TemporaryDirectory() as root:
        repo = Repo(Path(root, "new"))
        folders, name, text = write(repo)
        repo.commit()
        repo.git("worktree", "add", "--quiet", "--detach", "../old")
        repo.write(name, (repo.path / name).read_text().replace(text, f"{text}1").encode())
        repo.commit()
        build = f"for f in {' '.join(folders)}; do {shlex.quote(str(find_tool('kustomize')))} build"
        peer = f"{build} ../old/$f; done >../a & {build} $f; done >../b; wait; diff ../a ../b"
        commands = [*COMMAND, "diff", "--base", "HEAD~"], ["bash", "-c", peer]
        turns = [[timed(command, repo.path) for command in commands] for _ in range(runs)]
    cells = (
        ", ".join(f"{statistics.median(figures):.2f} s" for figures in zip(*side, strict=True))
        for side in zip(*turns, strict=True)
    )
    return f"| {title} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=7)
    runs = parser.parse_args().runs
    print("| One line changed in | gitops-tui: time, CPU | kustomize and diff: time, CPU |")
    print("|---|---|---|")
    if CORPUS.is_dir():
        print(row("kube-prometheus", kube_prometheus, runs), flush=True)
    print(row("one of 200 projects", many_projects, min(runs, 3)))


if __name__ == "__main__":
    main()
