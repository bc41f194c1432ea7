"""Make APIServices and conversion webhooks inert, without changing what was applied."""

from __future__ import annotations

from aiohttp import web

from core.model.keys import Json
from core.sandbox.simulator.api import PREFIX, Api, Collection, condition, conditions, key

_POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic"
_POLICY = "sandbox-inert-apiservices"


async def has_admission_policies(api: Api) -> bool:
    """Kubernetes has them since 1.30."""
    return await api.send("GET", _POLICIES + "ies") is not None


async def hold_apiservices_available(api: Api) -> Json | None:
    """The API server would mark an APIService with no endpoints unavailable. Refuse that write."""
    rule = {
        "apiGroups": ["apiregistration.k8s.io"],
        "apiVersions": ["*"],
        "resources": ["apiservices/status"],
        "operations": ["UPDATE"],
    }
    allowed = (
        "request.userInfo.username != 'system:apiserver' || !has(object.spec.service) || "
        f"object.metadata.?annotations[?'{PREFIX}ignore'].orValue('') == 'true'"
    )
    policy = {
        "failurePolicy": "Ignore",
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": allowed, "message": "APIServices are inert here"}],
    }
    binding = {"policyName": _POLICY, "validationActions": ["Deny"]}
    metadata = {"name": _POLICY}
    created = await api.send("POST", _POLICIES + "ies", {"metadata": metadata, "spec": policy})
    return created and await api.send(
        "POST", _POLICIES + "ybindings", {"metadata": metadata, "spec": binding}
    )


def keep_apiservices_available(apiservices: Collection, services: Collection) -> None:
    def backend(apiservice: Json) -> tuple[str, str] | None:
        service = apiservice["spec"].get("service")
        return (service["namespace"], service["name"]) if service else None

    async def mark(apiservice: Json) -> None:
        if (service := backend(apiservice)) is None:
            return
        # A changed message makes the API server retry discovery now, not in a minute.
        message = "inert in the sandbox"
        if service not in services.items:
            message += "; its Service does not exist"
        current = conditions(apiservice).get("Available", {})
        if (current.get("status"), current.get("message")) != ("True", message):
            available = condition("Available", True, "Simulated", message)
            await apiservices.set_status(apiservice, {"conditions": [available]})

    async def notice_service(service: Json) -> None:
        for apiservice in apiservices.items.values():
            if backend(apiservice) == key(service):
                apiservices.revisit(apiservice)

    apiservices.handle(mark)
    services.handle(notice_service)


def release_namespaces(namespaces: Collection) -> None:
    """Finish a deletion that is held by an extension for which the stand-in cannot answer."""

    async def release(namespace: Json) -> None:
        found = conditions(namespace)
        holding = [name for name, each in found.items() if each["status"] == "True"]
        if "NamespaceDeletionContentFailure" in holding:
            await _delete_without_conversion(namespaces.api, key(namespace)[1])
        finalizers = namespace["spec"].get("finalizers", [])
        if holding == ["NamespaceDeletionDiscoveryFailure"] and "kubernetes" in finalizers:
            rest = [each for each in finalizers if each != "kubernetes"]
            finalized = {**namespace, "spec": {"finalizers": rest}}
            await namespaces.api.send("PUT", namespaces.path(namespace) + "/finalize", finalized)

    namespaces.handle(release)


async def _delete_without_conversion(api: Api, namespace: str) -> None:
    """The namespace controller uses a kind's newest version; the stored one needs no webhook."""
    definitions = await api.send("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions")
    for spec in (each["spec"] for each in (definitions or {}).get("items", [])):
        if spec["scope"] == "Namespaced" and spec["conversion"]["strategy"] == "Webhook":
            stored = next(version["name"] for version in spec["versions"] if version["storage"])
            root = f"/apis/{spec['group']}/{stored}/namespaces/{namespace}"
            await api.send("DELETE", f"{root}/{spec['names']['plural']}")


def stand_in() -> web.Application:
    """Answers in place of any Service or URL that the API server calls."""
    application = web.Application(client_max_size=2**28)
    application.router.add_get("/apis/{group}/{version}", _no_resources)
    application.router.add_post("/{path:.*}", _convert)
    return application


async def _no_resources(request: web.Request) -> web.Response:
    version = "{group}/{version}".format_map(request.match_info)
    return web.json_response(
        {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": []}
    )


async def _convert(request: web.Request) -> web.Response:
    """Change the apiVersion alone, as the conversion strategy None does."""
    try:
        review = await request.json()
        asked = review.pop("request")
        version = {"apiVersion": asked["desiredAPIVersion"]}
    except (ValueError, KeyError, AttributeError, TypeError):
        raise web.HTTPServiceUnavailable(text="no container runs in the sandbox") from None
    converted = [item | version for item in asked["objects"]]
    answer = {"uid": asked["uid"], "result": {"status": "Success"}, "convertedObjects": converted}
    return web.json_response(review | {"response": answer})
