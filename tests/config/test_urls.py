import pytest

from core.config.git_hosts import other_names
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


REPOSITORIES = {
    "dev.azure.com/org/shop/_git/app": {
        "https://org@dev.azure.com/Org/Shop/_git/app": "dev.azure.com/org/shop/_git/app",
        "git@ssh.dev.azure.com:v3/org/shop/app": "ssh.dev.azure.com/v3/org/shop/app",
        "org@vs-ssh.visualstudio.com:v3/org/shop/app": "vs-ssh.visualstudio.com/v3/org/shop/app",
        "https://org.visualstudio.com/DefaultCollection/shop/_git/app": (
            "org.visualstudio.com/defaultcollection/shop/_git/app"
        ),
    },
    "dev.azure.com/org/app/_git/app": {
        "https://dev.azure.com/org/_git/app": "dev.azure.com/org/_git/app"
    },
    "git.example.com/scm/shop/app": {
        "ssh://git@git.example.com:7999/shop/app.git": "git.example.com/shop/app",
        "https://git.example.com/scm/SHOP/app.git": "git.example.com/scm/shop/app",
        "git@git.example.com:scm/shop/app.git": "git.example.com/scm/shop/app",
        "http://git.example.com:7990/bitbucket/scm/shop/app.git": (
            "git.example.com:7990/bitbucket/scm/shop/app"
        ),
    },
    "bitbucket.example.com/scm/shop/app": {
        "git@bitbucket.example.com:shop/app.git": "bitbucket.example.com/shop/app"
    },
    "bitbucket.org/a.b/app": {"git@bitbucket.org:a.b/app.git": "bitbucket.org/a.b/app"},
}


@pytest.mark.parametrize("name", REPOSITORIES)
def test_hosts_with_a_path_for_each_protocol(name):
    for text, as_spelled in REPOSITORIES[name].items():
        assert parse_url(text).normalised == name
        assert as_spelled in (name, *other_names(name))
