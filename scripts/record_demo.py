"""Plays `gitops-tui demo` on a pseudo-terminal, and saves it as the animated docs/demo.svg."""

import sys
import time
from collections import defaultdict
from html import escape
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.cli import COMMAND, environment  # noqa: E402
from tests.support.demo_tour import tour  # noqa: E402
from tests.support.terminal import Terminal  # noqa: E402

COLUMNS, ROWS = 110, 30
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 10
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
WAITING_SPEED = 3  # while nobody reads, the recording runs this much faster


class Recorder(Terminal):
    """Keeps each screen that it sees, and for how long."""

    frames = None
    speed = WAITING_SPEED

    def start(self):
        self.frames, self._seen_at = [], time.monotonic()

    def linger(self, seconds):
        self.speed = 1
        self.pause(seconds)
        self.speed = WAITING_SPEED

    def _read(self, timeout):
        alive = super()._read(timeout)
        if self.frames is not None:
            now = time.monotonic()
            if self.frames:
                self.frames[-1][1] += (now - self._seen_at) / self.speed
            if self.screen.dirty or not self.frames:
                rows = (self.screen.buffer[y] for y in range(ROWS))
                self.frames.append([[tuple(row[x] for x in range(COLUMNS)) for row in rows], 0.0])
                self.screen.dirty.clear()
            self._seen_at = now
        return alive


def row_svg(row, ground):
    """Every character is placed by itself, so the columns line up in any font."""
    cells = [
        (x * CELL_WIDTH, cell._replace(fg=cell.bg, bg=cell.fg) if cell.reverse else cell)
        for x, cell in enumerate(row)
    ]
    parts = []
    for colour, run in groupby(cells, lambda pair: pair[1].bg):
        xs = [x for x, _ in run]
        if colour != ground:
            size = f'width="{len(xs) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
            parts.append(f'<rect x="{xs[0]}" {size} fill="#{colour}"/>')
    inked = [pair for pair in cells if pair[1].data.strip()]
    for (colour, bold), group in groupby(inked, lambda pair: (pair[1].fg, pair[1].bold)):
        xs, letters = zip(*((str(x), cell.data) for x, cell in group), strict=True)
        style = f'fill="#{colour}"' + ' font-weight="bold"' * bold
        parts.append(f'<text x="{" ".join(xs)}" y="14" {style}>{escape("".join(letters))}</text>')
    return "".join(parts)


def svg_of(frames):
    """Each distinct row is drawn once, and is visible during its spans of time."""
    ground, total = frames[0][0][-3][0].bg, sum(seconds for _, seconds in frames)
    spans, now = defaultdict(list), 0.0
    for rows, seconds in frames:
        for y, row in enumerate(rows):
            times = spans[y, row]
            if times and times[-1] == now:
                times[-1] = now + seconds
            else:
                times += [now, now + seconds]
        now += seconds
    groups = []
    for (y, row), times in spans.items():
        moments = ";".join(f"{min(moment / total, 1):.4f}" for moment in (0, *times))
        values = "hidden" + ";visible;hidden" * (len(times) // 2)
        still = "visible" if times[0] == 0 else "hidden"  # for a viewer that does not animate
        groups.append(
            f'<g transform="translate({MARGIN} {MARGIN + y * CELL_HEIGHT})" visibility="{still}">'
            f'<animate attributeName="visibility" values="{values}" keyTimes="{moments}" '
            f'calcMode="discrete" dur="{total:.1f}s" repeatCount="indefinite"/>'
            f"{row_svg(row, ground)}</g>"
        )
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" font-family="{FONTS}" font-size="15">',
            "<title>gitops-tui: five projects, a sync, a crash loop and a rollback</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="#{ground}"/>',
            '<g shape-rendering="crispEdges">',
            *groups,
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
        with Recorder(command, env=env, cwd=ROOT, columns=COLUMNS, rows=ROWS) as demo:
            demo.wait_for("3 out of sync  = 2 in sync", timeout=600)
            demo.start()
            tour(demo, demo.linger)
            target = ROOT / "docs" / "demo.svg"
            target.write_text(svg_of(demo.frames), encoding="utf-8")
            demo.press("q")
            demo.wait_for_exit()
    print(target.relative_to(ROOT))


if __name__ == "__main__":
    main()
