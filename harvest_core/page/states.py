"""The words for the state that a thing is in, as texts and the names of icons have them."""

from __future__ import annotations

import re

_STATE = re.compile(
    # A folder that is open, or a link that opens, is only a picture.
    r"\b(?:(?<!folder )(?<!book )(?<!envelope )(?<!box )(?<!eye )open(?! (?:in|new|with|the)\b)"
    r"|(?:re)?opened|closed|merged|draft|(?:un)?(?:re)?solved|(?:un)?answered|(?:un)?locked"
    r"|pending|approved|accepted|rejected|withdrawn|cancell?ed|postponed|expired|archived|awarded"
    r"|completed|in progress|passed|failed|online|offline|(?:in)?active|unread|sold|reserved)\b",
    re.IGNORECASE,
)
#: Scripts give these to any element, so they are a record's state only where records differ.
OF_ANY_ELEMENT = ("active", "inactive", "online")


def state_in(text: str, start: int = 0, end: int = 200) -> re.Match[str] | None:
    return _STATE.search(text, start, end)
