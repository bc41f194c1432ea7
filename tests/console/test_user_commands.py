import re

import pytest

from core.folders import config_folder
from core.model.errors import GitopsError, InputError
from tests.console.driving import still
from tests.console.stills import StillProject, view
from tui.console.actions import DEFAULT_KEYS
from tui.console.keymap import load_keys
from tui.console.programs import editor_command
from tui.console.user_commands import VARIABLES, UserCommand


def write(text):
    config_folder().mkdir(parents=True)
    (config_folder() / "keys.toml").write_text(text)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('key = "m"', "run must be a list"),
        ('run = ["ls", 1]', "run must be a list"),
        ('run = "ls"\nkey = "ctrl+s"', "tmux, screen or SSH would take it"),
        ('run = "ls"\nwiat = true', 'did you mean "wait"?'),
        ('run = "ls"\nreads_only = "yes"', "must be true or false"),
        ('run = ["bash", "-ec", "$NAME"]', "cannot be the program or the script"),
        ('run = ["$NAME"]', "cannot be the program or the script"),
        ('run = "ls"\nkey = "m"\n[keys]\nsync = "m"', '"m" is also the key of sync'),
    ],
)
def test_a_bad_command_names_file_line_and_cause(body, message):
    write(f"version = 1\n[commands.mine]\n{body}\n")
    with pytest.raises(InputError, match=rf"keys\.toml:2: .*{re.escape(message)}"):
        load_keys(DEFAULT_KEYS)


@pytest.mark.parametrize(("name", "message"), [("--all", "as an option"), ("", "needs \\$NAME")])
def test_a_name_is_never_an_option_and_never_missing(name, message):
    command = UserCommand("mine", (), ("kubectl", "get", "$NAME"))
    with pytest.raises(GitopsError, match=message):
        command.words(dict.fromkeys(VARIABLES, name))


async def test_one_that_may_write_is_absent_when_read_only():
    write(
        '[commands.poke]\nkey = "m"\nrun = "true"\n[commands.peek]\nrun = "true"\nreads_only = true'
    )
    async with still(StillProject(view(read_only="--read-only")), size=(100, 100)) as console:
        await console.press("m")
        assert console.dialog is None and "Read-only" in console.lines[-1]
        await console.press("?")
        assert "peek" in console.text and "poke" not in console.text


@pytest.mark.parametrize(
    ("editor", "words"),
    [
        ("", "vi +7 FILE"),
        ("emacs -nw", "emacs -nw +7 FILE"),
        ("/opt/code --wait", "/opt/code --wait --goto FILE:7"),
    ],
)
def test_each_editor_is_told_the_line_in_its_own_way(monkeypatch, tmp_path, editor, words):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", editor)
    assert editor_command(tmp_path, 7) == words.replace("FILE", str(tmp_path)).split()
