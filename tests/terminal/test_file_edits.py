"""A hot fix captured, and then promoted, on a real terminal."""

from tests.edit.shop import Folder, changes, in_container, kustomized, overlays, tagged


def test_a_hot_fix_is_captured_and_promoted(site, repo, terminal):
    overlays(repo, tagged("v1"), tagged("v1"))
    staging = Folder(site, "staging")
    staging.sync("--no-wait")
    staging.edit_web(in_container(image="shop/web:v2"))
    staging.edit_web({"spec": {"replicas": 3}})
    screen = terminal("staging", *site.flags, cwd=repo.path)
    screen.wait_for("OUT OF SYNC")
    screen.press("U")
    screen.wait_for("+   newTag: v2")
    assert not changes(repo)
    screen.press("tab", "space", "y")
    screen.wait_for("and committed as")
    screen.wait_for("IN SYNC")

    screen.press("M")
    screen.wait_for("to which folder")
    screen.press(*"prod", "enter")
    screen.wait_for("1 field in 1 file")
    screen.press("tab", "tab", "space")
    screen.wait_for("such as spec.replicas")
    screen.press(*"spec.replicas", "enter")
    screen.wait_for("2 fields in 1 file")
    screen.press("y")
    screen.wait_for("and not committed")
    assert list(changes(repo)) == ["prod/kustomization.yaml"]
    assert kustomized(repo.path / "prod") == kustomized(repo.path / "staging")
