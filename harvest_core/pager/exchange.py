"""A request that a page's script made, and its answer."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from harvest_core.pager.submission import Submission

_READING = ("GET", "HEAD", "OPTIONS", "POST")
#: A mutation's text, or the name of one that the server has stored.
_MUTATION = re.compile(
    r"""(?:^|[}"=\n]|\\n)(?:\s|\\[nrt])*mutation\b(?:[\s\w]|\\[nrt])*[({@]"""
    r"""|(?:operationName|friendly_name)"?\s*[:=]\s*"?\w*[Mm]utation\b"""
)


@dataclass(frozen=True)
class Exchange:
    sent: Submission = field(repr=False)
    """With the headers that the script added, and the browser's Referer and Origin."""
    status: int
    content_type: str
    text: str = field(repr=False)

    @property
    def may_be_repeated(self) -> bool:
        return 200 <= self.status < 300 and not is_a_write(self.sent)


def is_a_write(sent: Submission) -> bool:
    """Whether it is known to change something. A POST may only search."""
    texts = sent.url.partition("?")[2], sent.body.decode(errors="replace")
    return sent.method not in _READING or any(_MUTATION.search(unquote_plus(t)) for t in texts)
