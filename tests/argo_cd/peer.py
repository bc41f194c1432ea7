"""What the real Argo CD makes of a declaration. Each function raises Refusal if it will not."""

import json

from tests.expand.declaring import URL


def served(repo, body):
    """With the repository's real address."""
    return json.loads(json.dumps(body).replace(URL, repo.url))


def objects_by(argo, application):
    name = application["metadata"]["name"]
    argo.ask("api/v1/applications?validate=false", application)
    rendered = argo.ask(f"api/v1/applications/{name}/manifests").get("manifests") or ()
    objects = list(map(json.loads, rendered))
    for metadata in (each["metadata"] for each in objects):
        metadata.get("annotations", {}).pop("argocd.argoproj.io/tracking-id", None)
        if metadata.get("annotations") == {}:
            del metadata["annotations"]
    return objects


def applications_by(argo, application_set):
    answer = argo.ask("api/v1/applicationsets/generate", {"applicationSet": application_set})
    return answer.get("applications") or []


def specs(applications):
    return {each["metadata"]["name"]: _as_go_writes(each["spec"]) for each in applications}


def _as_go_writes(value):
    """Without the empty fields, which it leaves out; but a chart's values stay as they are."""
    if isinstance(value, list):
        return list(map(_as_go_writes, value))
    if not isinstance(value, dict):
        return value
    inner = {k: v if k == "valuesObject" else _as_go_writes(v) for k, v in value.items()}
    return {k: v for k, v in inner.items() if v or (v is False and k in ("enabled", "prune"))}
