"""The pinned programs. They stay in the user's real cache while each test gets an empty home."""

from core.sandbox.binaries import cached_tool, tools_folder

_REAL_FOLDER = tools_folder()


def find_tool(name):
    return cached_tool(name, _REAL_FOLDER)


def control_plane_path():
    """Folders for PATH, from which a Sandbox takes the pinned programs."""
    return [str(find_tool(name).parent) for name in ("etcd", "kube-apiserver")]
