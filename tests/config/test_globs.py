import random

import pytest
from wcmatch import glob as wcmatch

from core.config.globs import Glob


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("**/*.{yaml,yml,json}", "a.yaml", True),
        ("**/*.{yaml,yml,json}", "a/b/c.JSON", True),
        ("**/*.{yaml,yml,json}", ".gitlab-ci.yml", True),
        ("**/*.{yaml,yml,json}", "a.yaml.bak", False),
        ("/team/*.yaml", "team/a.yaml", True),
        ("./team/*.yaml", "team/x/a.yaml", False),
        ("team/**", "team/x/a.yaml", True),
        ("team/**", "team", False),
        ("{a/b,c{1,2}}/?.yml", "c2/x.yml", True),
        ("{a}/[^0-9].yml", "a/x.yml", True),
        (r"\[a\]\*.yml", "[a]*.yml", True),
        ("Team/a.yaml", "team/a.yaml", False),
        ("*a" * 100 + "b", "a" * 250, False),
        ("**/" * 300 + "b", "a/" * 50 + "a", False),
    ],
)
def test_matching(pattern, path, expected):
    assert Glob(pattern).matches(path) is expected


@pytest.mark.parametrize(
    "pattern", ["{a,b", "a}", "[a", "a\\", "../a", "/", "{a,b}" * 11, "a" * 1001]
)
def test_malformed(pattern):
    with pytest.raises(ValueError):
        Glob(pattern)


def test_agrees_with_wcmatch():
    pick = random.Random(4)
    pieces = ["a", "b", "a*", "*b", "*", "**", "?", "[ab]", "[!a]", "{a,b/a}", "{*a,b}b"]
    flags = wcmatch.GLOBSTAR | wcmatch.BRACE | wcmatch.DOTGLOB
    matched = 0
    for _ in range(3000):
        pattern = "/".join(pick.choices(pieces, k=pick.randint(1, 4)))
        path = "/".join(pick.choices(["a", "b", "ab", "bb"], k=pick.randint(1, 4)))
        expected = wcmatch.globmatch(path, pattern, flags=flags)
        assert Glob(pattern).matches(path) == expected, (pattern, path)
        matched += expected
    assert matched > 200


@pytest.mark.filterwarnings("error")
def test_noise_is_a_glob_or_a_value_error():
    pick = random.Random(5)
    outcomes = set()
    for _ in range(5000):
        try:
            glob = Glob("".join(pick.choices("az-*?[]{},/\\!^.&|~", k=pick.randint(0, 9))))
        except ValueError:
            outcomes.add("refused")
        else:
            outcomes.add(glob.matches("a/z"))
    assert outcomes == {"refused", True, False}
