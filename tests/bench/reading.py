"""Reading plain manifests, beside PyYAML's C loader: python -m tests.bench.reading"""

import tempfile
import time
from pathlib import Path

import yaml

from core.session.git_watch import LOOK_SECONDS
from core.yamlio import dump_documents
from tests.support.projects import config_map, news_for, open_project


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def measure(folder, count):
    texts = [config_map(f"map-{number}") for number in range(count)]
    for number in range(0, count, 4):
        (folder / f"{number}.yaml").write_text("---\n".join(texts[number : number + 4]))
    project = open_project(folder)
    snapshot = project.snapshot()
    first, again = seconds(project.build, snapshot), seconds(project.build, snapshot)
    bodies = [manifest.body for manifest in project.build(snapshot).manifests]
    load = seconds(lambda: list(yaml.load_all("---\n".join(texts), yaml.CSafeLoader)))
    dump = seconds(lambda: yaml.dump_all(bodies, Dumper=yaml.CSafeDumper))
    idle = seconds(news_for(project)) / LOOK_SECONDS
    print(
        f"{count:>6} objects, CPU time: build {first:.2f} s (PyYAML's load alone {load:.2f} s), "
        f"rebuild {again:.2f} s, dump {seconds(dump_documents, bodies):.2f} s "
        f"(PyYAML {dump:.2f} s), idle {idle:.1%} of a core"
    )


if __name__ == "__main__":
    for count in (2_000, 20_000):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), count)
