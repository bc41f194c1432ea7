"""A port-forward serves the programs of its own user alone."""

import os
import socket
from types import SimpleNamespace

import pytest

from core.model.errors import Refused
from core.operations import local_peer
from core.operations.local_peer import is_own
from core.operations.pod_access import PortForward
from tests.console.stills import POD


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


def accepts(server):
    connection, peer = server.accept()
    with connection:
        return is_own(peer, connection.getsockname())


@pytest.mark.parametrize(
    ("family", "host"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::ffff:127.0.0.1")]
)
@pytest.mark.parametrize("has_said_all", [False, True])
def test_our_own_connection_is_accepted(server, family, host, has_said_all):
    if family == socket.AF_INET6 and not os.path.exists("/proc/net/tcp6"):
        pytest.skip("this kernel has no IPv6")
    with socket.socket(family) as client:
        client.connect((host, server.getsockname()[1]))
        if has_said_all:
            client.shutdown(socket.SHUT_WR)
        assert accepts(server)


def test_another_user_s_connection_is_refused(server, monkeypatch):
    with socket.create_connection(server.getsockname()):
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        assert not accepts(server)


def test_a_connection_that_was_closed_at_once_does_not_pass_for_root_s(server, monkeypatch):
    with socket.create_connection(server.getsockname()) as client:
        client.sendall(b"FLUSHALL\r\n")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert not accepts(server)


def test_where_users_cannot_be_told_apart_no_port_is_opened(monkeypatch, tmp_path):
    monkeypatch.setattr(local_peer, "_TABLES", (tmp_path / "absent",))
    with pytest.raises(Refused, match="needs Linux"):
        PortForward(SimpleNamespace(), POD, 8080, None)
