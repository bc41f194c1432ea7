import gc
import weakref

import pytest

from tui.collector import Collector


class Loop:
    def __init__(self, size=0):
        self.itself, self.load = self, [[] for _ in range(size)]


@pytest.fixture(autouse=True)
def by_hand():
    gc.disable()
    gc.freeze()
    yield
    gc.unfreeze()
    gc.enable()


def test_young_garbage_goes_even_while_keys_come():
    collector, garbage = Collector(0), weakref.ref(Loop())
    collector.collect(1, last_key=1)
    assert garbage() is None


@pytest.mark.parametrize(
    ("now", "last_key", "gone"), [(20, 20, False), (20, 9, True), (400, 400, True)]
)
def test_old_garbage_waits_for_a_pause_but_not_for_ever(monkeypatch, now, last_key, gone):
    monkeypatch.setattr("tui.collector._GROWTH", 1.0)
    collector, kept = Collector(0), Loop(50_000)
    collector.collect(1, last_key=0)
    garbage = weakref.ref(kept)
    del kept
    collector.collect(now, last_key)
    assert (garbage() is None) is gone
