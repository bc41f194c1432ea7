"""Random overlays, built by both. KUSTOMIZE_SEEDS=5000 makes a longer run."""

import os

from tests.build.kustomize.overlays import Overlays
from tests.build.kustomize.peer import FAILS, ours, theirs, write

SEEDS = int(os.environ.get("KUSTOMIZE_SEEDS", "60"))


def test_random_overlays_equal_kustomize(tool, tmp_path):
    built = 0
    for seed in range(SEEDS):
        root = write(tmp_path / str(seed), Overlays(seed).tree())
        expected = theirs(tool("kustomize"), root / "top")
        assert ours(root, "top") == expected, f"seed {seed}"
        built += expected != FAILS
    assert built > SEEDS * 0.7, "most overlays should be valid, or the test shows little"
