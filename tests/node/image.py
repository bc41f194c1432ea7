"""Packs a kernel, containerd and a kubelet for the emulated node. Run it to fill the cache.

Debian's packages are unpacked and never installed, so nothing of them runs on this machine but
busybox, which writes the archive.
"""

import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from core.tools.programs import IMPORT_ROOT, tools_folder
from tests.support.tools import KUBERNETES

IMAGE = "localhost/busybox:1"

_GUEST = Path(__file__).with_name("guest")
_PACKAGES = ("containerd", "runc", "containernetworking-plugins", "busybox-static")
_PROGRAMS = ("containerd", "containerd-shim-runc-v2", "ctr", "runc")
_PLUGINS = ("ptp", "host-local", "loopback")
_MODULES = (
    *("virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci"),
    *("failover", "net_failover", "virtio_net", "overlay", "veth"),
)
_RECIPE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
FOLDER = tools_folder() / f"node-{KUBERNETES}-{_RECIPE}"
KERNEL, SCHEDULER = FOLDER / "vmlinuz", FOLDER / "kube-scheduler"


def write_initramfs(path, files):
    """The cached programs, then the guest's own files and `files`. The kernel unpacks both."""
    with tempfile.TemporaryDirectory() as folder, path.open("wb") as archive:
        root = Path(shutil.copytree(_GUEST, Path(folder, "root")))
        for name, text in files.items():
            (root / name).write_text(text)
        with (FOLDER / "programs.cpio").open("rb") as programs:
            shutil.copyfileobj(programs, archive)
        archive.flush()
        _archive(FOLDER / "busybox", root, archive)


def _run(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def _archive(busybox, root, sink):
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    command = [busybox, "cpio", "-o", "-H", "newc"]
    subprocess.run(command, input=names.encode(), stdout=sink, cwd=root, check=True)


def _unpack_debian(work):
    depends = _run("apt-cache", "depends", "linux-image-cloud-amd64")
    kernel = re.search(r"Depends: (linux-image-\S+)", depends)[1]
    _run("apt-get", "download", "-q", kernel, *_PACKAGES, cwd=work)
    for package in work.glob("*.deb"):
        _run("dpkg", "-x", package, work / "debian")
    return work / "debian"


def _from_conda_forge(work, package, program):
    words = ("-m", "core.tools.download", f"{package}=={KUBERNETES}", work / package, program)
    _run(sys.executable, *words, cwd=IMPORT_ROOT)
    return work / package / "prefix" / "bin" / program


def _copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def _tar(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.mode = 0o755
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                archive.addfile(member)
            else:
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def _container_image(busybox):
    """In the form of `docker save`. It sleeps, so it serves as the pause image too."""
    applets = {f"bin/{name}": "busybox" for name in _run(busybox, "--list").split()}
    layer = _tar(applets | {"bin/busybox": busybox.read_bytes()})
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "1000000"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    listing = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    described = {"config.json": config, "manifest.json": listing}
    return _tar({"layer.tar": layer} | {k: json.dumps(v).encode() for k, v in described.items()})


def _pack(work):
    debian, root, made = _unpack_debian(work), work / "root", work / "made"
    busybox = next(debian.glob("**/bin/busybox"))
    programs = [next(debian.glob(f"**/*bin/{name}")) for name in _PROGRAMS]
    programs.append(_from_conda_forge(work, "kubernetes-node", "kubelet"))
    plugins = [debian / "usr/lib/cni" / name for name in _PLUGINS]
    for folder, files in (("bin", [busybox, *programs]), ("opt/cni/bin", plugins)):
        for file in files:
            _copy(file, root / folder / file.name)
    for library in set(re.findall(r"(/\S+) \(0x", _run("ldd", *programs, *plugins))):
        _copy(library, root / library.lstrip("/"))
    for rank, name in enumerate(_MODULES):
        for module in debian.glob(f"**/{name}.ko*"):  # none, if the kernel has it built in
            _copy(module, root / "modules" / f"{rank:02}-{module.name}")
    (root / "image.tar").write_bytes(_container_image(busybox))
    _copy(next(debian.glob("boot/vmlinuz-*")), made / KERNEL.name)
    _copy(_from_conda_forge(work, "kubernetes-server", SCHEDULER.name), made / SCHEDULER.name)
    _copy(busybox, made / "busybox")
    with (made / "programs.cpio").open("wb") as archive:
        _archive(busybox, root, archive)
    made.rename(FOLDER)


if __name__ == "__main__" and not FOLDER.exists():
    FOLDER.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER.parent) as scratch:
        _pack(Path(scratch))
