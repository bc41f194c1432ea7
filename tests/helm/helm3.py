"""Helm 3, beside the pinned Helm 4. As a program, it fills the tool cache."""

from unittest.mock import patch

from core.tools.programs import PACKAGES, Package
from tests.support.tools import find_tool


def find_helm3():
    with patch.dict(PACKAGES, helm=Package("kubernetes-helm", "3.19.0")):
        return find_tool("helm")


if __name__ == "__main__":
    print(find_helm3())
