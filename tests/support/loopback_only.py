"""Runs pytest in a new network namespace: unshare -rn python -m tests.support.loopback_only ARGS

Argo CD's controller has no flag for the address of its metrics port.
"""

import fcntl
import socket
import struct
import sys

import pytest

_SET_FLAGS, _UP = 0x8914, 1


def is_isolated():
    return all(name == "lo" or not _is_up(name) for _, name in socket.if_nameindex())


def _is_up(name):
    with socket.socket() as probe:
        answer = fcntl.ioctl(probe, _SET_FLAGS - 1, struct.pack("16sH22x", name.encode(), 0))
    return struct.unpack("16sH22x", answer)[1] & _UP


def bring_loopback_up():
    assert is_isolated(), "this is not a new network namespace"
    with socket.socket() as own:
        fcntl.ioctl(own, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


if __name__ == "__main__":
    bring_loopback_up()
    sys.exit(pytest.main(sys.argv[1:]))
