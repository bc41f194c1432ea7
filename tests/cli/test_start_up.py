"""What a command does not need, it does not import."""

import subprocess
import sys

from tests.support.site import config_map

SLOW = {"aiohttp", "git", "kubernetes", "textual", "deepdiff", "core.plan.planner"}


def test_a_build_imports_nothing_that_a_cluster_or_a_screen_needs(repo):
    repo.write("one.yaml", config_map("one"))
    repo.write("kustomization.yaml", {"resources": ["one.yaml"]})
    command = [sys.executable, "-X", "importtime", "-m", "tui.cli.main", "build", repo.path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in imported and imported & SLOW == set()


def test_a_plan_imports_no_builder_search_or_check_before_it_needs_one():
    program = "import sys, tui.cli.main, tui.cli.plan, tui.cli.sync; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    on_demand = {"core.build.kustomize.building", "core.build.helm.building", "pathspec"}
    on_demand |= {"core.projects.expansion", "core.jenkins.monitor", "aiohttp_socks"}
    assert "core.plan.planner" in imported and imported & on_demand == set()


def test_a_diff_imports_no_client_of_a_cluster():
    program = "import sys, tui.cli.main, tui.cli.diff; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "core.diff.base" in imported and "aiohttp" not in imported


def test_the_console_s_first_frame_waits_for_no_part_of_the_engine():
    program = "import sys, tui.cli.main, tui.cli.console, tui.console.process; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    imported = set(done.stdout.split())
    assert imported & SLOW == {"textual"} and not imported & {"core.operations", "yaml"}, (
        done.stderr
    )
