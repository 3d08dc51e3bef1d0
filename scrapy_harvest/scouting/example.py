"""Finding the user's example: its own page, and its row in a list."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from harvest_core.details.links import address_in, record_links
from harvest_core.page.folding import fold
from scrapy_depta.fields.examples import carvings, sightings
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.fields.schema import Wanted, schema_of
from scrapy_depta.items.site.reading import SiteItems
from scrapy_depta.tables import Table
from scrapy_depta.tables.named import candidates_of
from scrapy_harvest.scouting.seen import Seen, folded_text
from scrapy_harvest.site.addresses import name_of_page, path_of, query_of
from scrapy_harvest.site.links import Link
from scrapy_harvest.site.naming import naming_field, short_texts
from scrapy_harvest.site.web import Fetched

#: A record that has this share of the example's values is the example, if none has more.
ENOUGH = 0.6
_CODE_LENGTH, _START_LENGTH = 4, 12


class InList(NamedTuple):
    page: Seen
    table: Table
    row: int
    values: dict[str, Any]
    link: str


class Example:
    """Empty `values` are no example, and are found nowhere."""

    def __init__(self, values: Mapping[str, object], site: str) -> None:
        self.values = dict(values)
        links = (str(v) for n, v in values.items() if meaning_of(Wanted(n)).name == "link")
        self.link = next((urljoin(site, link) for link in links if "/" in link), "")
        short, self.naming = short_texts(values), naming_field(values)
        self.name = short.get(self.naming, "")
        self._name = fold(self.name)
        self._folded = {fold(text) for text in short.values()}
        self.page: Seen | None = None
        self.on_page: set[str] = set()
        self.rows: list[InList] = []
        self._seen: set[Seen] = set()

    @property
    def found(self) -> set[str]:
        return self.on_page.union(*(row.values for row in self._own_rows()))

    @property
    def is_found(self) -> bool:
        return bool(self.values) and len(self.found) >= ENOUGH * len(self.values)

    @property
    def is_whole(self) -> bool:
        return bool(self.values) and len(self.found) == len(self.values)

    @property
    def own_page(self) -> Seen | None:
        return self.page if self.is_found else None

    def row_in(self, table: Table) -> InList | None:
        """Its row in a list of this layout."""
        rows = (one for one in self._own_rows() if one.table.template.place == table.template.place)
        return _best(rows)

    def may_gain_from(self, table: Table | None) -> bool:
        """Whether a list in this layout could show more of it."""
        is_met = self.is_found and (table is None or self.row_in(table))
        return bool(self.values) and not (self.is_whole or is_met)

    @property
    def row(self) -> InList | None:
        return _best(self._own_rows())

    def promise_of(self, link: Link) -> float:
        """By the example's values in its label or its address."""
        if not self.values:
            return 0
        if self.link and name_of_page(link.url) == name_of_page(self.link):
            return 20
        label = fold(link.label)
        last = [
            fold(unquote(part)) for part in (*path_of(link.url)[-1:], *query_of(link.url).values())
        ]
        if self._name and (label == self._name or self._name in last):
            return 12
        is_cut = len(label) >= _START_LENGTH and self._name.startswith(label)
        if len(self._name) >= _CODE_LENGTH and (
            is_cut or any(self._name in x for x in [label, *last])
        ):
            return 6
        return 3 * any(
            len(text) >= _CODE_LENGTH and text in self._folded for text in [label, *last]
        )

    def may_be_in(self, page: Fetched) -> bool:
        return self._name in folded_text(page)

    def is_title_of(self, page: Seen) -> bool:
        return self._name in page.headings

    def look_on(self, page: Seen) -> None:
        if page in self._seen or not self.values:
            return
        self._seen.add(page)
        is_its = _leads_to(self.link, page)
        if not (is_its or self._name in page.text):
            return
        is_titled = bool(self._name) and any(self._name in text for text in page.headings)
        row = None if is_its else self._row_on(page, is_titled=is_titled)
        if row:
            self.rows.append(row)
        elif is_its or (is_titled and not page.is_sought):
            self.try_page(page)

    def try_page(self, page: Seen) -> None:
        """Take it for the example's own, if no page has had more of it."""
        lacking = SiteItems(schema_of(self.values)).study([page.sheet], [self.values])
        carved = (
            name for name in lacking if any(carvings(self.values[name], page.sheet.candidates))
        )
        shown = (set(self.values) - set(lacking)).union(carved)
        linking = (row.values for row in self.rows if _leads_to(row.link, page))
        if len(shown.union(*linking)) >= len(self.found) and (len(shown), -len(page.url)) > (
            len(self.on_page),
            -len(self.page.url if self.page else ""),
        ):
            self.page, self.on_page = page, shown

    def _own_rows(self) -> list[InList]:
        """A row with the same name may be of another record than the page."""
        if self.page is None:
            best = max(self.rows, key=lambda one: len(one.values), default=None)
            return [row for row in self.rows if best and row.link == best.link]
        return [row for row in self.rows if not row.link or _leads_to(row.link, self.page)]

    def _row_on(self, page: Seen, *, is_titled: bool) -> InList | None:
        """A page that has the name as its title is about the record, unless it is a search's."""
        for table in page.tables[:4] if page.is_sought or not is_titled else ():
            found = sightings(self.values, candidates_of(table, is_whole=True), len(table.rows))
            named = [
                n for n, values in enumerate(found) if self.naming in values or not self.naming
            ]
            if not named:
                continue
            number = max(named, key=lambda n: len(found[n]))
            link = address_in(record_links(table.rows_with_links(), None)[number])
            link = "" if link and name_of_page(link) == name_of_page(page.url) else link
            is_enough = len(found[number]) >= ENOUGH * len(self.values)
            if link or is_enough:
                return InList(page, table, number, found[number], link)
        return None


def _best(rows: Iterable[InList]) -> InList | None:
    """In a list that is no answer to our own search, if there is one."""
    return max(rows, key=lambda one: (not one.page.is_sought, len(one.values)), default=None)


def _leads_to(link: str, page: Seen) -> bool:
    own = name_of_page(page.url), name_of_page(page.fetched.visit.asked)
    return bool(link) and name_of_page(link) in own
