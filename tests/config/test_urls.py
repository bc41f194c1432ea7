import pytest

from core.config.urls import hide_credentials, parse_url
from core.model.errors import SourceError


@pytest.mark.parametrize(
    "text",
    [
        "https://git.example.com/team/app",
        "https://me:canary@Git.Example.com:443/Team/app.git/",
        "https://canary@git.example.com/team/app.git",
        "https://me:can@ary@git.example.com/team/app.git",
        "git@git.example.com:team/app.git",
        "ssh://git@git.example.com:2222/team/app.git",
    ],
)
def test_addresses_of_one_repository(text):
    url = parse_url(text)
    assert url.normalised == "git.example.com/team/app"
    assert "ary" not in repr(url) + hide_credentials(f"cannot read '{text}': no")


@pytest.mark.parametrize(
    "text",
    [
        "ftp://me:canary@example.com/a",
        "https://me:can/ary@example.com/a",
        "https://me:12/canary@example.com/a",
        "https://me:canary@example.com",
        "ssh://-option@example.com/a",
        "https://example.com/a%0Ab",
    ],
)
def test_refused_without_showing_the_password(text):
    with pytest.raises(SourceError) as raised:
        parse_url(text)
    assert "ary" not in str(raised.value)
