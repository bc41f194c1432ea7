"""Times whole processes beside kubectl on one sandbox: `python -m tests.bench.cluster`."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from core.sandbox import Sandbox
from tests.support.kube import Kube
from tests.support.manifests import manifest, workload
from tests.support.repo import Repo
from tests.support.site import annotated, config_map, secret
from tests.support.tools import find_tool

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "a7bfb9f6846fe9d0ffc1f651bde9a8e61c9b8d89"  # 0.2.0
CORPUS = ROOT.parent / "shared/corpus/kube-prometheus/manifests"
OURS = str(Path(sys.executable).with_name("gitops-tui"))
ROUND_TRIP = 0.04


def application(name):
    """Ten objects. The Deployments have no replicas, so that no pods compete for the cores."""
    container = {
        "name": "main",
        "image": f"example.invalid/{name}:1",
        "ports": [{"containerPort": 80}],
    }
    container["resources"] = {"requests": {"cpu": "100m", "memory": "64Mi"}}
    container["envFrom"] = [{"configMapRef": {"name": f"{name}-0"}}, {"secretRef": {"name": name}}]
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    return [
        *(
            config_map(f"{name}-{n}", **{f"key{k}": "value " * 8 for k in range(6)})
            for n in range(4)
        ),
        secret(name, password=f"not-{name}"),
        manifest("v1", "ServiceAccount", name),
        manifest("rbac.authorization.k8s.io/v1", "Role", name, rules=rules),
        manifest("v1", "Service", name, spec={"selector": {"app": name}, "ports": [{"port": 80}]}),
        *(workload("Deployment", f"{name}-{n}", 0, {"containers": [container]}) for n in range(2)),
    ]


def generated(folder, objects):
    repo = Repo(folder)
    for number in range(objects // 10):
        repo.write(f"app-{number}.yaml", application(f"app-{number}"))
    return repo


class Bench:
    def __init__(self, sandbox, folder):
        self.sandbox, self.folder, self.kube = sandbox, folder, Kube(sandbox)
        self.samples = defaultdict(lambda: defaultdict(list))
        self.link = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "tests.bench.slow_link",
                sandbox.url.split(":")[2],
                str(ROUND_TRIP),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        content = json.loads(sandbox.kubeconfig.read_text())
        content["clusters"][0]["cluster"]["server"] = (
            f"https://127.0.0.1:{int(self.link.stdout.readline())}"
        )
        (folder / "slow").write_text(json.dumps(content))
        self.kubeconfigs = {"loopback": sandbox.kubeconfig, "40 ms": folder / "slow"}
        self.edits = 0

    def server_cpu(self):
        stats = (
            Path(f"/proc/{pid}/stat").read_text().split() for pid in self.sandbox.pids.values()
        )
        return sum(int(each[13]) + int(each[14]) for each in stats) / os.sysconf("SC_CLK_TCK")

    def settle(self):
        """Controllers work on after a run, and would slow the next."""
        for _ in range(600):
            before = self.server_cpu()
            time.sleep(0.5)
            if self.server_cpu() - before < 0.1:
                return

    def unpack_release(self):
        """Its code runs in this environment, as the tool "release"."""
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        (self.folder / "release").mkdir()
        subprocess.run(["tar", "-x", "-C", self.folder / "release"], input=archive, check=True)

    def run(self, command, link="loopback", codes=(0,), row=None, tool=None):
        env = {**os.environ, "KUBECONFIG": str(self.kubeconfigs[link]), "HOME": str(self.folder)}
        env |= {"PYTHONPATH": str(self.folder / "release")} if tool == "release" else {}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.settle()
        offset, server = self.sandbox.audit_log.stat().st_size, self.server_cpu()
        # Peak memory is inherited across exec, so a small process starts the one that is measured.
        launcher = [sys.executable, "-S", Path(__file__).with_name("measure.py"), *command]
        done = subprocess.run(launcher, env=env, capture_output=True, text=True)
        code, seconds, cpu, memory = json.loads(done.stdout)
        assert code in codes, done.stderr[-2000:]
        with self.sandbox.audit_log.open("rb") as log:
            log.seek(offset)
            ours = f'"username":"{self.sandbox.user}"'.encode()
            requests = sum(ours in line and b"ResponseComplete" in line for line in log)
        if row:
            sample = (seconds, memory, requests, cpu, self.server_cpu() - server)
            self.samples[row][tool].append(sample)
            print(*row, tool, *(f"{value:.2f}" for value in sample), file=sys.stderr, flush=True)

    def edit(self, repo):
        self.edits += 1
        repo.write("edited.yaml", annotated(config_map("edited"), {"edit": str(self.edits)}))
        repo.commit()

    def commands(self, tool, repo, namespace):
        if tool != "kubectl":
            place = [str(repo.path), *(["-n", namespace] if namespace else [])]
            adopt = ["--inventory-policy", "adopt_all"] if namespace is None else []
            return [OURS, "plan", *place], [OURS, "sync", *place, "--yes", "--no-wait", *adopt]
        place = [
            "--server-side",
            "-R",
            "-f",
            str(repo.path),
            *(["-n", namespace] if namespace else []),
        ]
        kubectl = str(find_tool("kubectl"))
        return [kubectl, "diff", "--force-conflicts", *place], [
            kubectl,
            "apply",
            "--force-conflicts",
            *place,
        ]

    def compare(self, label, repo, link, rounds, tools=("ours", "kubectl"), spaces=None):
        """With `spaces`, the objects are there already, and no first sync is timed."""
        for _ in range(rounds):
            homes = spaces or {tool: self.kube.create_namespace() for tool in tools}
            commands = {tool: self.commands(tool, repo, homes[tool]) for tool in tools}
            for tool in () if spaces else tools:
                self.edit(repo)
                self.run(commands[tool][1], link, row=(label, link, "first sync"), tool=tool)
            for work, which, codes in (("plan", 0, (1,)), ("sync", 1, (0,))):
                for tool in tools:
                    self.edit(repo)
                    row = (label, link, f"{work}, one changed")
                    self.run(commands[tool][which], link, codes, row, tool)
        return homes

    def kube_prometheus(self, rounds):
        repo = Repo(self.folder / "kube-prometheus")
        shutil.copytree(CORPUS, repo.path / "manifests", copy_function=shutil.copyfile)
        self.edit(repo)
        self.run(self.commands("ours", repo, None)[1])
        # Its objects name their namespaces, so both tools work on the same ones.
        for link in self.kubeconfigs:
            self.compare(
                "kube-prometheus", repo, link, rounds, spaces={"ours": None, "kubectl": None}
            )

    def crowd(self, namespace, count):
        def create(number):
            body = (
                secret(f"other-{number}", a="x" * 1000)
                if number % 2
                else config_map(f"other-{number}", a="x" * 1000)
            )
            self.kube.apply(body, namespace=namespace)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(create, range(count)))

    def table(self):
        times = "| Objects | Link | Work | Runs | gitops-tui | 0.2.0 | kubectl | Times faster |"
        yield f"{times} Requests | Peak MB | CPU: ours, cluster |"
        yield "|---" * 11 + "|"
        for row, by_tool in self.samples.items():
            medians = {
                t: [statistics.median(v) for v in zip(*s, strict=True)] for t, s in by_tool.items()
            }
            ours, peer = medians["ours"], medians.get("kubectl")
            cells = [*row, len(by_tool["ours"]), f"{ours[0]:.2f} s"]
            cells += [f"{medians['release'][0]:.2f} s" if "release" in medians else ""]
            cells += [f"{peer[0]:.2f} s", f"{peer[0] / ours[0]:.1f}"] if peer else ["not run", ""]
            cells += [f"{ours[n]:,.0f}" + (f" / {peer[n]:,.0f}" if peer else "") for n in (2, 1)]
            yield f"| {' | '.join(map(str, cells))} | {ours[3]:.1f} s, {ours[4]:.1f} s |"


PARTS = ("loopback", "slow", "kube-prometheus", "crowded", "large", "largest")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--alone", action="store_true", help="leave kubectl out")
    args = parser.parse_args()
    tools = ("ours",) if args.alone else ("ours", "kubectl")
    with tempfile.TemporaryDirectory() as name, Sandbox(audit=True, pinned=True) as sandbox:
        bench = Bench(sandbox, Path(name))
        small = generated(Path(name, "small"), 1000)
        bench.unpack_release()
        with_release = (*tools, "release")
        bench.compare("warm-up", generated(Path(name, "warm-up"), 10), "loopback", 1, with_release)
        bench.samples.clear()
        if "loopback" in args.parts:
            bench.compare("1,000", small, "loopback", args.rounds, with_release)
        if "slow" in args.parts:
            bench.compare("1,000", small, "40 ms", 1, tools)
        if "kube-prometheus" in args.parts and CORPUS.is_dir():
            bench.kube_prometheus(1 if args.rounds == 1 else 2)
        if "large" in args.parts:
            large = generated(Path(name, "large"), 10000)
            bench.compare("10,000", large, "loopback", 1, tools)
        if "largest" in args.parts:
            # kubectl would need a quarter of an hour for these three.
            largest = generated(Path(name, "largest"), 50000)
            bench.compare("50,000", largest, "loopback", 1, ("ours",))
        if "crowded" in args.parts:
            namespace = bench.kube.create_namespace()
            bench.crowd(namespace, 20000)
            bench.edit(small)  # its first commit, if no other part has run
            bench.run(bench.commands("ours", small, namespace)[1])
            spaces = {"ours": namespace}
            bench.compare("1,000 among 20,000", small, "loopback", args.rounds, ("ours",), spaces)
        print(*bench.table(), sep="\n")


if __name__ == "__main__":
    main()
