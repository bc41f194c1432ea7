"""A signal ends the command and its helper programs, and a failed write damages nothing."""

import os
import resource
import signal
import subprocess
import sys
import textwrap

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
    (pids := tmp_path / "pids").touch()
    helm.chmod(0o755)
    for value in "12":
        write_chart(site.repo, config_map("c", key=value))
    with site.spawn(*words, env={"PATH": f"{helm.parent}:{os.environ['PATH']}"}) as process:
        site.kube.wait_for(pids.read_text, what="helm")
        process.send_signal(number)
        assert process.wait(30) == code
        assert "Traceback" not in process.said()
    assert not any(map(is_running, pids.read_text().split()))


def interrupted(body):
    """Runs lines that signal their own process at a chosen moment, and gives what they print."""
    script = (
        "import asyncio, signal, subprocess, sys, threading\n"
        "from core.tools.children import supervised\n"
        "from tui.cli import signals\n"
        "try:\n"
        "    with signals.ending_on_signals():\n"
        f"{textwrap.indent(textwrap.dedent(body), ' ' * 8)}\n"
        "except signals.Interrupted as interrupt:\n"
        "    sys.exit(interrupt.exit_code)\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (143, b"")
    return done.stdout.decode().strip()


@pytest.mark.parametrize("has_own_session", [True, False])
def test_a_signal_ends_a_program_that_is_still_being_started(has_own_session):
    pid = interrupted(f"""
        def start():
            quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
            child = subprocess.Popen(["sleep", "60"], start_new_session={has_own_session}, **quiet)
            print(child.pid)
            signal.raise_signal(signal.SIGTERM)
            return child

        with supervised(start, 60):
            print("it went on")
    """)
    assert not is_running(int(pid))


def test_a_signal_ends_a_login_plugin_that_is_still_being_started():
    pid = interrupted("""
        from types import SimpleNamespace
        from core.cluster import exec_plugin

        async def start(*_):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            child = await asyncio.create_subprocess_exec("sleep", "60", process_group=0, **quiet)
            print(child.pid)
            signal.raise_signal(signal.SIGTERM)
            return child

        exec_plugin._start = start
        target = SimpleNamespace(context="c", user={"exec": {"command": "sleep"}})
        asyncio.run(exec_plugin._run(target, 60, exec_plugin._Prompts.PRINTED))
    """)
    assert not is_running(int(pid))


@pytest.mark.parametrize("earlier", ["pass", "asyncio.run(run())"], ids=["at first", "after a run"])
def test_a_signal_that_another_thread_takes_wakes_the_main_thread(earlier):
    interrupted(f"""
        async def run():
            from tui.cli.run_output import stopping_on_signals

            with stopping_on_signals(print):
                pass

        {earlier}
        threading.Timer(0.3, signal.raise_signal, [signal.SIGTERM]).start()
        threading.Event().wait()
    """)


def test_a_thread_that_does_not_end_cannot_hold_up_the_exit():
    interrupted("""
        signals._UNWIND_SECONDS = 0.3
        threading.Thread(target=threading.Event().wait).start()
        signal.raise_signal(signal.SIGTERM)
    """)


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
