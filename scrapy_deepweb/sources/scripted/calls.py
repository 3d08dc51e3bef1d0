"""Picking, among a page's exchanges, the one that asks for its list."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from harvest_core.data.facets import Facet, facets_beside
from harvest_core.data.lists import RecordList, list_at, list_showing
from harvest_core.data.responses import data_of
from harvest_core.data.values import Data, Json, Path, containers, parts_of
from harvest_core.page import PageError
from harvest_core.page.document import Document
from harvest_core.page.text import caption_of
from harvest_core.pager.exchange import Exchange
from harvest_core.pager.submission import Submission
from harvest_core.secrets import looks_random
from scrapy_depta.tables import Table, extract

from .controls import without_count
from .merging import replaced
from .unfolding import PAIRS, fold, unfold

_KEYS_OF_AN_OPTION = 4
_MOST = 0.8
_API_KEY = re.compile(r"(?i)(.*[_-])?key|app_?(id|key)|client_?id")


@dataclass(frozen=True)
class Call:
    """One search. Of a request that holds several, only the one that gives the records is kept."""

    request: Json = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    listed: RecordList | None = None
    """None if the answer is markup."""
    facets: Sequence[Facet] = ()
    is_address: bool = False
    """Whether it is a whole page's, which a browser has to build."""

    @classmethod
    def of_address(cls, sent: Submission) -> Call:
        return cls(unfold(sent), is_address=True)

    @property
    def url(self) -> str:
        return fold(self.request).url

    @property
    def keys(self) -> list[str]:
        """In a search, a random `key` is the API's. In a link it could be a record's own."""
        pairs = self.request["query"][PAIRS].items()
        named = (str(one) for name, its in pairs if _API_KEY.fullmatch(name) for one in its)
        return list(filter(looks_random, named))


def call_showing(exchanges: Sequence[Exchange], page: Document) -> Call | None:
    """The latest of those whose answers hold the records that the page shows."""
    answers = list(_answers(exchanges))[::-1]
    main = extract(page)
    found = [data for _, data in answers if data]
    while (whole := list_showing(found, page)) and _are_options(whole, page):
        found.remove(whole.data)
    if whole and not _is_aside(whole, main):
        exchange = next(one for one, data in answers if data is whole.data)
        searches = {data: request for request, data in _searches(exchange, whole.data, whole)}
        if listed := list_showing(searches, page):
            facets = tuple(facets_beside(whole))  # another of its searches may have counted them
            return Call(searches[listed.data], exchange.sent.headers, listed, facets)
    for exchange in (exchange for exchange, data in answers if main and not data):
        with suppress(PageError):
            texts = _texts_of(extract(exchange.text, url=exchange.sent.url))
            if 2 * len(texts & _texts_of(main)) > len(texts):
                return Call(unfold(exchange.sent), exchange.sent.headers)
    return None


def call_like(base: Call, exchanges: Sequence[Exchange]) -> Call | None:
    """The latest of those that keep most of the first request, and answer with such a list."""
    found = []
    for exchange, data in _answers(exchanges):
        if base.listed and data:
            for request, answer in _searches(exchange, data, base.listed):
                listed = list_at([answer], base.listed.place)
                if listed and _has_such_records(listed, base.listed):
                    found.append(Call(request, exchange.sent.headers, listed))
        elif not base.listed and (request := unfold(exchange.sent))["path"] == base.request["path"]:
            found.append(Call(request, exchange.sent.headers))
    known = set(leaves(base.request))
    own = [call for call in reversed(found) if call.request["site"] == base.request["site"]]
    return max(own, key=lambda call: len(known.intersection(leaves(call.request))), default=None)


def leaves(value: Json) -> Iterator[tuple[Path, Json]]:
    for path, whole in containers(value):
        for key, part in parts_of(whole):
            if not isinstance(part, dict | list):
                yield (*path, key), part


def _answers(exchanges: Sequence[Exchange]) -> Iterator[tuple[Exchange, Data | None]]:
    for exchange in exchanges:
        with suppress(PageError):
            if exchange.may_be_repeated and exchange.text.strip():
                yield exchange, data_of(exchange.text)


def _searches(exchange: Exchange, data: Data, model: RecordList) -> list[tuple[Json, Data]]:
    """Each with its answer. An array of searches is answered by an array of as many results."""
    request = unfold(exchange.sent)
    way = next((model.path[:n] for n, step in enumerate(model.path) if type(step) is int), ())
    results = dict(containers(data.value)).get(way) if int in map(type, model.path) else None
    for path, searches in containers(request):
        if not (isinstance(searches, list) and isinstance(results, list)):
            continue
        if len(searches) == len(results) and all(isinstance(s, dict | list) for s in searches):
            return [
                (replaced(request, path, [a]), replace(data, value=replaced(data.value, way, [b])))
                for a, b in zip(searches, results, strict=True)
            ]
    return [(request, data)]


def _are_options(listed: RecordList, page: Document) -> bool:
    """Whether it is a list of values, with which a script has filled a control."""
    labels = {without_count(caption_of(one)) for one in page.root.iter("option", "label")}
    small = (one.values() for one in listed.records if len(one) <= _KEYS_OF_AN_OPTION)
    named = {value for values in small for value in values if isinstance(value, str)} & labels
    return len(named) >= _MOST * len(listed.records) and len(named) > 1


def _is_aside(listed: RecordList, main: Table | None) -> bool:
    """Whether the page has a longer list of other records, as it has beside its recommendations."""
    if not main or len(main.rows) <= listed.length or "link" not in main.kinds.values():
        return False
    own = {value for _, value in leaves(listed.records) if isinstance(value, str)}
    texts = (_texts_of(main.only([number])) for number in range(len(main.rows)))
    return 2 * sum(not own.isdisjoint(row) for row in texts) < len(main.rows)


def _texts_of(table: Table | None) -> set[str]:
    columns = [column for column, kind in table.kinds.items() if kind == "text"] if table else []
    return {str(row[c]) for row in (table.rows if table else ()) for c in columns if row[c]}


def _has_such_records(listed: RecordList, model: RecordList) -> bool:
    """Suggestions under a search box may stand in the same place, and have few of their keys."""
    keys = model.records[0].keys()
    return all(2 * len(keys & one.keys()) >= len(keys) for one in listed.records[:1])
