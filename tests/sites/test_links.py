"""The links that the commands follow."""

import random

from scrapy.utils.url import strip_url
from w3lib.url import safe_url_string

from scrapy_dipre.page_types.outline import is_plain


def test_a_plain_address_is_one_that_scrapy_leaves_as_it_is():
    rng, plain = random.Random(0), 0
    for _ in range(5000):
        host = rng.choice(["a.test", "A.test", "a..test:80", "me:secret@a.test", "a.test:99999"])
        parts = rng.choices([*"aZ_/..,;:~%&=+-?# é", "%2e"], k=rng.randrange(7))
        if is_plain(url := f"http://{host}/{''.join(parts)}"):
            assert strip_url(safe_url_string(url), strip_default_port=False) == url
            plain += 1
    assert plain > 500
