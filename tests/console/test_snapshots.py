"""The main screens, cell for cell. UPDATE_SNAPSHOTS=1 writes them anew, to be read in the diff."""

import os
import time
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len

from tests.console.scenes import SCENES, staged
from themes.loader import BUILT_IN, built_in
from tui.console.painter import to_ascii

FOLDER = Path(__file__).with_name("snapshots")


@pytest.fixture(autouse=True)
def utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "resizes",
    [[], pytest.param([(160, 48), (40, 12)], marks=pytest.mark.slow)],
    ids=["80x24", "resized"],
)
@pytest.mark.parametrize("name", SCENES)
async def test_screen(name, resizes):
    """A resize must leave nothing of the old size."""
    async with staged(name) as console:
        assert to_ascii(console.text).count("?") == console.text.count("?")
        for width, height in [(80, 24), *resizes]:
            if width != 80:
                await console.pilot.resize_terminal(width, height)
                await console.until(SCENES[name].awaited if width > 80 else "")
            assert [cell_len(line) for line in console.lines] == [width] * height
            file = FOLDER / f"{name}.{width}x{height}.txt"
            if width >= 80 and os.environ.get("UPDATE_SNAPSHOTS"):
                file.write_text(console.text + "\n", encoding="utf-8")
            if width >= 80:
                expected = file.read_text(encoding="utf-8").removesuffix("\n")
                with suppress(AssertionError):  # a pane may still be laid out for the old size
                    await console.until(lambda expected=expected: console.text == expected, 10)
                assert console.text == expected


async def test_without_unicode_the_widgets_draw_in_ascii():
    async with staged("approve-deletion", unicode=False) as console:
        assert console.text.isascii() and "+- Sync shop -" in console.text


@pytest.mark.parametrize("theme", BUILT_IN)
async def test_every_theme_has_every_role_and_fits_the_style_sheet(theme):
    assert built_in(theme).styles.keys() == built_in("dark").styles.keys()
    async with staged("approve-deletion", theme=theme) as console:
        assert "Type the name" in console.text


async def test_a_tiny_terminal_says_so_and_approves_nothing():
    async with staged("diff", size=(30, 8)) as console:
        await console.press("s")
        await console.pilot.pause(0.2)
        await console.settle()
        assert "Too small" in console.text
        assert console.dialog.seen_at is None


@pytest.mark.parametrize("keys", ["", "z", "5", "?"])
async def test_the_banner_stays_in_the_title_row(keys):
    async with staged("diff") as console:
        await console.press(*keys)
        assert "no container runs" in console.lines[1]


async def test_a_resize_under_a_dialog_leaves_the_screen_below_as_it_was():
    async with staged("home-few") as console:
        before = console.text
        await console.press("?")
        for size in [(160, 48), (80, 24)] * 2:
            await console.pilot.resize_terminal(*size)
        await console.press("escape")
        await console.until(lambda: console.text == before, 10)
