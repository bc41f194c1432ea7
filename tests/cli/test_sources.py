"""Encrypted files and a repository's other addresses, against a cluster."""

import base64
import os

from core.config import urls
from core.projects import identity
from tests.support.site import config_map, secret
from tests.support.sops import AS_FOR_FLUX, AgeKey

CANARY = "canary-83c2"


def test_without_the_key_the_rest_is_planned_and_nothing_pruned(site, home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home))
    key = AgeKey(tmp_path / "key")
    installed = key.install(home)
    key.encrypt(site.repo.write("db.yaml", secret("db", password=CANARY)), *AS_FOR_FLUX)
    key.encrypt(site.repo.write("whole.yaml", config_map("whole", url=CANARY, pin="42")))
    site.commit(config_map("kept"), config_map("leaving"))
    shown = site.run("plan").expect(1).text + site.run("plan", "-o", "json").text
    shown += site.sync().text
    assert base64.b64decode(site.get("Secret", "db")["data"]["password"]).decode() == CANARY
    assert site.get("ConfigMap", "whole")["data"] == {"url": CANARY, "pin": "42"}
    assert site.actions() == {}
    assert CANARY not in shown
    assert '"42"' not in shown
    files = (os.path.join(top, name) for top, _, names in os.walk(home) for name in names)
    assert not any(CANARY.encode() in open(file, "rb").read() for file in files)  # noqa: SIM115

    installed.unlink()
    site.commit(config_map("kept", key="new"))
    assert site.actions(code=2) == {
        "Secret/db": "unknown",
        "EncryptedFile/whole.yaml-1": "unknown",
        "ConfigMap/kept": "update",
        "ConfigMap/leaving": "keep",
        "ConfigMap/whole": "keep",
    }
    assert key.recipient in site.run("plan").text
    assert site.run("sync", "--yes").code
    assert site.get("ConfigMap", "leaving") and site.get("ConfigMap", "whole")


def test_an_inventory_made_under_the_ssh_address_continues(site, monkeypatch):
    site.repo.git("remote", "add", "origin", "git@ssh.dev.azure.com:v3/org/shop/app")
    with monkeypatch.context() as released:
        released.setattr(urls, "usual_name", lambda name, *_: name)
        released.setattr(identity, "other_names", lambda name: [])
        site.deploy(config_map("kept"), config_map("leaving"))
    site.commit(config_map("kept"))
    assert site.actions() == {"ConfigMap/leaving": "prune"}
    site.repo.git("remote", "set-url", "origin", "https://org@dev.azure.com/org/shop/_git/app")
    site.sync()
    assert (site.actions(), len(site.history())) == ({}, 2)
    assert site.get("ConfigMap", "leaving") is None
    site.repo.git("remote", "set-url", "origin", "https://dev.azure.com/org/shop/_git/renamed")
    name = site.run("plan").text.partition("--name ")[2].split()[0].rstrip(",.;")
    assert site.actions("--name", name) == {}
