"""Git servers on which one repository has different paths over SSH and over HTTPS.

A name here is HOST/PATH in small letters. The usual one is that of the HTTPS address.
"""

from __future__ import annotations

import re

_AZURE = (
    r"dev\.azure\.com/(?P<org>[^/]+)/(?:(?P<project>[^/]+)/)?_git/(?P<repo>[^/]+)",
    r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/"
    r"(?P<org>[^/]+)/(?P<project>[^/]+)/(?P<repo>[^/]+)",
    r"(?P<org>[^/.]+)\.visualstudio\.com/(?:defaultcollection/)?"
    r"(?:(?P<project>[^/]+)/)?_git/(?P<repo>[^/]+)",
)
_BITBUCKET_WEB = r"([^/]+?)(?::7990)?/(?:bitbucket/|stash/)?scm/([^/]+/[^/]+)"
_BITBUCKET_SSH = r"([^/]+)/([^/]+/[^/]+)"
_BITBUCKET_SSH_PORT = "7999"


def usual_name(name: str, scheme: str, port: str) -> str:
    if azure := _azure_parts(name):
        return "dev.azure.com/{}/{}/_git/{}".format(*azure)
    # Only its port or its host's name tells Bitbucket Server from any other SSH server.
    is_bitbucket = port == _BITBUCKET_SSH_PORT or re.match(r"(?:bitbucket|stash)\.[^/]+\.", name)
    form = _BITBUCKET_SSH if scheme == "ssh" and is_bitbucket else _BITBUCKET_WEB
    found = re.fullmatch(form, name)
    return f"{found[1]}/scm/{found[2]}" if found else name


def other_names(name: str) -> list[str]:
    """Those that the repository's other addresses spell out."""
    names = []
    if azure := _azure_parts(name):
        org, project, repo = azure
        paths = [f"{project}/_git/{repo}", *[f"_git/{repo}"] * (project == repo)]
        old_host = f"{org}.visualstudio.com"
        webs = (f"dev.azure.com/{org}", old_host, f"{old_host}/defaultcollection")
        ssh_hosts = ("ssh.dev.azure.com", "vs-ssh.visualstudio.com")
        names = [f"{host}/v3/{org}/{project}/{repo}" for host in ssh_hosts]
        names += [f"{web}/{path}" for web in webs for path in paths]
    elif found := re.fullmatch(_BITBUCKET_WEB, name):
        host, path = found.groups()
        webs = (host, f"{host}/bitbucket", f"{host}/stash")
        names = [f"{host.partition(':')[0]}/{path}", *(f"{web}/scm/{path}" for web in webs)]
        names += [f"{web.replace(host, f'{host}:7990', 1)}/scm/{path}" for web in webs]
    return [other for other in names if other != name]


def _azure_parts(name: str) -> tuple[str, str, str] | None:
    for form in _AZURE:
        if found := re.fullmatch(form, name):
            return found["org"], found["project"] or found["repo"], found["repo"]
    return None
