"""Runs the manual's commands as a reader's shell would."""

import os
import re
import sys
from pathlib import Path

from tests.support.cli import environment

ROOT = Path(__file__).parents[2]


def script(commands):
    """For `bash -e`: each line exits 0, unless its comment says otherwise."""
    return re.sub(
        r"(?m)^(.*?) +# exits (\d).*", r"code=0; \1 || code=$?; test $code = \2", commands
    )


def shell_environment(kubeconfig, more=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return environment({"PATH": path, **(more or {})}, kubeconfig)
