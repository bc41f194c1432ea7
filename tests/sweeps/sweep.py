"""Plays seeded cases, and reports each kind of finding once, with its seed and a small case.

A case is a list of steps, as plain data. Any step can be left out, which is how a case shrinks.
"""

import itertools
import json
import os
import random
import re
import time
from collections import Counter
from typing import NamedTuple

MINUTES = float(os.environ.get("SWEEP_MINUTES") or 0)
FIRST_SEED = os.environ.get("SWEEP_SEED")
_SHRINK_SECONDS = 20


class Finding(NamedTuple):
    kind: str
    detail: str


def gist(reason):
    """A refusal without its names and values."""
    return re.sub(r'"[^"]*"|\S*[\d/.]\S*', "_", str(reason))[:90]


def seeds(short_run):
    if not MINUTES:
        return [int(FIRST_SEED)] if FIRST_SEED else short_run
    first = int(FIRST_SEED or random.randrange(10**9))
    end = time.monotonic() + MINUTES * 60
    return itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first))


def sweep(invent, play, short_run, short_steps=None):
    """`invent(chance)` gives a round's cases; `play(cases)` gives each one's findings in turn."""
    reports, counts, played = {}, Counter(), []
    for seed in seeds(short_run):
        cases = invent(random.Random(seed))
        if not (MINUTES or FIRST_SEED):
            cases = [case[:short_steps] for case in cases]
        played.append(len(cases))
        for case, findings in zip(cases, list(play(cases)), strict=True):
            for finding in findings:
                counts[finding.kind] += 1
                if finding.kind not in reports:
                    small, shown = shrink(case, finding, play)
                    steps = "".join(f"    {json.dumps(step)}\n" for step in small)
                    reports[finding.kind] = f"SWEEP_SEED={seed}\n{steps}  {shown.detail}"
                    print(f"\n{finding.kind}: {reports[finding.kind]}", flush=True)
    print(f"\n{len(played)} rounds, {sum(played)} cases, {counts.total()} findings")
    assert not reports, "\n".join(f"{counts[k]} x {k}: {text}" for k, text in reports.items())


def shrink(case, finding, play):
    """Leaves out steps for as long as the same kind of finding stays. The first is the set-up."""
    end = time.monotonic() + _SHRINK_SECONDS
    size = max(len(case) // 3, 1)
    while size and time.monotonic() < end:
        smaller = [case[:at] + case[at + size :] for at in range(1, len(case), size)]
        for candidate, findings in zip(smaller, play(smaller), strict=True):
            if same := [each for each in findings if each.kind == finding.kind]:
                case, finding = candidate, same[0]
                break
            if time.monotonic() > end:
                break
        else:
            size //= 2
    return case, finding
