"""Choosing the search that a start page offers: its form, its filter links, or both as one."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from harvest_core.page import PageError
from harvest_core.page.document import Document, ParsedResponse, read_document
from harvest_core.page.text import caption_of
from harvest_core.page.vocabulary import NOTHING
from harvest_core.page.words import to_words
from harvest_core.pager.links.choice import next_link
from harvest_core.pager.sending import Form
from scrapy_depta.series.faults import records_of
from scrapy_depta.tables import Table, extract

from .addresses import Address
from .facets import Facet, Facets, is_for_looks
from .finding import FormError, OversizedFormError, choose_form
from .hints import Hints
from .link_search import adds_to_form, is_filter, link_search
from .roles import control_names, group_controls, is_order
from .search import Search
from .search_form import choose_search_form

_LIKE_AN_OPTION = re.compile(r"\S{1,3}|.{1,40}\(\d[\d,.]*\)")


def choose_search(
    response: ParsedResponse, hints: Hints, resumed: Collection[str] | None = None
) -> Search:
    """`resumed` names the fields of the crawl that is resumed. Raises `FormError`, `HintError`."""
    try:
        form, refusal = choose_form(response, hints), None
    except FormError as error:
        if hints.form or isinstance(error, OversizedFormError):
            raise
        form, refusal = None, error
    try:
        document = read_document(response)
        table = _list_in(document)
    except PageError:  # a form may be read where a list cannot
        return choose_search_form(response, hints)
    facets = Facets(document, records_of(table) if table else [])
    found = [f for f in facets.found if f.name in hints.named or not is_for_looks(f)]
    is_empty_list = found and NOTHING.search(to_words(caption_of(document.root)))
    if refusal and not (table or is_empty_list or any(facet.is_evident for facet in found)):
        raise refusal

    if form and _asks(form, facets.here):
        inputs = control_names(form.widgets)
        found = [facet for facet in found if inputs.isdisjoint(facet.parameters)]
        if _has_choices(form) or not table:
            found = list(filter(adds_to_form, found))
    elif form and table and _gives_way(form, hints, resumed) and _are_better(found, document):
        form = None
    elif form and form.method == "GET":  # its results may have links
        found = []
    elif form:
        return choose_search_form(response, hints)
    search = link_search(response.url, facets, found, form, hints)
    if resumed is not None:  # the stored answers know nothing of any other field
        new = {field.name for field in search.fields}.difference(resumed)
        found = [facet for facet in found if facet.name not in new]
        search = link_search(response.url, facets, found, form, hints)
    return replace(search, opens_with_results=bool(table and (found or not form)))


def _list_in(document: Document) -> Table | None:
    """On a page that shows no records until a link is chosen, the links pass for its list."""
    if table := extract(document):
        texts = [" ".join(map(caption_of, row)) for row in table.elements]
        if texts and all(map(_LIKE_AN_OPTION.fullmatch, texts)) and not next_link(document):
            return None
    return table


def _asks(form: Form, here: Address) -> bool:
    there = Address.of(form.action)
    return form.method == "GET" and (there.site, there.steps) == (here.site, here.steps)


def _has_choices(form: Form) -> bool:
    """Whether it is more than a box for keywords."""
    controls = group_controls(form.widgets)
    return len([control for control in controls if not is_order(control)]) > 1


def _gives_way(form: Form, hints: Hints, resumed: Collection[str] | None) -> bool:
    inputs = control_names(form.widgets)
    is_named = hints.form or hints.button or inputs & {*hints.named, *(resumed or ())}
    return not (is_named or _has_choices(form))


def _are_better(facets: Sequence[Facet], document: Document) -> bool:
    """Whether the list is more than a few featured rows, and has real filters."""
    filters = [facet for facet in facets if len(facet.links) > 1 and is_filter(facet)]
    return any(facet.is_evident for facet in filters) or bool(filters and next_link(document))
