"""Telling the links to records' pages from those that do something, such as filling a cart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from harvest_core.details.aligning import link_column
from harvest_core.forms.harm import may_act
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words

Row = dict[str, Any]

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
        if any(map(is_a_command, set.intersection(*alike.values())))
        for link in alike
    }


def is_a_command(part: str) -> bool:
    words = to_words(part)
    is_section = " " not in words and _SECTION.search(words)
    return len(words.split()) <= MAX_COMMAND_WORDS and may_act(words) and not is_section


def address_in(cell: object) -> str:
    """The web address that a cell holds, or nothing."""
    link = next(iter(cell), None) if isinstance(cell, list) else cell
    is_link = isinstance(link, str) and link.lower().startswith(("http://", "https://"))
    return str(link) if is_link else ""


def link_in(cell: object) -> str:
    """The page that a cell links to, or nothing."""
    return address_in(cell).partition("#")[0]


def link_of(row: Row, column: str | None) -> str:
    link = link_in(row.get(column)) if column else ""
    return "" if link == row.get("_url", "").partition("#")[0] else link


def record_links(rows: Sequence[Row], column: str | None) -> list[str]:
    """Each row's link to its own page, from that column if it will do. It is none that acts."""
    rest = list(rows)
    while column := column or link_column(rest):
        links = [link_of(row, column) for row in rows]
        acting = acting_links(filter(None, links))
        if safe := set(links) - acting - {""}:
            return [link if link in safe else "" for link in links]
        rest, column = [{k: v for k, v in row.items() if k != column} for row in rest], None
    return [""] * len(rows)
