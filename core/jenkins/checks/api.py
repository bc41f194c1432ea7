"""Whether Jenkins answers, and whether it knows the caller."""

from __future__ import annotations

from core.jenkins.api_access import STRATEGIES
from core.jenkins.checks.finding import Finding, fail, ok, wait, warn
from core.jenkins.credentials import stale_token
from core.jenkins.http import Failure, LoginKind
from core.jenkins.jenkins_opts import env_entry, operator_crash, path_prefix
from core.jenkins.observed import ObservedApi, ObservedJenkins, Skip, known
from core.jenkins.pods import is_ready
from core.model.keys import dig

_REFUSALS = (Failure.UNAUTHORIZED, Failure.FORBIDDEN)
_REMEDIES = {
    Failure.UNREACHABLE: "Nothing answers there. Check the address, and read Jenkins' log.",
    Failure.TIMEOUT: "Jenkins is overloaded or hung, or a firewall drops the packets.",
    Failure.TLS: "Check the URL's scheme and host. For a private authority, set ca_file.",
    Failure.NOT_FOUND: "The path must match --prefix in JENKINS_OPTS.",
    Failure.LOGIN_PAGE: "A sign-on proxy is in the way. Use an address that takes API tokens.",
    Failure.REDIRECT: "Credentials never follow a redirect. Put the final URL in the config.",
    Failure.ODD_REPLY: "Check that this address is Jenkins, and read its log and its proxy's.",
}


def answering_api(observed: ObservedJenkins) -> ObservedApi:
    api = known(observed.api)
    if api.failure and api.failure.kind not in _REFUSALS:
        raise Skip("the API does not answer")
    return api


def api_url(observed: ObservedJenkins) -> Finding:
    jenkins = observed.controller.jenkins
    if jenkins and (crash := operator_crash(jenkins.containers[0])):
        remedy = "Write each option as --name=value, with one space between options."
        return fail(f"{crash}, which crashes the operator", remedy)
    api = known(observed.api)
    if (failure := api.failure) and failure.kind not in _REFUSALS:
        evidence, pod = f"{api.route}: {failure}", observed.pod_or_none
        starting = observed.found_pod is None or (pod is not None and not is_ready(pod))
        if failure.kind is Failure.STARTING or starting:
            return wait(evidence)
        return fail(evidence, _REMEDIES[failure.kind])
    evidence = " ".join(filter(None, ("Jenkins", api.version, "answers at", api.route)))
    if api.quieting_down:
        return warn(
            f"{evidence}, but is quieting down: no new build starts",
            "Cancel the shutdown under Manage Jenkins, or restart it.",
        )
    return _operators_view(observed, evidence) or ok(evidence, api.advice)


def _operators_view(observed: ObservedJenkins, evidence: str) -> Finding | None:
    """What keeps the operator from an API that answers us."""
    if (jenkins := observed.controller.jenkins) is None:
        return None
    container = jenkins.containers[0]
    if "valueFrom" in env_entry(container, "JENKINS_OPTS"):
        return ok(evidence, "The operator ignores valueFrom in JENKINS_OPTS, and any prefix in it.")
    prefix = path_prefix(container)
    if prefix and jenkins.older_than(0, 5, 0) and dig(jenkins.spec, "seedJobs"):
        return warn(
            f"Jenkins is served under prefix {prefix}. Before v0.5.0 the operator does not pass "
            "it to the seed-job agent",
            "Upgrade the operator, or drop the prefix.",
        )
    return None


def api_auth(observed: ObservedJenkins) -> Finding:
    jenkins = observed.controller.jenkins
    if jenkins and jenkins.strategy not in STRATEGIES:
        return fail(
            f"the authorization strategy {jenkins.strategy} is not known",
            f"Set jenkinsAPISettings.authorizationStrategy to {' or '.join(STRATEGIES)}.",
        )
    api = answering_api(observed)
    sent = known(api.login)
    login = sent.label
    if api.failure is None and not api.anonymous:
        return ok(f"Jenkins accepts {login}")
    if api.password_works:
        return fail(
            f"Jenkins refuses {login} (401), though it accepts the password",
            "Renew the token: the operator does so only for a new pod.",
            repairable=True,
        )
    if api.failure and api.failure.kind is Failure.FORBIDDEN:
        return fail(f"Jenkins denies access to {login} (403)", "Give that user Overall/Read.")
    how = "401" if api.failure else "the caller is taken for anonymous"
    if sent.kind not in (LoginKind.CHART, LoginKind.CONFIG):
        return fail(
            f"Jenkins is up but refuses {login} ({how}), probably because of an external "
            "security realm. Changes to the resource are not being applied",
            "Let the realm accept the operator's user, or change the authorization strategy.",
        )
    if sent.kind is LoginKind.CHART:
        return fail(
            f"Jenkins refuses {login} ({how})",
            "With an external security realm, put a URL and a token in the config.",
        )
    return fail(f"Jenkins refuses {login} ({how})", "Check the user, and make a new API token.")


def token_fresh(observed: ObservedJenkins) -> Finding:
    jenkins = observed.bare_pod_resource
    if jenkins.strategy != "createUser":
        raise Skip(f"the {jenkins.strategy} strategy keeps no API token")
    pod = observed.lasting_pod
    if (secret := observed.get("Secret", jenkins.named("credentials"))) is None:
        raise Skip("the credentials Secret is missing")
    if (reason := stale_token(secret, pod)) is None:
        return ok("the API token was made after the pod")
    return wait(
        reason,
        "The operator renews it once the pod is ready; the password serves until then.",
        repairable=observed.api_answers,
    )
