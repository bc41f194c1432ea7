"""The tutorial's commands run in its order, and print what it shows."""

import re
import subprocess

from tests.docs.manual import ROOT, script, shell_environment

STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
NEXT_STEP = "=== next step"
AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "reader"), ("EMAIL", "reader@gitops-tui.invalid"))
}


def pattern(shown):
    """Whole lines, in which `...` stands for any text and a commit for any commit."""
    anything = re.escape(shown).replace(re.escape("..."), ".*")
    return "^" + re.sub(r"(?<![0-9a-z])[0-9a-f]{7}\b", "[0-9a-f]{7}", anything)


def test_the_tutorial_prints_what_it_shows(kube, tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = STEP.findall(page)
    assert len([shown for _, shown in steps if shown]) == page.count("```text") > 0
    try:
        done = subprocess.run(
            ["bash", "-ec", f"\necho {NEXT_STEP}\n".join(script(block) for block, _ in steps)],
            cwd=tmp_path,
            env=shell_environment(kube.sandbox.kubeconfig, AUTHOR),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    finally:
        if kube.get("v1", "Namespace", "tutorial"):
            kube.delete("v1", "Namespace", "tutorial")
    assert done.returncode == 0, done.stdout
    for (_, shown), printed in zip(steps, done.stdout.split(f"{NEXT_STEP}\n"), strict=True):
        assert re.search(pattern(shown), printed, re.M), f"shown:\n{shown}printed:\n{printed}"
