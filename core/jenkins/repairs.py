"""The two things that the operator mends and that can be mended without it."""

from __future__ import annotations

import base64
from collections.abc import Callable
from urllib.parse import quote

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.resources import CONFIG_MAPS, SECRETS
from core.jenkins.checks.objects import unlabelled
from core.jenkins.examiner import Examination, Examiner
from core.jenkins.facts import Facts, Skip, created_at, secret_value
from core.jenkins.http import JenkinsError, JenkinsHttp, Login, Trouble
from core.jenkins.verdict import report_of
from core.model.errors import GitopsError, Refused
from core.model.jenkins import JenkinsAction
from core.model.keys import Json, ObjectKey, dig, labels_of
from core.model.kinds import uid_of, version_of
from core.model.text import counted, one_line
from core.model.times import format_time

LABELS = "watch-labels"
# Not the manager of syncs, which would take these fields for its own and remove them.
_MANAGER = "jenkins-repair"
_NEW_TOKEN = "/user/{}/descriptorByName/jenkins.security.ApiTokenProperty/generateNewToken"


def _targets(facts: Facts, check: str) -> list[tuple[ObjectKey, Json]]:
    if check == LABELS:
        return unlabelled(facts)
    key = SECRETS.key(facts.controller.namespace, facts.jenkins.named("credentials"))
    return [(key, facts.get(key.kind, key.name) or {})]


def propose_repair(examiner: Examiner, seen: Examination, check: str) -> JenkinsAction:
    facts, title = seen.facts, seen.facts.controller.title
    if check not in seen.checks:
        raise Refused(f"there is no action {one_line(check)} for Jenkins {title}")
    if not seen.checks[check].repairable:
        raise Refused(f"{check} of Jenkins {title} offers no repair: {seen.checks[check].evidence}")
    targets = _targets(facts, check)
    if check == LABELS:
        heading, uid = f"Label the configuration of Jenkins {title}", uid_of(facts.controller.body)
        impact = [_labelling(key, body, facts.jenkins.watch_labels) for key, body in targets]
        impact.append("a running operator then applies that configuration again")
    else:
        heading, uid = f"Renew the operator's API token for Jenkins {title}", uid_of(facts.pod)
        impact = [
            "Jenkins makes a new API token for the operator's user",
            f"token and tokenCreationTime are replaced in {targets[0][0]}; the pod stays",
        ]
    return JenkinsAction(
        report_of(facts, seen.checks),
        check,
        examiner.client.transport.target.context,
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
    examiner: Examiner, seen: Examination, action: JenkinsAction, report: Callable[[str], None]
) -> str:
    again = propose_repair(examiner, seen, action.action)
    if (again.uid, again.targets, again.impact) != (action.uid, action.targets, action.impact):
        raise Refused("things changed after the repair was proposed; nothing was written")
    facts, client = seen.facts, examiner.client
    targets = _targets(facts, action.action)
    labels = {"labels": facts.jenkins.watch_labels} if action.action == LABELS else {}
    # Find a lack of rights first: half the labels, or a token stored nowhere, would stay behind.
    try:
        for key, body in targets:
            await _patch(client, key, body, labels, dry_run=True)
    except ApiError as error:
        raise Refused(f"nothing was written: {error}") from None
    if action.action != LABELS:
        return await _renew_token(examiner, facts, *targets[0], report)
    for key, body in targets:
        report(one_line(f"labelling {key}"))
        await _patch(client, key, body, labels)
    return f"Labelled {counted(len(targets), 'object')} for Jenkins {facts.controller.title}"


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
    examiner: Examiner, facts: Facts, key: ObjectKey, secret: Json, report: Callable[[str], None]
) -> str:
    report("asking Jenkins for a new API token")
    try:
        login = examiner.access.operator_password(facts)
        async with examiner.access.open(facts) as http:
            token = await _new_token(http, login, secret_value(secret, "user") or b"")
    except (Skip, JenkinsError) as error:
        raise GitopsError(one_line(f"Jenkins made no token: {error}")) from None
    examiner.access.hide(token, base64.b64encode(token))
    now = max(examiner.client.transport.server_time(), created_at(facts.pod))
    values = {"token": token, "tokenCreationTime": format_time(now, micro=True).encode()}
    data = {name: base64.b64encode(value).decode() for name, value in values.items()}
    report(f"storing it in {key}")
    unchanged = {"resourceVersion": version_of(secret)}
    try:
        await _patch(examiner.client, key, secret, unchanged, {"data": data})
    except ApiError as error:
        raise GitopsError(f"Jenkins made a token, but it was not stored: {error}") from None
    return f"Renewed the operator's API token for Jenkins {facts.controller.title}"


async def _new_token(http: JenkinsHttp, login: Login, user: bytes) -> bytes:
    try:
        crumb = await http.get("/crumbIssuer/api/json", login)
        headers = {str(crumb.get("crumbRequestField")): str(crumb.get("crumb"))}
    except JenkinsError as error:
        if error.trouble is not Trouble.NOT_FOUND:  # as when CSRF protection is off
            raise
        headers = {}
    path = _NEW_TOKEN.format(quote(user, safe=""))
    reply = await http.request("POST", path, login, {"newTokenName": "token"}, headers)
    token = dig(reply, "data", "tokenValue")
    if reply.get("status") != "ok" or not token or not isinstance(token, str):
        raise JenkinsError(Trouble.ODD_REPLY, "the answer holds no token")
    return token.encode()
