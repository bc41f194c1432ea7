"""The one test of tests/argo_cd that every run includes. `make argo-cd` runs the others."""

import subprocess
import sys

from tests.conftest import ROOT
from tests.support.cli import environment
from tests.support.tools import REAL_CACHE, find_tool

TEST = "tests/argo_cd/test_console.py::test_from_home_through_a_failed_sync_to_a_rollback"


def test_the_console_drives_the_real_controller(tools_on_path, tmp_path):
    for name in ("argocd", "redis-server"):  # nothing can be fetched from in there
        find_tool(name)
    isolated = ["unshare", "--map-root-user", "--net", sys.executable, "-m"]
    done = subprocess.run(
        [*isolated, "tests.support.loopback_only", "-q", f"--basetemp={tmp_path / 'run'}", TEST],
        cwd=ROOT,
        env=environment({"XDG_CACHE_HOME": REAL_CACHE}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr
