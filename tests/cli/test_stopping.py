"""A signal ends the command and its helper programs, and a failed write damages nothing."""

import os
import resource
import signal
import subprocess

import pytest

from tests.support.charts import write_chart
from tests.support.cli import COMMAND, environment
from tests.support.site import config_map


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize(
    ("words", "number", "code"),
    [
        (["build"], signal.SIGTERM, 143),
        (["discover"], signal.SIGINT, 130),
        (["diff", "--base", "HEAD^"], signal.SIGINT, 130),
        (["plan"], signal.SIGINT, 130),
        (["sync", "--yes"], signal.SIGHUP, 129),
        (["sync", "--yes", "--watch"], signal.SIGTERM, 0),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_signal_ends_helm_too(site, tmp_path, words, number, code):
    (helm := tmp_path / "bin/helm").parent.mkdir()
    helm.write_text(f'#!/bin/sh\necho $$ >> "{tmp_path}/pids"\nexec sleep 600\n')
    helm.chmod(0o755)
    for value in "12":
        write_chart(site.repo, config_map("c", key=value))
    with site.spawn(*words, env={"PATH": f"{helm.parent}:{os.environ['PATH']}"}) as process:
        site.kube.wait_for((tmp_path / "pids").exists, what="helm")
        process.send_signal(number)
        assert process.wait(30) == code
        assert "Traceback" not in process.said()
    assert not any(map(is_running, (tmp_path / "pids").read_text().split()))


def on_a_full_disk(words, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    env = environment({"PYTHONDONTWRITEBYTECODE": "1"})
    return subprocess.run(
        [*COMMAND, *words], stdout=output, stderr=subprocess.PIPE, preexec_fn=limit, env=env
    )


@pytest.mark.parametrize("words", [["build"], ["plan"], ["plan", "-o", "json"]], ids=" ".join)
def test_output_that_cannot_be_written_is_an_error(site, tmp_path, words):
    site.commit(config_map("c"))
    with (tmp_path / "out").open("wb") as output:
        done = on_a_full_disk(site.words(*words), output)
    assert (done.returncode, done.stderr) == (
        2,
        b"error: the output cannot be written: File too large\n",
    )


def test_a_plan_that_cannot_be_saved_leaves_the_old_one(site, tmp_path):
    site.commit(config_map("c"))
    (file := tmp_path / "plans/release.plan").parent.mkdir()
    file.write_text("the old one")
    done = on_a_full_disk(site.words("plan", "--out", file), subprocess.DEVNULL)
    assert done.returncode == 2 and b"cannot be written" in done.stderr
    assert file.read_text() == "the old one" and list(file.parent.iterdir()) == [file]
