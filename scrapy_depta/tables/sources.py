"""Whether a page's main list is taken from its markup or from the data that it embeds.

The markup's answer stands, since it is what a reader sees. The data's is taken if the markup has
no list, draws only the first of the data's records, or has only a slight list beside them.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from urllib.parse import quote

from harvest_core.data.embedded import embedded_data
from harvest_core.data.lists import RecordList, lists_in, main_list
from harvest_core.data.scripts import ENCODED
from harvest_core.page.folding import strict_fold
from harvest_core.page.limits import PageError
from scrapy_depta.data.fields import as_plain, read_leaves
from scrapy_depta.records.consolation import is_consolation
from scrapy_depta.tables.content import Content
from scrapy_depta.tables.data_template import PLACEHOLDER, DataTemplate, table_of
from scrapy_depta.tables.mining import all_in_markup
from scrapy_depta.tables.template import Row, Table

MOST = 0.7
_COMPARED = 30
_TELLING_LENGTH = 5
_MAX_LISTS = 10
#: A markup list is slight below this many characters of text, or with one column of it.
_SLIGHT = 600
_NEAR = 200
_KEY = re.compile(r"""[{,]\s*\\*["']?(\w+\\*["']?\s*:)""")
_WORD = re.compile(r"[A-Za-z0-9]{4,}")


def main_of(content: Content, drawn: Table | None) -> Table | None:
    """`drawn` is the markup's main list."""
    if drawn:
        with suppress(PageError):
            return fuller_in_data(drawn, content) or _beside(drawn, content) or drawn
        return drawn
    listed = main_list(content.data, content.document)
    if listed and listed.shown and _is_offered_instead(listed, content):
        return None
    return table_of(listed, content) if listed else None


def _is_offered_instead(listed: RecordList, content: Content) -> bool:
    """Whether it is what a search that found nothing shows."""
    drawn = next((one for one in all_in_markup(content) if holds(listed.records, one)), None)
    return bool(drawn and content.document and is_consolation(drawn.elements, content.document))


def fuller_in_data(drawn: Table, content: Content) -> Table | None:
    """The list in the page's data that starts with these records, and goes on."""
    with suppress(PageError):  # data that is over a limit must not cost the markup's rows
        return _fuller(drawn, content)
    return None


def _fuller(drawn: Table, content: Content) -> Table | None:
    size, scripts = len(drawn.rows), _scripts(content)
    words, more = _words_of(drawn) if scripts else [], 1.1 * size + 1
    if not content.document or not _may_hold(scripts, words, more):
        return None
    found = embedded_data(content.document, words)
    lists = [one for data in found for one in lists_in(data) if len(one.records) >= MOST * size]
    if all(len(one.records) <= more for one in lists):
        return None
    lists = [one for one in lists if holds(one.records[: 2 * size], drawn)]
    longer = [
        one
        for one in lists
        if len(one.records) > more and not any(_is_within(one, its) for its in lists)
    ]
    # A list that goes on beyond the page's own total is that of the whole site.
    longer = [one for one in longer if not size <= (drawn.total or 0) < len(one.records) * MOST]
    tables = filter(None, (table_of(one, content) for one in longer[:_MAX_LISTS]))
    best = max(tables, key=_cells, default=None)
    is_rich = best and 2 * len(best.columns) >= min(len(drawn.columns), 8)
    return _with_links_as_in(drawn, best) if best and is_rich else None


def _is_within(one: RecordList, other: RecordList) -> bool:
    """As the variants of products are."""
    depth = len(other.path)
    return one.data is other.data and len(one.path) > depth and one.path[:depth] == other.path


def _with_links_as_in(drawn: Table, table: Table) -> Table:
    """A script often makes a record's link from its id or its slug."""
    template, origin, rows = table.template, table.origin, table.rows[: 2 * _COMPARED]
    cells = (row[column] for column in _link_column(drawn) for row in drawn.rows[:_COMPARED])
    links = {as_plain(cell).partition("?")[0] for cell in cells}
    own = {as_plain(cell).partition("?")[0] for row in rows for cell in row.values()}
    if links & own - {""} or not (isinstance(template, DataTemplate) and origin and origin.listed):
        return table
    for column in template.columns:
        values = {quote(as_plain(row[column.name])) for row in rows} - {""}
        forms = Counter(
            link.replace(one, PLACEHOLDER, 1) for link in links for one in values if one in link
        )
        for form, times in forms.most_common(1):
            if times >= max(3, 0.9 * len(links)):
                return template.with_link(form, column).tabulate(origin.listed, origin.content)
    return table


def holds(records: Sequence[Row], drawn: Table) -> bool:
    """Whether most of the rows have a record of their own among these."""
    owners: defaultdict[str, set[int]] = defaultdict(set)
    for leaf in read_leaves(records).values():
        for number, cell in enumerate(leaf.cells):
            for mark in _marks(cell):
                owners[mark].add(number)
    rows, columns, matched = drawn.rows[:_COMPARED], _naming_columns(drawn), set()
    for row in rows:
        its = [owners.get(mark, ()) for column in columns for mark in _marks(row[column])]
        votes = Counter(number for some in its if len(some) <= 2 for number in some)
        matched.update([number for number, _ in votes.most_common() if number not in matched][:1])
    return len(matched) >= MOST * len(rows)


def _naming_columns(table: Table) -> list[str]:
    """The link and the texts that tell most about which record a row is."""

    def size(column: str) -> int:
        return sum(map(len, {as_plain(row[column])[:60] for row in table.rows[:_COMPARED]}))

    texts = sorted((c for c, kind in table.kinds.items() if kind == "text"), key=size)
    return [*_link_column(table), *texts[:-3:-1]]


def _link_column(table: Table) -> list[str]:
    return sorted((c for c, kind in table.kinds.items() if kind == "link"), key="link".__ne__)[:1]


def _marks(cell: object) -> Iterator[str]:
    """What a value is known by in markup and in data alike. For a link, that is its last steps."""
    for text in map(as_plain, cell[:3] if isinstance(cell, list) else [cell]):
        is_link = text.startswith(("http://", "https://", "/")) and "[" not in text
        for part in text.partition("?")[0].rstrip("/").split("/")[-2:] if is_link else [text[:80]]:
            if len(mark := strict_fold(part)) >= _TELLING_LENGTH:
                yield mark


def _words_of(table: Table) -> list[str]:
    """For a few of the rows, a word that any script would spell alike."""
    rows = table.rows[:: len(table.rows) // 3 + 1]
    columns = sorted(_naming_columns(table), key=lambda column: table.kinds[column] == "link")
    found = (
        [_WORD.findall(as_plain(row[c])[:200].partition("?")[0]) for c in columns] for row in rows
    )
    words = [next(filter(None, its), []) for its in found]
    counts = Counter(word for its in words for word in set(its))
    return [max(its, key=lambda word: (-counts[word], len(word))) for its in words if its]


def _scripts(content: Content) -> list[str]:
    scripts = content.document.root.iter("script") if content.document else ()
    return [text for script in scripts if len(text := script.text or "") > _SLIGHT]


def _may_hold(scripts: list[str], words: list[str], more: float) -> bool:
    """A quick test, since decoding costs several parses: the keys by a word must come often."""
    for text in scripts:
        if any(mark in text[:200] for mark in ENCODED):
            return True
        places = [place for word in words if (place := text.find(word)) >= 0]
        for place in places if 2 * len(places) > len(words) else ():
            keys = _KEY.findall(text, max(place - _NEAR, 0), place)[-2:]
            if all(sum(one.count(key) for one in scripts) > more for key in keys):
                return True
    return False


def _beside(drawn: Table, content: Content) -> Table | None:
    """The records that a script is yet to draw, where the markup has only a slight list."""
    if not _is_slight(drawn):
        return None
    listed = main_list(content.data, content.document)
    if not listed or listed.shown > 1 - MOST or holds(listed.records, drawn):
        return None
    table = table_of(listed, content)
    return table if table and _cells(table) > 2 * _cells(drawn) else None


def _is_slight(table: Table) -> bool:
    texts = [column for column, kind in table.kinds.items() if kind == "text"]
    lengths = (len(as_plain(row[column])) for row in table.rows[:_SLIGHT] for column in texts)
    most = _SLIGHT if len(texts) > 1 else 4 * _SLIGHT
    return all(total <= most for total in accumulate(lengths))


def lists_in_data(content: Content) -> list[RecordList]:
    """The main one first, and then the largest."""
    main = main_list(content.data, content.document)
    lists = [one for data in content.data for one in lists_in(data) if len(one.records) > 1]
    lists.sort(key=lambda one: -sum(map(len, one.records)))
    return [*filter(None, [main]), *(one for one in lists if not main or one.place != main.place)]


def _cells(table: Table) -> int:
    return len(table.rows) * len(table.columns)
