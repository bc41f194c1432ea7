import random

import pytest

from core.config.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("3600s", 3600), ("1.5s", 1.5), ("1h30m", 5400), ("0s", 0), ("5ms", 0.005)],
)
def test_values(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "60", "-1s", "1 s", "1d", "s", "1e3s", "٣s", "1s\n", "9" * 12 + "h"]
)
def test_refused(text):
    with pytest.raises(ValueError):
        parse_duration(text)


def test_noise_is_refused_or_survives_a_round_trip():
    pick = random.Random(6)
    read = 0
    for _ in range(20_000):
        try:
            seconds = parse_duration("".join(pick.choices("0159.smh-", k=pick.randint(1, 8))))
        except ValueError:
            continue
        assert parse_duration(format_duration(seconds)) == seconds
        read += 1
    assert read > 500
