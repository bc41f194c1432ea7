"""The inventory's keys and parts."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.cluster.connection import connect
from core.cluster.kubeconfig import load_target
from core.model.keys import ObjectKey
from core.model.resources import CONFIG_MAPS
from core.records.inventory import Lineage
from core.records.inventory_keys import decode_key, encode_key
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import read_inventory, write_inventory
from core.records.writing import Overtaken

SEEDED = settings(derandomize=True, max_examples=500, deadline=None, database=None)
RBAC = "rbac.authorization.k8s.io"


@pytest.mark.parametrize(
    ("key", "text"),
    [
        (ObjectKey("apps", "Deployment", "a", "web"), "a_web_apps_Deployment"),
        (ObjectKey("", "Namespace", "", "a"), "_a__Namespace"),
        (ObjectKey(RBAC, "ClusterRole", "", "x:y"), f"_x__y_{RBAC}_ClusterRole"),
    ],
)
def test_keys_are_those_of_cli_utils(key, text):
    assert (encode_key(key), decode_key(text)) == ((text, True), key)


@SEEDED
@given(
    st.sampled_from(["", RBAC]),
    st.sampled_from(["", "n"]),
    st.text("a_:. é", min_size=1, max_size=300),
)
def test_any_name_gets_a_valid_key_that_never_means_another_object(group, namespace, name):
    key = ObjectKey(group, "Role", namespace, name)
    text, exact = encode_key(key)
    assert re.fullmatch(r"[-._a-zA-Z0-9]{1,253}", text)
    assert decode_key(text) == key if exact else decode_key(text).name.startswith("gitops-tui-")


@SEEDED
@given(st.text("a_.", max_size=12))
def test_any_text_decodes_to_a_whole_key_or_none(text):
    key = decode_key(text)
    assert key is None or (key.kind and key.name)


async def test_25000_entries_and_a_rival_writer(sandbox, namespace):
    client = connect(load_target(str(sandbox.kubeconfig), None))
    inventory_ref = InventoryRef("big", namespace, "inventory")

    async def read():
        head = await client.get(CONFIG_MAPS, namespace, "inventory")
        return await read_inventory(client, inventory_ref, head)

    names = (f"a-rather-long-application-name-{number}" for number in range(25_000))
    entries = {
        ObjectKey("networking.k8s.io", "NetworkPolicy", namespace, name): name[-20:]
        for name in names
    }
    try:
        first = await write_inventory(client, await read(), entries, Lineage())
        assert len(first.parts) > 1
        assert (await read()).entries == entries
        fewer = dict(list(entries.items())[::2])
        await write_inventory(client, first, fewer, Lineage(commit="abc"))
        assert (await read()).entries == fewer
        with pytest.raises(Overtaken):
            await write_inventory(client, first, {}, Lineage())
        assert (await read()).entries == fewer
    finally:
        await client.transport.close()
