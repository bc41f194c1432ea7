"""The two things that the operator mends and that can be mended without it."""

from __future__ import annotations

import base64
from collections.abc import Callable
from urllib.parse import quote

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.jenkins.checks.objects import unlabelled
from core.jenkins.credentials import secret_value
from core.jenkins.http import Failure, JenkinsError, JenkinsHttp, Login
from core.jenkins.inspector import Inspection, Inspector
from core.jenkins.observed import ObservedJenkins, Skip
from core.jenkins.report import report_of
from core.jenkins.values import JenkinsAction
from core.model.errors import GitopsError, Refused
from core.model.keys import Json, ObjectKey, dig, labels_of
from core.model.kinds import uid_of, version_of
from core.model.resources import CONFIG_MAPS, SECRETS
from core.model.text import counted, one_line
from core.model.times import created_at, format_time

LABELS = "watch-labels"
# Not the manager of syncs, which would take these fields for its own and remove them.
_MANAGER = "jenkins-repair"
_NEW_TOKEN = "/user/{}/descriptorByName/jenkins.security.ApiTokenProperty/generateNewToken"


def _targets(observed: ObservedJenkins, check: str) -> list[tuple[ObjectKey, Json]]:
    if check == LABELS:
        return unlabelled(observed)
    key = SECRETS.key(observed.controller.namespace, observed.jenkins.named("credentials"))
    return [(key, observed.get(key.kind, key.name) or {})]


def propose_repair(inspector: Inspector, seen: Inspection, check: str) -> JenkinsAction:
    observed, title = seen.observed, seen.observed.controller.title
    if check not in seen.checks:
        raise Refused(f"there is no action {one_line(check)} for Jenkins {title}")
    if not seen.checks[check].repairable:
        raise Refused(f"{check} of Jenkins {title} offers no repair: {seen.checks[check].evidence}")
    targets = _targets(observed, check)
    if check == LABELS:
        heading, uid = (
            f"Label the configuration of Jenkins {title}",
            uid_of(observed.controller.body),
        )
        impact = [_labelling(key, body, observed.jenkins.watch_labels) for key, body in targets]
        impact.append("a running operator then applies that configuration again")
    else:
        heading, uid = f"Renew the operator's API token for Jenkins {title}", uid_of(observed.pod)
        impact = [
            "Jenkins makes a new API token for the operator's user",
            f"token and tokenCreationTime are replaced in {targets[0][0]}; the pod stays",
        ]
    return JenkinsAction(
        report_of(observed, seen.checks),
        check,
        inspector.client.transport.target.context,
        heading,
        tuple(map(one_line, impact)),
        uid=uid,
        targets=tuple((key, uid_of(body) or "") for key, body in targets),
    )


def _labelling(key: ObjectKey, body: Json, wanted: dict[str, str]) -> str:
    present = labels_of(body)
    changes = [
        f"{name}={value}" + (f" (now {present[name]})" if name in present else "")
        for name, value in wanted.items()
        if present.get(name) != value
    ]
    return f"{key} gets {', '.join(changes)}"


async def repair(
    inspector: Inspector, seen: Inspection, action: JenkinsAction, report: Callable[[str], None]
) -> str:
    again = propose_repair(inspector, seen, action.action)
    if (again.uid, again.targets, again.impact) != (action.uid, action.targets, action.impact):
        raise Refused("things changed after the repair was proposed; nothing was written")
    observed, client = seen.observed, inspector.client
    targets = _targets(observed, action.action)
    labels = {"labels": observed.jenkins.watch_labels} if action.action == LABELS else {}
    # Find a lack of rights first: half the labels, or a token stored nowhere, would stay behind.
    try:
        for key, body in targets:
            await _patch(client, key, body, labels, dry_run=True)
    except ApiError as error:
        raise Refused(f"nothing was written: {error}") from None
    if action.action != LABELS:
        return await _renew_token(inspector, observed, *targets[0], report)
    for key, body in targets:
        report(one_line(f"labelling {key}"))
        await _patch(client, key, body, labels)
    return f"Labelled {counted(len(targets), 'object')} for Jenkins {observed.controller.title}"


async def _patch(
    client: Client,
    key: ObjectKey,
    live: Json,
    metadata: Json,
    fields: Json | None = None,
    *,
    dry_run: bool = False,
) -> None:
    """With the UID in it, a patch cannot land on a new object of the same name."""
    resource = SECRETS if key.kind == SECRETS.kind else CONFIG_MAPS
    target = {"metadata": {"namespace": key.namespace, "name": key.name}}
    patch = {"metadata": {"uid": uid_of(live), **metadata}, **(fields or {})}
    await client.patch(resource, target, patch, manager=_MANAGER, dry_run=dry_run)


async def _renew_token(
    inspector: Inspector,
    observed: ObservedJenkins,
    key: ObjectKey,
    secret: Json,
    report: Callable[[str], None],
) -> str:
    report("asking Jenkins for a new API token")
    try:
        login = inspector.access.operator_password(observed)
        async with inspector.access.open(observed) as http:
            token = await _new_token(http, login, secret_value(secret, "user") or b"")
    except (Skip, JenkinsError) as error:
        raise GitopsError(one_line(f"Jenkins made no token: {error}")) from None
    inspector.access.hide(token, base64.b64encode(token))
    now = max(inspector.client.transport.server_time(), created_at(observed.pod))
    values = {"token": token, "tokenCreationTime": format_time(now, micro=True).encode()}
    data = {name: base64.b64encode(value).decode() for name, value in values.items()}
    report(f"storing it in {key}")
    unchanged = {"resourceVersion": version_of(secret)}
    try:
        await _patch(inspector.client, key, secret, unchanged, {"data": data})
    except ApiError as error:
        raise GitopsError(f"Jenkins made a token, but it was not stored: {error}") from None
    return f"Renewed the operator's API token for Jenkins {observed.controller.title}"


async def _new_token(http: JenkinsHttp, login: Login, user: bytes) -> bytes:
    try:
        crumb = await http.get("/crumbIssuer/api/json", login)
        headers = {str(crumb.get("crumbRequestField")): str(crumb.get("crumb"))}
    except JenkinsError as error:
        if error.kind is not Failure.NOT_FOUND:  # as when CSRF protection is off
            raise
        headers = {}
    path = _NEW_TOKEN.format(quote(user, safe=""))
    reply = await http.request("POST", path, login, {"newTokenName": "token"}, headers)
    token = dig(reply, "data", "tokenValue")
    if reply.get("status") != "ok" or not token or not isinstance(token, str):
        raise JenkinsError(Failure.ODD_REPLY, "the answer holds no token")
    return token.encode()
