import re

import pytest
from rich.color import ColorSystem

from core.folders import config_folder, state_folder
from core.model.errors import InputError
from themes.choice import remember, remembered, starting_theme
from themes.loader import BUILT_IN, built_in, load_theme, theme_names


def write(name, text, encoding="utf-8"):
    folder = config_folder() / "themes"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.toml").write_text(text, encoding=encoding)


def contrast(style):
    """The ratio that WCAG 2 defines."""

    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in colour.triplet.normalized
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    low, high = sorted(map(luminance, (style.color, style.bgcolor)))
    return (high + 0.05) / (low + 0.05)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_theme_has_every_role(name):
    assert set(built_in(name).styles) == set(built_in("dark").styles)


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_text_is_readable_on_the_theme_s_own_backgrounds(name, least):
    styles = built_in(name).styles
    faint = [
        (ground, role)
        for ground in ("text", "bar", "cursor_idle")
        for role in styles.keys() - {"border"}
        if contrast(styles["text"] + styles[ground] + styles[role]) < least
    ]
    assert faint == []


@pytest.mark.parametrize("name", ["dark", "light", "colour-blind"])
def test_a_diff_s_backgrounds_stay_apart_in_256_colours(name):
    roles = ("text", "added_line", "added_word", "removed_line", "removed_word")
    grounds = [built_in(name).styles[role].bgcolor for role in roles]
    assert len({ground.downgrade(ColorSystem.EIGHT_BIT).number for ground in grounds}) == 5


def test_ansi_suits_a_light_or_dark_terminal_and_mono_has_no_colour():
    for style in built_in("ansi").styles.values():
        assert style.bgcolor is None
        assert style.color is None or style.color.name in (
            "default",
            "red",
            "green",
            "magenta",
            "cyan",
        )
    assert not any(style.color or style.bgcolor for style in built_in("mono").styles.values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_user_s_theme_changes_some_roles_of_another(encoding):
    write("mine", 'extends = "light"\r\n[styles]\r\nadded = "bold blue"\r\n', encoding)
    styles = load_theme("mine").styles
    assert str(styles["added"]) == "bold blue"
    assert styles["text"] == built_in("light").styles["text"]
    assert "mine" in theme_names()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[styles]\naded = "red"', ':2: unknown role "aded"; did you mean "added"?'),
        ('[styles]\nadded = "#12"', ":2: added: unable to parse"),
        ("[styles]\nadded = 3", ":2: added must be text"),
        ('extends = "drak"', ':1: unknown theme "drak"; did you mean "dark"?'),
        ("version = 2", ":1: only version 1"),
        ("styles = 1", ":1: styles must be a table"),
        ("\n[style]", ':2: unknown setting "style"'),
        ("\n[styles", ":2: invalid TOML"),
    ],
)
def test_a_bad_theme_names_file_line_and_cause(text, message):
    write("mine", text)
    with pytest.raises(InputError, match=re.escape(f"mine.toml{message}")):
        load_theme("mine")


@pytest.mark.parametrize(
    ("env", "name"),
    [
        ({"TERM": "xterm-256color"}, "dark"),
        ({"TERM": "xterm-256color", "COLORFGBG": "0;15"}, "light"),
        ({"TERM": "xterm-256color", "NO_COLOR": "1"}, "mono"),
        ({"TERM": "xterm-256color", "NO_COLOR": ""}, "dark"),
        ({"TERM": "screen"}, "ansi"),
        ({"TERM": "never-heard-of"}, "ansi"),
    ],
)
def test_the_default_suits_the_terminal(monkeypatch, env, name):
    monkeypatch.delenv("COLORFGBG", raising=False)
    for variable, value in env.items():
        monkeypatch.setenv(variable, value)
    assert starting_theme(None)[0].name == name


def test_the_chosen_theme_is_remembered():
    starting_theme("high-contrast")
    assert starting_theme(None)[0].name == "high-contrast"


def test_a_remembered_theme_that_broke_falls_back_and_says_why():
    write("mine", "[styles")
    remember("mine")
    theme, error = starting_theme(None)
    assert theme.name in BUILT_IN and "mine.toml:1" in str(error)


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ('{"version": 1, "theme": "light"}', "light"),
        ('{"version": 2, "theme": "x"}', None),
        ("{", None),
    ],
)
def test_the_stored_preference(stored, name):
    (state_folder() / "console.json").write_text(stored)
    assert remembered() == name
