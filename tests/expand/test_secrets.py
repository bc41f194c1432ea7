"""Secret values that Flux's objects decrypt or substitute reach the cluster, and nothing else."""

import base64

from tests.expand.declaring import kustomization, settings
from tests.support.sops import AS_FOR_FLUX, AgeKey

CANARY = "canary-3b9d27e4"


def test_a_decrypted_value_that_is_substituted_is_never_shown(site, tmp_path, monkeypatch):
    repo, key = site.repo, AgeKey(tmp_path / "key")
    monkeypatch.setenv("SOPS_AGE_KEY_FILE", str(key.file))
    git = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    usual = {"targetNamespace": site.namespace, "sourceRef": git}
    post = {"substituteFrom": [{"kind": "Secret", "name": "words"}]}
    top = [
        kustomization("data", decryption={"provider": "sops"}, **usual),
        kustomization("apps", postBuild=post, dependsOn=[{"name": "data"}], **usual),
    ]
    for each in top:
        each["metadata"]["namespace"] = site.namespace
    repo.write("cluster/all.yaml", top)
    repo.write("apps/all.yaml", settings("one", url="db://shop:${word}@db"))

    def commit(word):
        repo.write("data/words.yaml", settings("words", kind="Secret", word=word))
        key.encrypt(repo.path / "data/words.yaml", *AS_FOR_FLUX)
        repo.commit()

    commit(f"{CANARY}-old")
    shown = [site.sync("--expand")]
    commit(f"new-{CANARY}")
    shown += [site.run("plan", "--expand", "-o", form).expect(1) for form in ("text", "json")]
    shown += [site.sync("--expand"), site.run("history", "--expand").expect(0)]
    assert site.get("ConfigMap", "one")["data"] == {"url": f"db://shop:new-{CANARY}@db"}
    encoded = site.get("Secret", "words")["data"]["word"]
    assert base64.b64decode(encoded).decode() == f"new-{CANARY}"
    repo.write("apps/all.yaml", settings("one", **{"${word}!": "refused"}))
    repo.commit()
    shown.append(site.run("plan", "--expand"))
    assert shown[-1].code != 0
    for result in shown:
        assert CANARY not in result.text and encoded not in result.text
