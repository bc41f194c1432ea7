import pytest

from tui.cli.parser import parse


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("--timeout 90s sync", {"command": "sync", "timeout": 90}),
        ("--timeout=90s -y sync app", {"command": "sync", "yes": True, "source": "app"}),
        ("--only cm/a --to v1 rollback", {"command": "rollback", "only": ["cm/a"], "to": "v1"}),
        ("--approve 9c1e --debug prune", {"command": "prune", "approve": ["9c1e"], "debug": True}),
        ("--explain cm/a build", {"command": "build", "explain": "cm/a"}),
        ("-nshop -o json plan", {"command": "plan", "namespace": "shop", "output": "json"}),
        ("--project sync", {"command": "console", "project": "sync"}),
        ("--project sync plan sync", {"command": "plan", "project": "sync", "source": "sync"}),
        ("--read-only app", {"command": "console", "source": "app"}),
        ("-- sync", {"command": "console", "source": "sync"}),
        ("", {"command": "console", "source": "."}),
    ],
)
def test_any_option_may_come_before_the_command(words, wanted):
    assert wanted.items() <= vars(parse(words.split())).items()


@pytest.mark.parametrize(
    ("words", "said"),
    [("--timeout soon sync", "no duration"), ("--yes plan", "--yes"), ("--name", "expected one")],
)
def test_a_wrong_option_is_named(words, said, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(words.split())
    assert said in capsys.readouterr().err
