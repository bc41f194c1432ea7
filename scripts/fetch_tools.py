"""Fill the tool cache with the pinned programs, and print their paths.

Usage: python scripts/fetch_tools.py [NAME...]      (default: all that the tests use)
"""

from __future__ import annotations

import sys

from core.model.errors import GitopsError
from core.tools import report_downloads_to
from core.tools.kubernetes_versions import RELEASES
from core.tools.programs import PACKAGES, ensure_tool


def _show_without_bar(line: str) -> None:
    if line and "%" not in line:
        print(line, file=sys.stderr)


def main() -> int:
    report_downloads_to(_show_without_bar)
    try:
        for name in sys.argv[1:] or [name for name in PACKAGES if name != "k9s"]:
            print(ensure_tool(name, pinned=True), flush=True)
        if not sys.argv[1:]:
            print(ensure_tool("kube-apiserver", version=RELEASES[0]))
    except GitopsError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
