"""The manual's commands run, its links lead somewhere, and it names every flag."""

import re
import shlex
import subprocess

import pytest

from tests.docs.manual import ROOT, script, shell_environment
from tests.support.manifests import workload
from tests.support.site import config_map
from tui.cli.parser import make_parser, parse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
        ]
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("gitops-tui ") and "--version" not in line:
            assert parse(shlex.split(re.split("[|>]", line)[0], comments=True)[1:]).command


@pytest.mark.parametrize("name", ["commands.md", "migrating.md"])
def test_the_walk_throughs_run(site, name):
    site.configure()
    site.deploy(workload("Deployment", "web", 1), config_map("settings"), config_map("legacy"))
    site.commit(workload("Deployment", "web", 2), config_map("settings"))
    commands = blocks(ROOT / "docs" / name, "sh")[0]
    done = subprocess.run(
        ["bash", "-exc", script(commands)],
        cwd=site.repo.path,
        env=shell_environment(site.kubeconfig),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert len(site.history()) > 1


def test_every_command_and_flag_is_in_the_reference():
    page = (ROOT / "docs/commands.md").read_text()
    commands = make_parser()._subparsers._group_actions[0].choices
    flags = {
        flag
        for each in commands.values()
        for action in each._actions
        for flag in action.option_strings
    }
    assert [
        word for word in (*commands, *flags - {"-h"}) if not re.search(rf"[` ]{word}\b", page)
    ] == []
