import re

import pytest

from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.plan.values import Action, Change, Task
from tests.support.site import config_map
from tui.cli.diff_text import markdown_lines


def task(action, name, *changes):
    after = config_map(name, text="long\n" * 50)
    return Task(ObjectKey("", "ConfigMap", "shop", name), action, changes=changes, after=after)


def comment(*projects, **limit):
    return "\n".join(markdown_lines(Diff(projects), **limit))


def test_a_comment_that_fits_is_whole_and_keeps_outside_text_fenced():
    change = Change("data.x", "a", "````\n@everyone <b>")
    text = comment(ProjectDiff("```\n# shop", tasks=(task(Action.UPDATE, "c", change),)))
    assert "Left out" not in text and "@everyone" in text
    assert re.sub(r"(?ms)^(`{5})diff$.*?^\1$", "", text).split() == [
        "###",
        "Differences:",
        "1",
        "to",
        "update",
    ]


@pytest.mark.parametrize("limit", [700, 3000, 20_000, 65_000])
def test_a_long_one_fits_and_counts_what_it_left_out(limit):
    changes = (Change("data.big", "", "größe\n" * 900), Change("data.small", 1, 2))
    tasks = [task(Action.UPDATE, f"u{n}", *changes) for n in range(60)]
    tasks += [*(task(Action.CREATE, f"c{n}") for n in range(20)), task(Action.PRUNE, "gone")]
    broken = ProjectDiff("db", error=GitopsError("a.yaml:1: bad"))
    text = comment(ProjectDiff("shop", tasks=tuple(tasks)), broken, limit=limit)
    assert len(text.encode()) <= limit and text.count("```") == 4
    assert "shop/gone" in text and "a.yaml:1: bad" in text

    def left_out(noun):
        return sum(map(int, re.findall(rf"(\d+) {noun}", text.rpartition("**Left out")[2])))

    assert text.count(" data.") + left_out("changed field") == 120
    assert len(re.findall(r"shop/[uc]\d", text)) + left_out("created or updated") == 80
    assert text.count("kind: ConfigMap") + left_out("new manifest") == 20
    assert "data.big" not in text or text.count("data.small") == 60
