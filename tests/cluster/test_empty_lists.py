"""A list with no `items` is empty only if the rest of it is there."""

import pytest
from aiohttp import web

from tests.support.site import secret

VERSION = {"resourceVersion": "5"}


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ({"kind": "SecretList", "metadata": VERSION}, "create"),
        ({"kind": "SecretList", "metadata": {}}, "unknown"),
        ({"kind": "Status", "metadata": VERSION}, "unknown"),
    ],
)
def test_a_list_without_items(site, proxy, reply, action):
    def rule(request):
        return web.json_response(reply) if request.path.endswith("/secrets") else None

    site.commit(secret("s", key="value"))
    proxy.rule = rule
    assert site.actions(kubeconfig=proxy.kubeconfig) == {"Secret/s": action}
    assert proxy.faults[200]
