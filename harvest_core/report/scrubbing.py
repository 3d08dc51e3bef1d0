"""Taking a visit's secrets out of any text, wherever in it they stand."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from harvest_core.crawl.credentials import Credentials
from harvest_core.url_secrets import is_secret_name, without_secrets

if TYPE_CHECKING:
    from harvest_core.crawl.redaction import Redaction

HIDDEN = "[hidden]"
#: Longer text is cut before it is searched. No page shows nearly as much of one value.
MAX_TEXT = 4000

_ADDRESS = re.compile(r"(?<![^\s\"'<>])[^\s\"'<>/?]*[/?][^\s\"'<>]*")
_SCHEME = re.compile(r"(?=https?://)")
#: A name and its value: in a query, in a query that is another's value, or in a printed dict.
_PAIR = re.compile(
    r"""(?i)(?:(?<![\w%-])|(?<=%3F|%26|%3B))([\w-]{3,40})(=|%3D|['"]: ?b?['"])(?=([^\s&;'"]+))"""
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Scrubber:
    """Knows a secret by its name, or by having seen it in a cookie, a header or a request.

    `redaction` knows more: the tokens that components found in pages.
    """

    def __init__(self, redaction: Redaction | None = None) -> None:
        self._redaction = redaction
        self.credentials = redaction.credentials if redaction else Credentials()

    def clean(self, text: str) -> str:
        text = _ADDRESS.sub(_clean_address, _UNPRINTABLE.sub("\ufffd", text[:MAX_TEXT]))
        for pair in _PAIR.finditer(text):
            if is_secret_name(pair[1]):
                text = text.replace(pair[0] + pair[3], pair[0] + HIDDEN)
        text = self.credentials.hide(text, HIDDEN)
        return self._redaction.clean(text) if self._redaction else text

    def cell(self, name: str, text: str) -> str:
        return HIDDEN if is_secret_name(name) else self.clean(text)


def _clean_address(found: re.Match[str]) -> str:
    """One address may hold another, as a login page's holds the page to return to."""
    return "".join(map(without_secrets, _SCHEME.split(found[0])))
