"""What is installed in Jenkins: plugins, and the operator's base scripts."""

from __future__ import annotations

from core.jenkins import chart
from core.jenkins.checks.api import answering_api
from core.jenkins.checks.drift import digest
from core.jenkins.checks.finding import Finding, fail, joined, ok, wait, warn
from core.jenkins.http import JenkinsError
from core.jenkins.observed import PATIENCE, ObservedJenkins, Skip, Unread, known
from core.jenkins.pods import is_ready, ready_at
from core.model.keys import Json, dig, maps_at
from core.model.text import counted

_NAMES_SHOWN = 30


def _wanted(observed: ObservedJenkins) -> list[tuple[str, str]]:
    controller = observed.controller
    wanted = chart.listed_plugins(list(controller.entry.plugins)) if controller.entry else []
    if controller.jenkins:
        if controller.jenkins.skips_plugins:
            raise Skip("skipPlugins is set")
        wanted += controller.jenkins.plugins
    elif controller.body:
        text = dig(observed.get("ConfigMap", controller.name), "data", "plugins.txt") or ""
        wanted += chart.listed_plugins(text.splitlines())
    if not wanted:
        raise Skip("no plugins are asked for")
    return list(dict.fromkeys(wanted))


def _installed(observed: ObservedJenkins) -> dict[str, Json]:
    api = answering_api(observed)
    known(api.login)
    if api.plugins is None:
        raise Skip("Jenkins does not accept the credentials")
    if isinstance(api.plugins, JenkinsError):
        raise Unread(f"the plugins cannot be listed: {api.plugins}", "Ask as an administrator.")
    return {str(p.get(field)): p for field in ("longName", "shortName") for p in api.plugins}


def plugins(observed: ObservedJenkins) -> Finding:
    names = list(dict.fromkeys(name for name, _ in _wanted(observed)))
    installed, version = _installed(observed), known(observed.api).version
    faults, remedies = [], []
    for name in names:
        if (plugin := installed.get(name)) is None:
            faults.append(f"plugin {name} is missing")
            remedies.append("Plugins are installed at each start: check the name, and that log.")
        elif plugin.get("deleted") or not plugin.get("enabled"):
            faults.append(f"plugin {name} is {'deleted' if plugin.get('deleted') else 'disabled'}")
            remedies.append("Enable or install it again, or stop asking for it.")
        elif not plugin.get("active"):
            faults.append(f"plugin {name} is not active on Jenkins {version}".rstrip())
            remedies.append(
                "Look for load errors in the controller log; raise the image or lower the plugin."
            )
    if not faults:
        return ok(f"{counted(len(names), 'plugin')} installed and active")
    if observed.controller.has_bare_pod:
        remedies.append("The operator restarts Jenkins until all are active.")
    return fail(joined(faults, _NAMES_SHOWN), " ".join(dict.fromkeys(remedies)))


def plugin_versions(observed: ObservedJenkins) -> Finding:
    wanted, installed = _wanted(observed), _installed(observed)
    pinned = [(n, v, str(installed[n].get("version"))) for n, v in wanted if v and n in installed]
    if not pinned:
        raise Skip("no installed plugin is pinned to a version")
    if not (others := [(name, asked, found) for name, asked, found in pinned if asked != found]):
        return ok(f"{counted(len(pinned), 'plugin')} at the version asked for")
    evidence = joined(
        [
            f"plugin {name} asks for {asked} but {found} is installed"
            for name, asked, found in others
        ],
        _NAMES_SHOWN,
    )
    floating = any(asked == "latest" for _, asked, _ in others)
    remedy = "Pin a version." if floating else "Pin the installed version, or restart to install."
    jenkins = observed.controller.jenkins
    if jenkins and jenkins.older_than(0, 8, 0):
        return fail(f"{evidence}, so the operator keeps restarting", remedy)
    if jenkins and not floating and jenkins.master.get("latestPlugins") is not False:
        remedy += " Set latestPlugins to false if it comes back."
    return warn(evidence, remedy)


def base_groovy(observed: ObservedJenkins) -> Finding:
    jenkins, pod = observed.bare_pod_resource, observed.lasting_pod
    source = jenkins.named("base-configuration")
    if (config_map := observed.get("ConfigMap", source)) is None:
        raise Skip(f"ConfigMap {source} is missing")
    scripts = {k: v for k, v in (config_map.get("data") or {}).items() if k.endswith(".groovy")}
    if not scripts:
        raise Skip(f"ConfigMap {source} holds no script")
    applied = [
        (entry.get("name"), entry.get("hash"))
        for entry in maps_at(jenkins.status, "appliedGroovyScripts")
        if (entry.get("configurationType"), entry.get("source")) == ("base-groovy", source)
    ]
    for key in sorted(scripts):
        if (key, digest(key.encode(), scripts[key].encode())) not in applied:
            evidence = f"script {key} has not been applied"
            if is_ready(pod) and observed.now - ready_at(pod) > PATIENCE:
                remedy = "The operator is down, or the script fails: its log has the output."
                return warn(f"{evidence}, though the pod is long ready", remedy)
            return wait(evidence)
    return ok(f"{counted(len(scripts), 'script')} applied")
