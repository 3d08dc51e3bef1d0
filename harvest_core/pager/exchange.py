"""A request that a page's script made, and its answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from harvest_core.pager.parameters import is_a_write
from harvest_core.pager.submission import Submission


@dataclass(frozen=True)
class Exchange:
    sent: Submission = field(repr=False)
    """With the headers that the script added, and the browser's Referer and Origin."""
    status: int
    """0 if no answer came."""
    content_type: str
    text: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Of the answer, with names in lower case."""

    @property
    def may_be_repeated(self) -> bool:
        return 200 <= self.status < 300 and not is_a_write(self.sent)
