import pytest

from harvest_core.secrets import without_secrets


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://ann:p@ss@shop.test/a?q=b@c", "https://shop.test/a?q=b@c"),
        ("redis://:hunter2@cache.test:6379/0", "redis://cache.test:6379/0"),
        ("http://shop.test/a;jsessionid=A1?q=1&PHPSESSID=x", "http://shop.test/a?q=1"),
        ("http://shop.test/?api_key=x&user%5Btoken=y", "http://shop.test/"),
        ("http://shop.test/#access_token=x&tab=2", "http://shop.test/#tab=2"),
        ("http://shop.test/?sid=12&pageToken=Cg8", "http://shop.test/?sid=12&pageToken=Cg8"),
        ("http://ann:x@[bad/?csrf=1", "http://[bad/"),
        (
            "http://shop.test/@ann?author=a&key=7#token",
            "http://shop.test/@ann?author=a&key=7#token",
        ),
    ],
)
def test_an_address_loses_its_secrets_and_nothing_else(url, public):
    assert without_secrets(url) == public
