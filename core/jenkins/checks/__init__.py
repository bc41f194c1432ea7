"""The steps of the operator's base reconcile, in its order, as checks that change nothing."""

from __future__ import annotations

from core.jenkins.checks import api, drift, installed, objects, startup
from core.jenkins.checks.finding import Check, Finding
from core.jenkins.observed import ObservedJenkins, Skip, Unread
from core.jenkins.pod_differences import COMPARISONS
from core.jenkins.values import CheckResult, Verdict
from core.model.text import one_line
from core.secrets.outside_text import shown

CHECKS: dict[str, Check] = {
    "credentials-secret": objects.credentials_secret,
    "configmaps": objects.configmaps,
    "watch-labels": objects.watch_labels,
    "rbac": objects.rbac,
    "extra-rbac": objects.extra_rbac,
    "services": objects.services,
    "pod-present": startup.pod_present,
    "pod-phase": drift.pod_phase,
    "credentials-hash": drift.credentials_hash,
    "cr-replaced": drift.cr_replaced,
    "operator-version": drift.operator_version,
    "recovery-once": drift.recovery_once,
    **{name: drift.pod_matches(name) for name in COMPARISONS},
    "pod-starting": startup.pod_starting,
    "pod-terminating": startup.pod_terminating,
    "container-terminated": startup.container_terminated,
    "pod-ready": startup.pod_ready,
    "api-url": api.api_url,
    "api-auth": api.api_auth,
    "token-fresh": api.token_fresh,
    "plugins": installed.plugins,
    "plugin-versions": installed.plugin_versions,
    "base-groovy": installed.base_groovy,
}
# When one of these fails, the pod is deleted. The most telling comes first.
RESTART_CAUSES = (
    "container-terminated",
    "containers",
    *(name for name in COMPARISONS if name != "containers"),
    *("pod-phase", "credentials-hash", "cr-replaced", "plugins", "plugin-versions"),
)


def run_check(
    name: str, check: Check, observed: ObservedJenkins, *, may_repair: bool = False
) -> CheckResult:
    try:
        found, unchecked = check(observed), False
    except Skip as skip:
        found, unchecked = Finding(Verdict.SKIP, str(skip), skip.remedy), isinstance(skip, Unread)
    found = shown(found, observed.redactor)
    return CheckResult(
        name,
        found.verdict,
        one_line(found.evidence),
        one_line(found.remedy),
        found.repairable and may_repair,
        unchecked=unchecked,
        survives_restart=found.survives_restart,
    )
