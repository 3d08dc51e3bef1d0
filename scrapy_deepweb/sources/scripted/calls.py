"""Picking, among a page's exchanges, the one that asks for its list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from harvest_core.data.lists import RecordList, list_at, list_showing
from harvest_core.data.responses import data_of
from harvest_core.data.values import Data, Json, Path, containers
from harvest_core.page import PageError
from harvest_core.page.document import Document
from harvest_core.page.text import text_of
from harvest_core.pager.exchange import Exchange
from harvest_core.pager.submission import Submission
from scrapy_depta.tables import extract

from .merging import replaced
from .unfolding import fold, unfold

_SHOWN = 0.8  # of the texts in a fragment's list


@dataclass(frozen=True)
class Call:
    """One search. Of a request that holds several, only the one that gives the records is kept."""

    request: Json = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    listed: RecordList | None = None
    """None if the answer is markup."""
    is_address: bool = False
    """Whether it is a whole page's, which a browser has to build."""

    @classmethod
    def of_address(cls, sent: Submission) -> Call:
        return cls(unfold(sent), is_address=True)

    @property
    def url(self) -> str:
        return fold(self.request).url


def call_showing(exchanges: Sequence[Exchange], page: Document) -> Call | None:
    """The latest of those whose answers hold the records that the page shows."""
    answers = list(_answers(exchanges))[::-1]
    if listed := list_showing([data for _, data in answers if data], page):
        exchange = next(one for one, data in answers if data is listed.data)
        calls = [call for call in _calls(exchange, listed.data, listed) if call.listed]
        if own := next((c for c in calls if c.listed and c.listed.records == listed.records), None):
            return replace(own, listed=listed)  # the other searches may have counted facets
        return Call(unfold(exchange.sent), exchange.sent.headers, listed)
    shown = " ".join(text_of(page.root).split())
    for exchange, _ in answers:
        with suppress(PageError):
            table = extract(exchange.text, url=exchange.sent.url)
            rows = table.rows if table and not table.listed else ()
            texts = [r[c] for r in rows for c in r if table and table.kinds[c] == "text" and r[c]]
            if texts and sum(str(text) in shown for text in texts) >= _SHOWN * len(texts):
                return Call(unfold(exchange.sent), exchange.sent.headers)
    return None


def call_like(base: Call, exchanges: Sequence[Exchange]) -> Call | None:
    """The latest of those that keep most of the first request, and answer with such a list."""
    found = []
    for exchange, data in _answers(exchanges):
        if base.listed and data:
            found += [c for c in _calls(exchange, data, base.listed) if _has_such_records(c, base)]
        elif not base.listed and (request := unfold(exchange.sent))["path"] == base.request["path"]:
            found.append(Call(request, exchange.sent.headers))
    known = set(leaves(base.request))
    own = [call for call in reversed(found) if call.request["site"] == base.request["site"]]
    return max(own, key=lambda call: len(known.intersection(leaves(call.request))), default=None)


def leaves(value: Json) -> Iterator[tuple[Path, Json]]:
    for path, whole in containers(value):
        for key, part in whole.items() if isinstance(whole, dict) else enumerate(whole):
            if not isinstance(part, dict | list):
                yield (*path, key), part


def _answers(exchanges: Sequence[Exchange]) -> Iterator[tuple[Exchange, Data | None]]:
    for exchange in exchanges:
        with suppress(PageError):
            if exchange.may_be_repeated and exchange.text.strip():
                yield exchange, data_of(exchange.text)


def _calls(exchange: Exchange, data: Data, model: RecordList) -> Iterator[Call]:
    """An array of searches is answered by an array of as many results."""
    request = unfold(exchange.sent)
    parts = [(request, data)]
    way = next((model.path[:n] for n, step in enumerate(model.path) if type(step) is int), None)
    results = dict(containers(data.value)).get(way) if way is not None else None
    for path, searches in containers(request) if isinstance(results, list) else ():
        assert way is not None and results is not None
        is_as_long = isinstance(searches, list) and len(searches) == len(results)
        if is_as_long and all(isinstance(search, dict | list) for search in searches):
            parts = [
                (replaced(request, path, [a]), replace(data, value=replaced(data.value, way, [b])))
                for a, b in zip(searches, results, strict=True)
            ]
            break
    for search, answer in parts:
        yield Call(search, exchange.sent.headers, list_at([answer], model.place))


def _has_such_records(call: Call, base: Call) -> bool:
    """Suggestions under a search box may stand in the same place, and have few of their keys."""
    if not (call.listed and base.listed):
        return False
    keys = base.listed.records[0].keys()
    return all(2 * len(keys & one.keys()) >= len(keys) for one in call.listed.records[:1])
