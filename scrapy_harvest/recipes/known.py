"""Knowing a record by its address, before its page is fetched."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode, urlsplit

from harvest_core.details.links import address_in
from harvest_core.page.urls import route_of
from scrapy_harvest.site.addresses import (
    ANY,
    Pattern,
    name_of_page,
    path_of,
    query_of,
)

Row = Mapping[str, Any]


class RecordAddresses:
    def __init__(
        self, patterns: Sequence[str], others: Sequence[str] = (), volatile: Sequence[str] = ()
    ) -> None:
        self._patterns, self._others = list(map(Pattern, patterns)), list(map(Pattern, others))
        self._volatile = volatile

    def fit(self, url: str) -> int:
        """As `Pattern.fit`, but one less for an address that is more like another kind's."""
        return self._best(url)[0]

    def bare(self, url: str) -> str:
        """Without the parameters that do not say which record is meant."""
        fit, pattern = self._best(url)
        parts = urlsplit(url)._replace(fragment="")
        if fit < 1 or not pattern:
            return parts.geturl()
        query = query_of(url)
        kept = urlencode({name: query[name] for name in pattern.values}, errors="surrogateescape")
        return parts._replace(path=route_of(url), query=kept).geturl()

    def key(self, url: str) -> str:
        return name_of_page(self.bare(url), self._volatile)

    def tail(self, url: str) -> str:
        """What its addresses in different sections of the site would share."""
        pattern, query = self._best(url)[1], query_of(url)
        names = [n for n, value in pattern.values.items() if ANY in value] if pattern else query
        return " ".join([*path_of(url)[-1:], *(query[name] for name in names)])

    def links_in(self, rows: Sequence[Row]) -> list[str]:
        """Each row's link to its record's page, or nothing if no column has such links."""

        def worth(links: list[str]) -> int:
            return sum(map(self.fit, {link.partition("#")[0] for link in links if link}))

        names = dict.fromkeys(name for row in rows for name in row if name[:1] != "_")
        columns = ([address_in(row.get(name)) for row in rows] for name in names)
        best = max(columns, key=worth, default=[])
        return best if worth(best) > 0 else []

    def _best(self, url: str) -> tuple[int, Pattern | None]:
        steps, query = path_of(url), query_of(url)
        fits = ((pattern.fit(steps, query), pattern) for pattern in self._patterns)
        fit, pattern = max(fits, key=lambda pair: pair[0], default=(0, None))
        other = max((one.fit(steps, query) for one in self._others), default=0)
        if other > fit:
            return fit - 1, None
        return fit, pattern if fit else None
