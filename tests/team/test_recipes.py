"""The cluster remembers how each project was made."""

from tests.support.charts import facts, write_chart
from tests.support.manifests import manifest
from tests.support.repo import Repo
from tests.support.site import config_map, secret

VALUE = facts("c", key=".Values.size")
SWITCHED = "{{ if .Values.tls }}\napiVersion: v1\nkind: Secret\nmetadata: {name: tls}\n{{ end }}"
NAMED = facts('"{{ .Release.Name }}"', key='"x"')


def test_a_rollback_restores_the_values_in_the_config(team):
    write_chart(team.repo, VALUE, folder="shop")
    for size in ("good", "bad"):
        team.configure(shop={"helm": {"values": {"size": size}}})
        team.commit()
        team.sync()
    team.run("rollback", "--yes").expect(0)
    assert team.value("c") == "good"


def test_and_those_of_a_config_in_another_repository(team, tmp_path):
    write_chart(charts := Repo(tmp_path / "charts"), VALUE)
    for size in ("good", "bad"):
        team.configure(shop={"id": str(charts.path), "helm": {"values": {"size": size}}})
        team.commit()
        team.sync()
    team.run("rollback", "--yes").expect(0)
    assert team.value("c") == "good"


def test_and_an_applications_declaration(team):
    write_chart(team.repo, VALUE, folder="shop")
    top = {"paths": [{"glob": "app.yaml"}], "id": ".", "expand": True}
    team.configure(top=top)
    for size in ("good", "bad"):
        source = {
            "repoURL": team.repo.url,
            "path": "shop",
            "helm": {"valuesObject": {"size": size}},
        }
        to = {"server": "https://kubernetes.default.svc", "namespace": team.namespace}
        spec = {"project": "default", "source": source, "destination": to}
        team.repo.write(
            "app.yaml", manifest("argoproj.io/v1alpha1", "Application", "shop", spec=spec)
        )
        team.commit()
        team.sync()
    team.run("rollback", "--project", "shop", "--yes").expect(0)
    assert team.value("c") == "good"


def test_values_that_git_does_not_hold_must_be_given_again(team, tmp_path):
    chart = team.at(".", "-n", team.namespace)
    write_chart(team.repo, VALUE)
    for size in ("s3cr3t-one", "s3cr3t-two"):
        chart.sync("--set", f"size={size}")
    records = str([each for each in team.list("ConfigMap") if each["metadata"]["name"] != "c"])
    assert "s3cr3t" not in records
    assert "give them again" in chart.sync(code=2).err
    for wrong in ((), ("--set", "size=s3cr3t-two")):
        assert "by --set" in chart.run("rollback", "--yes", *wrong).expect(1).err
    chart.run("rollback", "--yes", "--set", "size=s3cr3t-one").expect(0)
    assert team.value("c") == "s3cr3t-one"

    (outside := tmp_path / "mine.yaml").write_text("size: mine")
    chart.sync("-f", outside)
    assert "values by -f" in chart.sync(code=2).err
    chart.sync("-f", "/dev/null")
    assert (team.value("c"), chart.actions(code=0)) == ("small", {})


def test_a_chart_keeps_its_last_values(team):
    chart = team.at(".", "-n", team.namespace)
    prod = team.repo.write("prod.yaml", {"tls": True, "size": "large"})
    other = team.repo.write("other.yaml", {"size": "other"})
    write_chart(team.repo, VALUE, SWITCHED)
    chart.sync("-f", prod)
    team.repo.write("prod.yaml", {"tls": True, "size": "larger"})
    team.commit()
    assert "with the values of the last sync: prod.yaml" in chart.sync().err
    assert (team.value("c"), bool(team.get("Secret", "tls"))) == ("larger", True)
    assert "settings and flags of the last sync would keep" in chart.sync("-f", other, code=1).err
    chart.run("rollback", "--yes").expect(0)
    assert team.value("c") == "large"
    team.repo.remove("prod.yaml")
    team.commit()
    assert "prod.yaml: the last sync used this values file" in chart.sync(code=2).err


def test_a_release_name_is_part_of_a_charts_identity(team):
    chart = team.at(".", "-n", team.namespace)
    write_chart(team.repo, NAMED)
    for name in ("blue", "green"):
        chart.sync("--release-name", name)
    assert sorted(team.listed()) == ["blue", "green"]
    assert [chart.actions("--release-name", name, code=0) for name in ("blue", "green")] == [{}, {}]


def test_a_mistyped_glob_is_an_accident_and_a_removed_folder_is_not(team):
    def configure(*globs):
        team.configure(shop={"id": ".", "paths": [{"glob": each} for each in globs]})

    configure("a/*.yaml", "b/*.yaml")
    team.commit(a=[config_map("a")], b=[secret("b", key="value")])
    team.sync()
    configure("a/*.yaml", "bb/*.yaml")
    team.commit()
    assert f"it prunes Secret {team.namespace}/b, which" in team.sync(code=1).err
    configure("a/*.yaml")
    team.repo.git("rm", "-rq", "b")
    team.commit()
    team.sync()
    assert team.get("Secret", "b") is None


def test_a_shallow_clone_asks_its_origin(team):
    origin = team.repo.path.parent / "origin.git"
    team.repo.git("init", "-q", "--bare", "--initial-branch=main", str(origin))
    team.repo.git("remote", "add", "origin", origin.as_uri())

    def job(name):
        team.repo.git("push", "-q", "origin", "main")
        clone = team.clone(name, "--depth=1")
        clone.repo.git("remote", "set-url", "origin", origin.as_uri())
        return clone

    team.configure(shop={})
    team.commit(shop=[config_map("a")])
    (old_job := job("old")).sync()
    team.commit(shop=[config_map("a"), config_map("gone")])
    team.sync()
    team.commit(shop=[config_map("a"), secret("newer", key="value")])
    job("new").sync()
    assert team.get("ConfigMap", "gone") is None
    assert "is this clone stale?" in old_job.sync(code=1).err


def test_without_its_origin_a_shallow_clone_prunes_nothing(team):
    team.repo.git("remote", "add", "origin", origin := "ssh://127.0.0.1:1/shop")
    team.configure(shop={})
    team.commit(shop=[config_map("a")])
    old_job = team.clone("old", "--depth=1")
    old_job.repo.git("remote", "set-url", "origin", origin)
    team.commit(shop=[config_map("a"), secret("newer", key="value")])
    team.sync()
    for _ in range(2):
        assert "may be an older commit" in old_job.sync().out
    assert team.get("Secret", "newer")
