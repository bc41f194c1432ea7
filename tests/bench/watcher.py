"""`sync --watch` beside the real Argo CD: `unshare -rn python -m tests.bench.watcher`."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from core.sandbox import Sandbox
from tests.bench.cluster import OURS, application
from tests.support.argo_cd import API, ArgoCD
from tests.support.kube import Kube, wait_for
from tests.support.loopback_only import bring_loopback_up
from tests.support.manifests import manifest
from tests.support.repo import Repo
from tests.support.site import placed

IMAGE = "/spec/template/spec/containers/0/image"
TICKS = os.sysconf("SC_CLK_TCK")


class Applications:
    """Each is an overlay of 20 objects. Commits are made in a clone, and then merged."""

    def __init__(self, folder, count):
        self.served, self.clone = Repo(folder / "served"), Repo(folder / "clone")
        self.names = [f"app-{number}" for number in range(count)]
        for name in self.names:
            objects = [*application(name), *application(f"{name}-b")[1:]]
            self.clone.write(f"apps/{name}/base/objects.yaml", objects)
            self.clone.write(
                f"apps/{name}/base/kustomization.yaml", {"resources": ["objects.yaml"]}
            )
            self.clone.write(f"apps/{name}/prod/namespace.yaml", manifest("v1", "Namespace", name))
            self.write_overlay(name, "2")
            self.clone.write(f"argocd/{name}.yaml", self.declaration(name))
        self.fetch()
        self.merge()

    def write_overlay(self, name, tag):
        images = [{"name": f"example.invalid/{name}", "newTag": tag}]
        overlay = {"namespace": name, "resources": ["../base", "namespace.yaml"], "images": images}
        self.clone.write(f"apps/{name}/prod/kustomization.yaml", overlay)

    def declaration(self, name):
        source = {"repoURL": self.served.url, "path": f"apps/{name}/prod", "targetRevision": "HEAD"}
        spec = {
            "project": "default",
            "source": source,
            "destination": {"server": "https://kubernetes.default.svc", "namespace": name},
            "syncPolicy": {"automated": {"prune": True, "selfHeal": True}},
        }
        return placed(manifest(API, "Application", name, spec=spec), "argocd")

    def fetch(self):
        self.clone.commit()
        self.served.git("fetch", "--quiet", self.clone.url, "main")

    def merge(self):
        self.served.git("merge", "--quiet", "--ff-only", "FETCH_HEAD")


class Ours(ExitStack):
    name = "gitops-tui"

    def __init__(self, kube, home, applications, flags):
        super().__init__()
        self._kube, self._home, self._source = kube, home, applications.served.path / "argocd"
        self._flags = flags
        self.pids = []

    def deploy(self):
        env = os.environ | {"KUBECONFIG": str(self._kube.sandbox.kubeconfig), "HOME": self._home}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        log = self.enter_context((self._home / "watcher.log").open("w"))
        words = [OURS, "sync", self._source, "--watch", "--yes", "--expand", *self._flags]
        process = subprocess.Popen(words, env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        self.pids = [process.pid]

    def tell(self, name):
        """It hears of a commit by itself."""


class Peer(ExitStack):
    name = "Argo CD"

    def __init__(self, kube, home, applications, flags):
        super().__init__()
        self._kube, self._applications = kube, applications
        self._argo = self.enter_context(ArgoCD(kube, home))
        self._argo.start()
        self.pids = self._argo.pids

    def deploy(self):
        for name in self._applications.names:
            self._kube.apply(self._applications.declaration(name))

    def tell(self, name):
        refresh = {"argocd.argoproj.io/refresh": "normal"}
        self._argo.edit(name, {"metadata": {"annotations": refresh}})


def cpu_seconds(pids):
    """With that of the programs that they have run."""
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(sum(map(int, each[11:15])) for each in stats) / TICKS


def peak_megabytes(pids):
    lines = (line for pid in pids for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def sockets(pids):
    links = (os.readlink(each) for pid in pids for each in Path(f"/proc/{pid}/fd").iterdir())
    return sum(link.startswith("socket:") for link in links)


def settle(pids):
    for _ in range(600):
        before = cpu_seconds(pids)
        time.sleep(2)
        if cpu_seconds(pids) - before < 0.2:
            return


@contextmanager
def timed(samples, work):
    began = time.monotonic()
    yield
    samples.setdefault(work, []).append(time.monotonic() - began)
    print(work, f"{samples[work][-1]:.2f}", file=sys.stderr, flush=True)


def measure(tool_class, count, args, samples):
    with tempfile.TemporaryDirectory() as name, Sandbox(pinned=True) as sandbox:
        home, kube = Path(name), Kube(sandbox)
        applications = Applications(home, count)

        def await_image(name, tag):
            """By a watch, which takes no CPU from the tool."""
            path = kube.path("apps/v1", "Deployment", None, name)
            kube.await_line(path, f"example.invalid/{name}:{tag}", f"metadata.name={name}-0")

        with tool_class(kube, home, applications, ["--ref", "main"] * args.ref) as tool:
            everyone = [*tool.pids, *sandbox.pids.values()]
            settle(everyone)
            with timed(samples, "First sync, s"):
                tool.deploy()
                for each in applications.names:
                    last = ("apps/v1", "Deployment", f"{each}-b-1", each)
                    wait_for(lambda last=last: kube.get(*last) or time.sleep(0.2), 5 * count)
            everyone = [*tool.pids, *sandbox.pids.values()]
            for number, each in enumerate(applications.names[: args.edits]):
                applications.write_overlay(each, "3")
                applications.fetch()
                settle(everyone)
                before = cpu_seconds(tool.pids)
                with timed(samples, "A commit, until it is in the cluster, s"):
                    applications.merge()
                    tool.tell(each)
                    await_image(each, "3")
                settle(everyone)
                samples.setdefault("CPU time of a commit, s", []).append(
                    cpu_seconds(tool.pids) - before
                )
                other = applications.names[-1 - number]
                patch = [{"op": "replace", "path": IMAGE, "value": "by-hand"}]
                target = ("apps/v1", "Deployment", f"{other}-0", other, patch)
                with timed(samples, "A hand edit healed, s"):
                    kube.patch(*target, manager="kubectl-edit", type="json")
                    await_image(other, "2")
            settle(everyone)
            before = cpu_seconds(tool.pids)
            time.sleep(args.idle)
            idle = 100 * (cpu_seconds(tool.pids) - before) / args.idle
            samples.setdefault("Idle CPU, %", []).append(idle)
            samples.setdefault("Peak memory, MB", []).append(peak_megabytes(tool.pids))
            samples.setdefault("Sockets", []).append(sockets(tool.pids))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--edits", type=int, default=3, help="commits and hand edits in a round")
    parser.add_argument("--idle", type=int, default=60, help="seconds")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--ref", action="store_true", help="follow commits, not the work tree")
    args = parser.parse_args()
    bring_loopback_up()
    tools = {Ours: {}} if args.no_peer else {Ours: {}, Peer: {}}
    for _ in range(args.rounds):
        for tool, samples in tools.items():
            measure(tool, args.count, args, samples)
    print(f"| {args.count} Applications | {' | '.join(tool.name for tool in tools)} | Ratio |")
    print("|---" * (len(tools) + 2) + "|")
    for work in tools[Ours]:
        medians = [statistics.median(samples[work]) for samples in tools.values()]
        figures = " | ".join(f"{each:.2f}" for each in medians)
        print(f"| {work} | {figures} | {medians[-1] / max(medians[0], 1e-9):.1f} |")


if __name__ == "__main__":
    main()
