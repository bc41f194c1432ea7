"""Runs `gitops-tui demo` on a pseudo-terminal, and saves its screen as docs/screenshot.svg."""

import re
import sys
from html import escape
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.cli import COMMAND, environment  # noqa: E402
from tests.support.terminal import Terminal  # noqa: E402

COLUMNS, ROWS = 124, 34
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 10
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def svg_of(screen):
    """Every character is placed by itself, so the columns line up in any font."""
    backgrounds, texts = [], []
    for y in range(ROWS):
        cells = [(x, screen.buffer[y][x]) for x in range(COLUMNS)]
        for colour, run in groupby(cells, lambda pair: pair[1].bg):
            xs = [x for x, _ in run]
            backgrounds.append(
                f'<rect x="{xs[0] * CELL_WIDTH}" y="{y * CELL_HEIGHT}" '
                f'width="{len(xs) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="#{colour}"/>'
            )
        inked = [pair for pair in cells if pair[1].data.strip()]
        for (colour, bold), group in groupby(inked, lambda pair: (pair[1].fg, pair[1].bold)):
            run = list(group)
            places = " ".join(str(x * CELL_WIDTH) for x, _ in run)
            weight = ' font-weight="bold"' if bold else ""
            texts.append(
                f'<text x="{places}" y="{y * CELL_HEIGHT + 14}" fill="#{colour}"{weight}>'
                f"{escape(''.join(cell.data for _, cell in run))}</text>"
            )
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" font-family="{FONTS}" font-size="15">',
            "<title>gitops-tui on its demo: the changed objects, and the diff of one</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="#{screen.buffer[1][0].bg}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})"><g shape-rendering="crispEdges">',
            *backgrounds,
            "</g>",
            *texts,
            "</g></svg>\n",
        ]
    )


def main():
    with TemporaryDirectory() as empty:  # the user's own name, theme and keys play no part
        terminal = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LC_ALL": "C.UTF-8"}
        env = environment(
            {**terminal, "LOGNAME": "demo", "XDG_CONFIG_HOME": empty, "XDG_STATE_HOME": empty}
        )
        command = [*COMMAND, "demo", "--theme", "dark"]
        with Terminal(command, env=env, cwd=ROOT, columns=COLUMNS, rows=ROWS) as demo:
            demo.wait_for("OUT OF SYNC", timeout=600)
            demo.send("/deploy/web\r")
            demo.wait_for("Deployment shop/web")
            demo.press("escape")
            demo.wait_for(re.compile(r"yaml:\d+, commit"))
            demo.pause(1)
            target = ROOT / "docs" / "screenshot.svg"
            target.write_text(svg_of(demo.screen), encoding="utf-8")
            demo.press("q")
            demo.wait_for_exit()
    print(target.relative_to(ROOT))


if __name__ == "__main__":
    main()
