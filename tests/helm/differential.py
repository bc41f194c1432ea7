"""`helm install` and `helm upgrade` in one namespace, beside two syncs in another."""

import base64
import re
from typing import NamedTuple

import yaml

from tests.support.audit import AuditLog
from tests.support.charts import helm
from tests.support.kube import ApiError
from tests.support.site import Site

RELEASE = "twin"
# Each side's marks, and what the server or a controller fills in.
_NOT_COMPARED = re.compile(
    r"status\b|metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields)"
    r"|metadata\.(labels|annotations)\.(meta\.helm\.sh|gitops-tui|config\.k8s\.io|.*kubernetes\.io"
    r"/(managed-by|revision|bind-completed|bound-by-controller|storage-provisioner)|deprecated\.)"
    r"|.*controller-uid|spec\.(clusterIPs?\b|ports\.\d+\.nodePort|volumeName|nodeName)"
)


class HelmFailed(Exception):
    pass


class Stage(NamedTuple):
    hooks: list  # in the order in which they were created
    objects: dict  # the fields of each, by kind and name


def differences(kube, repo, program, *flags):
    """Of the chart at the top of `repo`. Also returns what Helm did."""
    sites = [Site(repo, kube.create_namespace(), kube) for _ in range(2)]
    random, hooks = _survey(sites, program, flags)

    def by_helm(command):
        done = helm(
            command, RELEASE, repo.path, *flags, site=sites[0], program=program, check=False
        )
        if done.returncode:
            raise HelmFailed(done.stderr.strip()[-300:])

    def by_us(_):
        sites[1].sync("--release-name", RELEASE, "--no-wait", "--allow-dangerous", *flags)

    theirs, ours = _stages(sites[0], by_helm, hooks), _stages(sites[1], by_us, hooks)
    found = []
    for name, their, our in zip(("install", "upgrade"), theirs, ours, strict=True):
        if their.hooks != our.hooks:
            found.append(f"{name}: Helm ran the hooks {their.hooks}, we ran {our.hooks}")
        for key in sorted(their.objects.keys() | our.objects.keys()):
            one, other = their.objects.get(key), our.objects.get(key)
            if one is None or other is None:
                found.append(f"{name}: only {'Helm has' if one else 'we have'} {key}")
                continue
            for field in sorted(one.keys() | other.keys()):
                if (key, field) in random and field in one and field in other:
                    if _is_kept(theirs, key, field) != _is_kept(ours, key, field):
                        found.append(f"{name}: only one side keeps {field} of {key}")
                elif one.get(field) != other.get(field):
                    found.append(f"{name}: {key} {field}: {one.get(field)!r}, {other.get(field)!r}")
    return found, theirs


def _is_kept(stages, key, field):
    return len({stage.objects.get(key, {}).get(field) for stage in stages}) == 1


def _survey(sites, program, flags):
    """By Helm alone: the fields that differ between the two sides' renders, and the hooks."""
    renders = []
    for site in sites:
        command = ("template", RELEASE, site.repo.path, *flags)
        done = helm(*command, site=site, program=program, check=False)
        if done.returncode:
            raise HelmFailed(done.stderr.strip()[-300:])
        bodies = filter(None, yaml.load_all(done.stdout, yaml.CBaseLoader))
        renders.append({_key(body, site): _fields(body, site) for body in bodies})
    one, other = renders
    random = {(k, f) for k in one for f in one[k] if one[k][f] != other.get(k, {}).get(f)}
    hooks = {key for key in one if "metadata.annotations.helm.sh/hook" in one[key]}
    return random, hooks


def _stages(site, deploy, hooks):
    kube, paths, stages = site.kube, set(), []
    header = site.repo.path / "Chart.yaml"
    first, audit = header.read_text(), AuditLog(kube)
    try:
        for command in ("install", "upgrade"):
            if command == "upgrade":
                header.write_text(re.sub(r"(?m)^version: .*", "version: 999.0.0", first))
            site.repo.commit()
            audit.clear()
            try:
                deploy(command)
            finally:
                written = _written(site, audit)
                paths.update(path for path, _ in written)
            ran = [key for _, key in written if key in hooks]
            live = filter(None, (_send(kube, "GET", path) for path in paths))
            present = [body for body in live if not body["metadata"].get("deletionTimestamp")]
            stages.append(Stage(ran, {_key(body, site): _fields(body, site) for body in present}))
    finally:
        header.write_text(first)
        outside = [path for path in paths if f"/namespaces/{site.namespace}/" not in path]
        for path in outside:
            _send(kube, "DELETE", path)
        kube.wait_for(lambda: not any(_send(kube, "GET", path) for path in outside))
        kube.delete("v1", "Namespace", site.namespace)
    return stages


def _written(site, audit):
    found = []
    for each in site.writes(audit):
        if each.verb != "delete" and each.code < 300 and not each.name.startswith("sh.helm."):
            path = each.uri.partition("?")[0] + f"/{each.name}" * (each.verb == "create")
            folder = path.rpartition("/")[0]
            kind = site.kube.request("GET", folder, limit=1)["kind"].removesuffix("List")
            found.append((path, _key({"kind": kind, "metadata": {"name": each.name}}, site)))
    return found


def _send(kube, method, path):
    try:
        return kube.request(method, path)
    except ApiError as error:
        if error.status != 404:
            raise
        return None


def _key(body, site):
    return f"{body['kind']}/{body['metadata']['name']}".replace(site.namespace, "NAMESPACE")


def _fields(body, site):
    if body["kind"] == "Secret":
        data = {
            k: base64.b64decode(v).decode("latin-1") for k, v in (body.get("data") or {}).items()
        }
        body = {**body, "data": data | (body.get("stringData") or {}), "stringData": None}
    return {
        field: str(value).replace(site.namespace, "NAMESPACE")
        for field, value in _leaves(body, "")
        if value is not None and not _NOT_COMPARED.match(field)
    }


def _leaves(value, field):
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{field}.{step}".lstrip("."))
    else:
        yield field, value
