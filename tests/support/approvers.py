"""SSH keys, and a site whose context needs their signatures."""

import subprocess


def make_key(folder, name):
    path = folder / f"key-{name}"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def entry(name, key):
    return f"{name} {key.with_suffix('.pub').read_text()}"


def set_rules(site, approvers=None, **rules):
    """`approvers` maps names to keys."""
    if approvers:
        site.repo.write("approvers", "".join(entry(*each) for each in approvers.items()))
        rules["approvers_file"] = "approvers"
    projects = [{"default_namespace": site.namespace}]
    config = {"manifest_projects": projects, "contexts": [{"name": "*", **rules}]}
    site.repo.write("gitops-tui.yaml", {"gitops": config})
