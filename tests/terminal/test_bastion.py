"""Odd terminals, lost links, logins and exits."""

import base64
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import termios

import pytest
import yaml

from tests.console.project import config_map
from tests.support.cli import COMMAND, environment
from tests.support.terminal import Terminal

RESTORED = (b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?2004l", b"\x1b[?1000l", b"\x1b[?7h")


@pytest.fixture
def opened(shop, terminal):
    shop.commit(config_map("a", "é"))

    def start(*args, **options):
        screen = terminal(*shop.arguments, *args, **options)
        screen.wait_for("OUT OF SYNC")
        return screen

    return start


def cells(screen):
    return [cell for row in screen.screen.buffer.values() for cell in row.values()]


def assert_restored(screen, modes=RESTORED):
    since_last_frame = screen.output[screen.output.rindex(b"\x1b[?1049h") :]
    assert [mode for mode in modes if mode not in since_last_frame] == []
    flags = termios.tcgetattr(screen.child.child_fd)[3]
    assert flags & termios.ECHO and flags & termios.ICANON


def test_no_terminal_or_a_dumb_one_points_to_plan(cli, terminal):
    done = cli()
    assert done.returncode == 2 and "gitops-tui plan" in done.stderr
    screen = terminal(env={"TERM": "dumb"})
    assert screen.wait_for_exit() == 2
    assert b"gitops-tui plan" in screen.output and b"\x1b" not in screen.output


def test_an_unknown_theme_is_one_line(terminal):
    screen = terminal("--theme", "ligth")
    assert screen.wait_for_exit() == 2
    assert screen.text.strip() == 'gitops-tui: unknown theme "ligth"; did you mean "light"?'


def test_an_unknown_term_and_a_c_locale_get_16_colours_and_ascii(opened):
    screen = opened(env={"TERM": "never-heard-of", "LANG": "C"})
    screen.child.send(b"\xe9")  # a Latin-1 key, which is no UTF-8
    screen.child.send(b"\xe9")
    screen.pause(0.3)
    screen.press("?")
    screen.wait_for("Keys")
    assert screen.output.isascii()
    assert not re.search(rb"[34]8;[25];", screen.output)
    # Nothing assumes a dark background, or a light one.
    assert {cell.bg for cell in cells(screen)} == {"default"}
    assert "green" in {cell.fg for cell in cells(screen)}


def test_no_color_resize_copy_and_quit(opened):
    screen = opened(env={"NO_COLOR": "1", "COLUMNS": "80"})
    assert {(cell.fg, cell.bg) for cell in cells(screen)} == {("default", "default")}
    assert re.search(r"^> \+ ConfigMap a +create", screen.text, re.MULTILINE)
    screen.resize(160, 48)
    screen.wait_for("A sync would run")
    screen.resize(60, 15)
    screen.wait_for(lambda _: "q quit" in screen.lines[14])
    screen.press("c")
    screen.wait_for("Copied")
    assert b"\x1b]52;c;" + base64.b64encode(b"configmap/a") + b"\a" in screen.output
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert_restored(screen)


def test_escape_and_the_next_key_may_arrive_together(opened):
    screen = opened()
    screen.press("s")
    screen.wait_for("y sync")
    screen.send("\x1bw")
    screen.wait_for("No recent events")


def test_suspend_and_signals_restore_the_terminal(opened):
    screen = opened()
    screen.send("\x1a")
    screen.wait_for(lambda _: b"\x1b[?1049l" in screen.output)
    os.waitid(os.P_PID, screen.child.pid, os.WSTOPPED)
    assert_restored(screen)
    screen.screen.reset()
    screen.child.kill(signal.SIGCONT)
    screen.wait_for("OUT OF SYNC")
    screen.child.kill(signal.SIGINT)
    assert screen.wait_for_exit() == 128 + signal.SIGINT
    assert_restored(screen)


@pytest.mark.parametrize(
    ("then", "code"),
    [
        ("print('press', flush=True); select.select([0], [], [])", 0),
        ("os.kill(os.getpid(), signal.SIGTERM)", 128 + signal.SIGTERM),
        ("1 / 0", 2),
    ],
    ids=["a key", "a signal", "a failure"],
)
def test_what_comes_as_the_console_starts_is_not_lost(then, code):
    program = (
        "import os, select, signal, sys, core.config.values as config\n"
        "from tui.console.launch import run_console\n"
        "from tui.console.app import ConsoleApp\n"
        "def handler(app):\n"
        f"    {then}\n"
        f"ConsoleApp.on_{'ready' if code else 'load'} = handler\n"
        "sys.exit(run_console(config.Selection(source='nowhere')))"
    )
    with Terminal([sys.executable, "-c", program], env=environment({"TERM": "xterm"})) as screen:
        if code == 0:
            screen.wait_for(lambda _: b"press" in screen.output)
            screen.press("q", "enter")
        assert screen.wait_for_exit() == code
        assert screen.output.count(b"\x1b[?1049h") == 1
        assert_restored(screen)


def test_a_crash_restores_the_terminal_and_prints_no_values():
    program = (
        "import sys, tui.console.launch, core.config.values as config\n"
        "from tui.console.screens.base import ConsoleScreen\n"
        "def broken(console):\n"
        "    secret = 'canary'.upper()\n"
        "    raise KeyError(secret)\n"
        "ConsoleScreen.action_theme = broken\n"
        "sys.exit(tui.console.launch.run_console(config.Selection(source='nowhere')))"
    )
    with Terminal([sys.executable, "-c", program], env=environment({"TERM": "xterm"})) as screen:
        screen.wait_for("q quit")
        screen.press("T")
        assert screen.wait_for_exit() == 2
        assert b"KeyError" in screen.output and b"CANARY" not in screen.output
        assert_restored(screen)


def test_a_silent_server_shows_as_stale_and_recovers(opened, sandbox):
    screen = opened()
    server = sandbox.pids["kube-apiserver"]
    os.kill(server, signal.SIGSTOP)
    try:
        screen.wait_for(re.compile(r"UNKNOWN +(stale|disconnected), \d+ s ago"), timeout=20)
        screen.press("?")
        screen.wait_for("Keys")
    finally:
        os.kill(server, signal.SIGCONT)
    screen.wait_for(re.compile("OUT OF SYNC.* live"))


def test_a_wrong_context_shows_its_cause_and_recovers(shop, terminal, sandbox, tmp_path):
    shop.commit(config_map("a"))
    config = tmp_path / "kubeconfig"
    config.write_text(sandbox.kubeconfig.read_text())
    screen = terminal(*shop.arguments, "--context", "later", kubeconfig=config)
    screen.wait_for('"later"')
    content = yaml.safe_load(config.read_text())
    content["contexts"][0]["name"] = "later"
    config.write_text(json.dumps(content))
    screen.wait_for("OUT OF SYNC")


def test_an_expired_token_recovers_and_the_starting_context_is_held(
    shop, terminal, sandbox, tmp_path
):
    shop.commit(config_map("a"))
    config = tmp_path / "kubeconfig"
    config.write_text(sandbox.kubeconfig.read_text().replace(sandbox.token, "expired"))
    screen = terminal(*shop.arguments, kubeconfig=config)
    screen.wait_for("Unauthorized")
    content = yaml.safe_load(sandbox.kubeconfig.read_text())
    content["contexts"].append(content["contexts"][0] | {"name": "elsewhere"})
    config.write_text(json.dumps(content | {"current-context": "elsewhere"}))
    screen.wait_for("OUT OF SYNC")
    screen.press("s")
    screen.wait_for("y sync")
    assert "Context  sandbox" in screen.text
    assert "elsewhere" not in screen.text


def test_a_login_gets_the_terminal_and_the_console_comes_back(shop, terminal, sandbox, tmp_path):
    shop.commit(config_map("a"))
    version = "client.authentication.k8s.io/v1"
    reply = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": sandbox.token}}
    plugin = tmp_path / "login"
    plugin.write_text(
        "#!/bin/sh\nprintf 'Your code: ' >&2\nread code\n"
        f"[ \"$code\" = 1234 ] && echo '{json.dumps(reply)}'\n"
    )
    plugin.chmod(0o700)
    content = yaml.safe_load(sandbox.kubeconfig.read_text())
    login = {"apiVersion": version, "command": str(plugin), "interactiveMode": "IfAvailable"}
    content["users"][0]["user"] = {"exec": login}
    (tmp_path / "kubeconfig").write_text(json.dumps(content))
    screen = terminal(*shop.arguments, kubeconfig=tmp_path / "kubeconfig")
    screen.wait_for(lambda _: b"Your code: " in screen.output.partition(b"\x1b[?1049l")[2])
    screen.send("1234\r")
    screen.wait_for("OUT OF SYNC")
    assert "Your code" not in screen.text
    screen.press("q")
    assert screen.wait_for_exit() == 0


@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("Host key verification failed.", "known_hosts"),
        ("git@127.0.0.1: Permission denied (publickey).", "ssh-agent"),
    ],
)
def test_ssh_cannot_ask_over_the_screen(terminal, sandbox, tmp_path, complaint, remedy):
    ssh = tmp_path / "ssh"  # like the real one, it asks on /dev/tty if it can
    ssh.write_text(
        "#!/bin/sh\n(printf 'QUESTION? ' >/dev/tty && read answer </dev/tty) 2>/dev/null\n"
        f"echo '{complaint}' >&2\nexit 255\n"
    )
    ssh.chmod(0o700)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with socket.socket() as reserved:  # a port of our own, which takes no connection
        reserved.bind(("127.0.0.1", 0))
        url = f"ssh://git@127.0.0.1:{reserved.getsockname()[1]}/shop.git"
        screen = terminal(url, env=env, columns=160)
        screen.wait_for(remedy)
    assert "127.0.0.1" in screen.text and b"QUESTION" not in screen.output
    assert "ERROR" in screen.lines[0] and "q quit" in screen.lines[-1]


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_sync_inside_tmux(shop, sandbox, tmp_path):
    shop.commit(config_map("a"))
    env = environment({"TMUX": None, "LANG": "C.UTF-8"}, sandbox.kubeconfig)

    def tmux(*args):
        command = ["tmux", "-f", os.devnull, "-S", "socket", *map(str, args)]
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True).stdout

    tmux("new-session", "-d", "-x", 80, "-y", 24, *COMMAND, *shop.arguments)
    try:
        for text, key in (("OUT OF SYNC", "s"), ("y sync", "y"), ("IN SYNC", "q")):
            shop.kube.wait_for(lambda text=text: text in tmux("capture-pane", "-p"), what=text)
            tmux("send-keys", key)
    finally:
        tmux("kill-server")
    assert shop.value("a") == "1"
