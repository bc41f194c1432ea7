"""The main screens, cell for cell. UPDATE_SNAPSHOTS=1 writes them anew, to be read in the diff."""

import os
import time
from pathlib import Path

import pytest
from rich.cells import cell_len

from tests.console.scenes import SCENES, staged
from themes.loader import BUILT_IN, built_in
from tui.layout import compose
from tui.presentation.lines import plain

FOLDER = Path(__file__).with_name("snapshots")


@pytest.fixture(autouse=True)
def utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
@pytest.mark.parametrize("name", SCENES)
async def test_screen(name, size):
    file = FOLDER / f"{name}.{size[0]}x{size[1]}.txt"
    async with staged(name, size=size) as console:
        if os.environ.get("UPDATE_SNAPSHOTS"):
            file.write_text(console.text + "\n", encoding="utf-8")
        assert console.text + "\n" == file.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", SCENES)
async def test_a_screen_fills_any_size_in_ascii_and_in_every_theme(name):
    async with staged(name, unicode=False) as console:
        assert console.text.isascii()
        assert (
            "?" not in console.text.replace("? help", "").replace("Quit?", "").replace(" ? ", "")
            or name == "palette"
        )
        for width, height in [(40, 12), (41, 40), (69, 13), (70, 24), (120, 34), (251, 70)]:
            lines = compose(console.state, width, height).lines
            assert [cell_len(plain(line)) for line in lines] == [width] * height
        roles = {role for line in lines for _, roles in line for role in roles.split()}
        for theme in BUILT_IN:
            assert roles <= set(built_in(theme).styles)


async def test_a_tiny_terminal_says_so_and_approves_nothing():
    async with staged("diff", size=(30, 8)) as console:
        await console.press("s")
        await console.pilot.pause(0.2)
        assert "Too small" in console.text
        assert console.state.dialog.seen_at is None


@pytest.mark.parametrize("keys", ["", "z", "5", "?"])
async def test_the_banner_stays_in_the_title_row(keys):
    async with staged("diff") as console:
        await console.press(*keys)
        assert "no container runs" in console.lines[1]
