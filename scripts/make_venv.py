"""Makes a virtual environment, or says plainly why this Python cannot."""

import importlib.util
import sys
import venv

OLDEST = (3, 11)

if sys.version_info < OLDEST:
    sys.exit("gitops-tui needs Python 3.11 or newer; choose one with `make PYTHON=python3.11`")
if importlib.util.find_spec("ensurepip") is None:
    sys.exit("this Python has no venv support; on Debian and Ubuntu, install python3-venv")
venv.create(sys.argv[1], with_pip=True, symlinks=True)
