"""Packs gitops-tui and all that it needs into one archive, for a bastion with no internet.

The wheels suit this machine's platform and Python version, so build it on one like the bastion.
"""

import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from core.tools.programs import BUNDLED, ensure_tool

PROGRAMS = ("helm", "sops")  # jsonnet is one of the wheels
LIBEXEC = BUNDLED.relative_to(sys.prefix)
ROOT = Path(__file__).resolve().parents[1]
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
INSTALL = f"""#!/bin/sh
# Usage: ./install [FOLDER]. Needs Python {PYTHON}; no network, root, pip or python3-venv.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
target=${{1:-${{XDG_DATA_HOME:-$HOME/.local/share}}/gitops-tui}}
python=${{PYTHON:-$(command -v python{PYTHON} || echo python3)}}
"$python" -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "{PYTHON}")' || {{
    echo "this bundle is for Python {PYTHON}; set PYTHON to one" >&2
    exit 2
}}
"$python" -m venv --without-pip "$target"
target=$(cd "$target" && pwd)
"$target/bin/python" "$(echo "$here"/wheels/pip-*.whl)/pip" install --isolated --quiet --no-index \\
    --force-reinstall --find-links "$here/wheels" "$here"/wheels/*.whl
mkdir -p "$target/{LIBEXEC}" "$HOME/.local/bin"
cp -f "$here"/programs/* "$target/{LIBEXEC}/"
ln -sf "$target/bin/gitops-tui" "$target/bin/kubectl-gitops" "$HOME/.local/bin/"
echo "installed $HOME/.local/bin/gitops-tui"
"""


def main() -> None:
    name = f"gitops-tui-{version('gitops-tui')}-py{PYTHON}-{sys.platform}-{platform.machine()}"
    archive = Path(sys.argv[1], f"{name}.tar.gz")
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", f"{folder}/wheels"]
        pip += ["-c", ROOT / "requirements-dev.txt"]
        subprocess.run([*pip, ROOT, "pip"], check=True)
        if subprocess.run([*pip, "--only-binary", ":all:", "gojsonnet"]).returncode:
            print("go-jsonnet has no wheel for this platform, and is left out", file=sys.stderr)
        Path(folder, "programs").mkdir()
        for program in PROGRAMS:
            shutil.copy(ensure_tool(program, pinned=True), Path(folder, "programs"))
        Path(folder, "install").write_text(INSTALL)
        Path(folder, "install").chmod(0o755)
        Path(folder).chmod(0o755)
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(folder, name)
    print(archive)


if __name__ == "__main__":
    main()
