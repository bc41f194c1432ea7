"""An import contract cannot see what is reached through a value."""

import ast
from pathlib import Path

import tui

FOR_OPERATIONS_ALONE = {"reader", "proposal", "live_view", "publish"}


def test_no_front_end_reaches_behind_the_operations():
    reached = [
        f"{path.name}:{node.lineno} .{node.attr}"
        for path in Path(tui.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and node.attr in FOR_OPERATIONS_ALONE
    ]
    assert reached == []
