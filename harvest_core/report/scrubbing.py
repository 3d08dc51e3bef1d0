"""Text as the page may show it: printable, and without secrets."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from harvest_core.secrets import Secrets, is_secret_name

HIDDEN = "[hidden]"
#: Longer text is cut before it is searched. No page shows nearly as much of one value.
MAX_TEXT = 4000

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Scrubber:
    secrets: Secrets = field(default_factory=Secrets)

    def clean(self, text: str) -> str:
        return self.secrets.clean(_UNPRINTABLE.sub("\ufffd", text[:MAX_TEXT]), HIDDEN)

    def cell(self, name: str, text: str) -> str:
        return HIDDEN if is_secret_name(name) else self.clean(text)
