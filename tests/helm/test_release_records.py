"""What the inventory keeps of a release, and what the next sync makes of it."""

import pytest

from core.build.helm_release import ReleaseName, ReleaseRecord, next_state
from core.model.errors import ClusterError
from core.records.releases import read_releases, releases_text

VERSION_1 = (
    '{"version": 1, "releases": {"shop/db": '
    '{"progress": "installed", "revision": 3, "inputs": "a", "output": "b"}}}'
)


def test_version_1_opens_and_is_what_is_written():
    records = {ReleaseName("shop", "db"): ReleaseRecord("installed", 3, "a", "b")}
    assert (read_releases(VERSION_1), releases_text(records)) == (records, VERSION_1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (VERSION_1.replace("1", "2"), "a newer gitops-tui"),
        (VERSION_1.replace("installed", "done"), "is damaged"),
        (VERSION_1.replace("shop/", ""), "is damaged"),
        (VERSION_1[:30], "is damaged"),
        ("[]", "is damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_never_taken_for_none(text, said):
    with pytest.raises(ClusterError, match=said):
        read_releases(text)


@pytest.mark.parametrize(
    ("record", "rollback", "state"),
    [
        (None, False, ("install", 1, False)),
        (ReleaseRecord("begun", 1, "old"), False, ("install", 1, False)),
        (ReleaseRecord("prepared", 1, "old"), False, ("install", 1, True)),
        (ReleaseRecord("installed", 3, "now"), False, ("upgrade", 3, False)),
        (ReleaseRecord("installed", 3, "old"), False, ("upgrade", 4, False)),
        (ReleaseRecord("installed", 3), False, ("upgrade", 3, False)),
        (ReleaseRecord("installed", 3, "old"), True, ("rollback", 4, False)),
    ],
)
def test_the_next_sync(record, rollback, state):
    assert next_state(record, "now", rollback=rollback) == state
