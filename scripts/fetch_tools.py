"""Fill the tool cache with the pinned programs, and print their paths.

Usage: python scripts/fetch_tools.py [NAME...]      (default: all that the tests use)
"""

from __future__ import annotations

import sys

from core.model.errors import GitopsError
from core.sandbox.binaries import PACKAGES, ensure_tool


def main() -> int:
    shown: set[str] = set()

    def show(label: str, _done: int, _total: int) -> None:
        if label not in shown:
            shown.add(label)
            print(label, file=sys.stderr)

    try:
        for name in sys.argv[1:] or [name for name in PACKAGES if name != "k9s"]:
            print(ensure_tool(name, show, pinned=True), flush=True)
    except GitopsError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
