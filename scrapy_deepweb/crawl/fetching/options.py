"""Fetching the options of dependent selects, as the form's page would."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy.http import TextResponse

from harvest_core.page import PageError
from harvest_core.pager.parameters import parameters_of, with_parameters
from harvest_core.rendering import explorer, findings_of, rendered
from scrapy_deepweb.planning import Choice, Field, Option, Query
from scrapy_deepweb.sources.lookups import MARK, Lookup, dependent_selects, is_safe, lookups_of
from scrapy_deepweb.sources.option_lists import options_in

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.http import Response

    from harvest_core.pager.exchange import Exchange
    from harvest_core.rendering import Tab
    from scrapy_deepweb.sources import SearchForm

    from .source import Source

logger = logging.getLogger(__name__)

_META = "deepweb_selects"
_PARENTS_TRIED = 3
_VALUES = "s => [...document.querySelector(s)?.options ?? []].map(o => o.value).filter(Boolean)"


class OptionFetching:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._learnt: dict[str, Lookup] | None = None
        self._lookups: dict[str, list[Lookup]] = {}
        self._proven: dict[str, int] = {}

    @property
    def _form(self) -> SearchForm | None:
        return self._source.search.form if self._source.search else None

    def exploring_request(self) -> Request | None:
        """For the form's page once more, to see in the browser what choosing a parent sends."""
        selects = list(dependent_selects(self._form)) if self._form else []
        if self._learnt is not None or not (selects and self._source.renders):
            return None
        self._learnt = {}
        request = rendered(self._source.form_request(), choose_parents)
        request.meta[_META] = {child.name: [p.name for p in parents] for child, parents in selects}
        return request

    def learn(self, explored: Response) -> None:
        self._learnt = findings_of(explored) or {}

    def fields(self) -> list[Field]:
        """The source's, where each select that can be looked up names its parent."""
        self._lookups = lookups_of(self._form) if self._form else {}
        self._lookups |= {name: [lookup] for name, lookup in (self._learnt or {}).items()}
        return [
            replace(field, parent=self._lookups[field.name][0].parent)
            if isinstance(field, Choice) and field.name in self._lookups
            else field
            for field in self._source.fields
        ]

    def request_for(self, query: Query, name: str, guess: int) -> Request:
        assert self._form
        return self._source.script_request(self._lookups[name][guess].request(self._form, query))

    def read(self, response: Response, name: str, guess: int) -> tuple[Option, ...]:
        if not (isinstance(response, TextResponse) and self._form):
            return ()
        try:
            options = self._form.dependent_options(response).get(name)
            options = options or options_in(response, name, self._lookups[name][guess].value_key)
        except PageError as error:
            logger.warning("Cannot read the options of %s: %s", name, error)
            return ()
        if options:
            self._proven[name] = guess
        return options

    def guesses(self, name: str) -> tuple[int, ...]:
        """The ways to try in turn. Once one has brought options, it is the only one."""
        proven = self._proven.get(name)
        return tuple(range(len(self._lookups[name]))) if proven is None else (proven,)


@explorer
async def choose_parents(tab: Tab) -> dict[str, Lookup]:
    learnt: dict[str, Lookup] = {}
    try:
        for child, parents in tab.request.meta[_META].items():
            for parent in parents[:_PARENTS_TRIED]:
                if child not in learnt and (lookup := await _try_parent(tab, parent, child)):
                    learnt[child] = lookup
    except Exception as error:  # the result pages may still offer the options
        logger.warning("The selects at %s could not be tried: %r", tab.request.url, error)
    return learnt


async def _try_parent(tab: Tab, parent: str, child: str) -> Lookup | None:
    outer, inner = (
        'select[name="{}"]'.format(name.replace('"', r"\"")) for name in (parent, child)
    )
    if not (values := await tab.evaluate(_VALUES, outer)):
        return None
    exchanges = await tab.select(outer, values[-1])
    offered = await tab.evaluate(_VALUES, inner)
    lookups = (_lookup_in(one, parent, values[-1], child, offered) for one in exchanges)
    return next(filter(None, lookups), None) if offered else None


def _lookup_in(
    exchange: Exchange, parent: str, value: str, child: str, offered: list[str]
) -> Lookup | None:
    """If the request holds the parent's value, and its answer the options that came."""
    own = re.compile(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])")
    texts = {place: str(given) for place, given in parameters_of(exchange.sent).items()}
    places = [place for place, text in texts.items() if text == value]
    places = places or [place for place, text in texts.items() if own.search(text)]
    if not (places and exchange.may_be_repeated and is_safe(exchange.sent)):
        return None
    place = max(reversed(places), key=lambda one: parent in str(one[-1]))
    sample = with_parameters(exchange.sent, {place: own.sub(MARK, texts[place])})
    answer = TextResponse(exchange.sent.url, body=exchange.text, encoding="utf-8")
    for key in ("", *dict.fromkeys(re.findall(r'"(\w+)"\s*:', exchange.text[:2000]))):
        if offered[-1] in (option.value for option in options_in(answer, child, key)):
            return Lookup(parent, sample, key)
    return None
