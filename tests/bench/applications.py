"""Times 200 applications in one cluster beside a loop: `python -m tests.bench.applications`."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from core.sandbox import Sandbox
from tests.bench.cluster import OURS, Bench, application
from tests.support.manifests import manifest
from tests.support.repo import Repo
from tests.support.tools import find_tool

ORIGIN = "https://git.example.com/team/deploy.git"
# kubectl exits 1 for a difference, and higher when it fails.
LOOP = """
for overlay in "$3"/apps/*/prod; do
  "$1" build "$overlay" | "$2" diff --server-side --force-conflicts -f -
  [ $? -le 1 ] || exit 2
done
"""


def write_overlay(repo, name, tag):
    images = [{"name": f"example.invalid/{name}", "newTag": tag}]
    overlay = {"namespace": name, "resources": ["../base", "namespace.yaml"], "images": images}
    repo.write(f"apps/{name}/prod/kustomization.yaml", overlay)


def generated(folder, count):
    """Each is an overlay of ten objects and its Namespace, named by an Argo CD Application."""
    repo = Repo(folder)
    repo.git("remote", "add", "origin", ORIGIN)
    for name in (f"app-{number}" for number in range(count)):
        repo.write(f"apps/{name}/base/objects.yaml", application(name))
        repo.write(f"apps/{name}/base/kustomization.yaml", {"resources": ["objects.yaml"]})
        repo.write(f"apps/{name}/prod/namespace.yaml", manifest("v1", "Namespace", name))
        write_overlay(repo, name, "2")
        spec = {
            "project": "default",
            "source": {"repoURL": ORIGIN, "path": f"apps/{name}/prod", "targetRevision": "HEAD"},
            "destination": {"name": Sandbox.context, "namespace": name},
        }
        body = manifest("argoproj.io/v1alpha1", "Application", name, spec=spec)
        repo.write(f"argocd/{name}.yaml", body)
    repo.commit()
    return repo


def table(samples):
    yield "| Work | Tool | Runs | Seconds | Requests | Peak MB | CPU: client, cluster |"
    yield "|---|---|---|---|---|---|---|"
    for (work,), by_tool in samples.items():
        for tool, runs in by_tool.items():
            seconds, memory, requests, cpu, server = map(statistics.median, zip(*runs, strict=True))
            figures = (
                f"{seconds:.2f} | {requests:,.0f} | {memory:.0f} | {cpu:.1f} s, {server:.1f} s"
            )
            yield f"| {work} | {tool} | {len(runs)} | {figures} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--count", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Sandbox(audit=True, pinned=True) as sandbox:
        bench, repo = Bench(sandbox, Path(name)), generated(Path(name, "deploy"), args.count)
        root, expanded = str(repo.path), [str(repo.path / "argocd"), "--expand"]
        sync = [OURS, "sync", *expanded, "--yes", "--no-wait"]
        bench.run(sync, row=("first sync",), tool="gitops-tui")
        write_overlay(repo, "app-0", "3")
        repo.commit()
        programs = [str(find_tool(each)) for each in ("kustomize", "kubectl")]
        loop, row = [shutil.which("sh"), "-c", LOOP, "sh", *programs, root], ("plan, one changed",)
        for _ in range(args.rounds):
            bench.run([OURS, "discover", root], row=("discover",), tool="gitops-tui")
            bench.run([OURS, "plan", *expanded], codes=(1,), row=row, tool="gitops-tui")
            bench.run([OURS, "list"], row=("list",), tool="gitops-tui")
            bench.run(loop, row=row, tool="kustomize and kubectl")
        print(*table(bench.samples), sep="\n")


if __name__ == "__main__":
    main()
