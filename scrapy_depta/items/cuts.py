"""Values that a list cuts short, and the texts on a record's page that go on from them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from harvest_core.page.folding import fold

#: A text of so many words is prose. No title or name is taken for cut unless it says so.
PROSE_WORDS = 6
_MIN_REST = 30  # the letters that a page must add to a text that does not say it is cut
_MIN_OF_ONE_LENGTH = 3
_MARK = re.compile(r"\s*[\[(]?(?:…|\.\.\.)[\])]?(?P<link>(?:\s*[^\W\d]+){0,3}\s*[>»›→]*)$")
_MORE = re.compile(r"\W*$|.*(?:more|read|mehr|weiter|más|suite|plus|leggi|mais|meer|далее)", re.I)


def stem_of(value: object) -> str:
    """What stands before "…", "[...]" or "… Read more". Empty if the value does not end so."""
    if not isinstance(value, str) or not (mark := _MARK.search(value, max(len(value) - 60, 0))):
        return ""
    return value[: mark.start()] if _MORE.match(mark["link"]) else ""


def is_prose(value: object) -> bool:
    return isinstance(value, str) and (len(value.split()) >= PROSE_WORDS or len(value) > 60)


def cut_among(values: Iterable[object]) -> set[str]:
    """Those of a column that say they are cut, or that all break off at a round length."""
    texts = {value for value in values if isinstance(value, str)}
    longest = max(map(len, texts), default=0)
    open_ended = {t for t in texts if len(t) >= longest - 1 and is_prose(t) and t[-1].isalnum()}
    endings = Counter(text.split()[-1] for text in open_ended)
    is_clipped = longest % 10 == 0 and sum(map(str.isalpha, endings)) >= _MIN_OF_ONE_LENGTH
    return {text for text in texts if stem_of(text)} | (open_ended if is_clipped else set())


def goes_on(short: object, whole: object, *, is_cut: bool) -> bool:
    """Whether `whole` is `short` and more. `is_cut`: the list has shown that there is more."""
    if isinstance(short, str) and isinstance(whole, list):
        short = [short]
    if isinstance(short, list) and isinstance(whole, list):
        return len(whole) > len(short) and whole[: len(short)] == short
    if not (isinstance(short, str) and isinstance(whole, str)):
        return False
    start, text = fold(stem_of(short) or short), fold(whole)
    if is_cut:
        return bool(start) and start in text and len(text) > len(start)
    return is_prose(short) and text.startswith(start) and len(text) >= len(start) + _MIN_REST
