import re
from pathlib import Path

import pytest

from core.folders import config_folder
from core.model.errors import InputError
from tests.console.driving import still
from tui.console.actions import ACTIONS, DEFAULT_KEYS
from tui.console.keymap import load_keys, spelled


def write(text):
    config_folder().mkdir(parents=True)
    (config_folder() / "keys.toml").write_text(text)


async def test_a_binding_moves_the_key_and_its_hints():
    write('[keys]\nsync = "S"\nevents = ["e", "ctrl+e"]\nprune = []\n')
    async with still() as console:
        assert "S sync" in console.lines[-1] and "prune" not in console.lines[-1]
        await console.press("s", "p")
        assert console.dialog is None
        await console.press("ctrl+e")
        assert "BackOff" in console.text and "e Events" in console.lines[2]


async def test_a_user_s_binding_wins():
    write('[keys]\nsync = "A"\nprune = "!"\nrestart = ["D", "E", "V", "d"]\n')
    keymap, _ = load_keys(DEFAULT_KEYS)
    assert (keymap["sync"], keymap["plan"], keymap["unhealthy"]) == (("A",), ("9",), ())
    assert keymap["compare_commit"] == keymap["compare_environment"] == keymap["approve"] == ()
    assert keymap["dry_run"] == ()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('synk = "S"', 'unknown action "synk"; did you mean "sync"?'),
        ('sync = "ctrl+s"', "tmux, screen or SSH would take it"),
        ('sync = "f5"', "tmux, screen or SSH would take it"),
        ('sync = "ctrl+m"', "terminals send it as"),
        ('sync = "entre"', 'did you mean "enter"?'),
        ("sync = 5", "a key is text"),
        ('sync = "p"\nprune = "p"', '"p" is also the key of prune'),
        ('sync = ":"', '":" is also the key of palette'),
        ("quit = []", "quit needs a key"),
        ("sync = S", "invalid TOML"),
    ],
)
def test_a_bad_binding_names_file_line_and_cause(line, message):
    write(f"version = 1\n[keys]\n{line}\n")
    with pytest.raises(InputError, match=rf"keys\.toml:3: .*{re.escape(message)}"):
        load_keys(DEFAULT_KEYS)


def test_the_manual_lists_every_action_with_its_keys():
    manual = (Path(__file__).parents[2] / "docs" / "console.md").read_text()
    for action in ACTIONS:
        keys = " ".join(f"`{spelled(key)}`" for key in action.keys)
        assert f"| {keys} | `{action.id}` | {action.help} |" in manual
