"""Highlights in the console, on a real terminal of 80x24."""

from tests.diff.test_highlights import release
from tests.plan.test_will_fail import app, env


def test_a_bump_opens_with_what_matters_and_unfolds(site, terminal):
    def objects(version, resources):
        role, _, *maps = release(version, resources)
        return [role | {"kind": "Role"}, *maps[:12]]

    site.deploy(*objects("v1", ["pods"]))
    site.commit(*objects("v2", ["pods", "secrets"]), app(env=[env("secret", "db", "user")]))
    screen = terminal(site.repo.path, *site.flags)
    screen.wait_for("OUT OF SYNC")
    screen.press("9")
    screen.wait_for("image     example.invalid/web:1 (new)")
    screen.press("s")
    screen.wait_for("will fail Deployment")
    assert "gains get on secrets" in screen.text and "in 13 objects" in screen.text
    screen.press("tab", "space")
    screen.wait_until_gone("in 13 objects")
    screen.press("escape")
    screen.wait_until_gone("will fail")
    screen.press("D")
    screen.wait_for("Compare with a branch")
    screen.press(*"HEAD^", "enter")
    screen.wait_for("13 objects:")
    assert "gains get on secrets" in screen.text
    screen.press("F")
    screen.wait_until_gone("13 objects")
