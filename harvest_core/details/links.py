"""Telling the links to records' pages from those that do something, such as filling a cart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

from harvest_core.forms.harm import may_act
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words

#: A longer part of an address is a record's name: "how-to-save-on-heating".
MAX_COMMAND_WORDS = 3
#: A form that is called so acts, but records are often filed under it.
_SECTION = any_of(stems="regist comment komment contact kontakt", words="poll feedback")


def acting_links(links: Iterable[str]) -> set[str]:
    """Links of one shape are judged by what they share, so a record may be called "Basket"."""
    by_shape: defaultdict[object, dict[str, set[str]]] = defaultdict(dict)
    for link in links:
        try:
            address = urlsplit(link)
        except ValueError:
            continue
        path, query = address.path.strip("/").split("/"), parse_qsl(address.query, True)
        is_named = len(to_words(path[-1]).split()) > MAX_COMMAND_WORDS  # as in /buy/flat-by-the-sea
        parts = {part for part in path if not (is_named and part == "buy")}
        parts.update(text for pair in query for text in pair)
        by_shape[len(path), frozenset(dict(query))][link] = parts
    return {
        link
        for alike in by_shape.values()
        if any(map(_is_a_command, set.intersection(*alike.values())))
        for link in alike
    }


def _is_a_command(part: str) -> bool:
    words = to_words(part)
    is_section = " " not in words and _SECTION.search(words)
    return len(words.split()) <= MAX_COMMAND_WORDS and may_act(words) and not is_section
