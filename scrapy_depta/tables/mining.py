"""From a page to its tables: rank the proposals, then align the chosen ones."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product

from harvest_core.errors import HintError
from harvest_core.page.document import Document, Source, read_document
from harvest_core.page.tree import Tree
from scrapy_depta.records.consolation import is_consolation
from scrapy_depta.records.facets import list_beside_facets
from scrapy_depta.records.headers import header_names, header_rows
from scrapy_depta.records.levels import at_its_level
from scrapy_depta.records.listness import is_main_list
from scrapy_depta.records.menus import list_beside_menus
from scrapy_depta.records.ranking import Ranked, rank
from scrapy_depta.records.sections import find_heading
from scrapy_depta.records.settling import settle
from scrapy_depta.records.survey import Survey
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.hints import FOLDS, Hint
from scrapy_depta.tables.template import Table, Template


@collector_paused()
def extract(
    source: Source,
    *,
    url: str | None = None,
    containing: str = "",
    example: Mapping[str, object] | None = None,
) -> Table | None:
    """The page's main list, or None if it has none.

    `containing` chooses the list that has this text instead. `example`, one record as it stands on
    the page, also chooses and names the columns. If no list has them, `HintError` is raised.
    """
    document = read_document(source, url)
    if hint := Hint(containing, example or {}):
        return _hinted(document, hint)
    ranked = rank(Survey(Tree().build(document.root, menus=False)))
    if not ranked:
        return None
    best = list_beside_menus(list_beside_facets(ranked[0]))
    recut = at_its_level(best)
    is_main = is_main_list(best) or (recut is not best and is_main_list(recut))
    table = table_of(recut, document) if is_main else None
    return None if table and is_consolation(table.elements, document) else table


@collector_paused()
def extract_all(source: Source, *, url: str | None = None) -> list[Table]:
    """Every list on the page, best first. No two share any text."""
    document = read_document(source, url)
    tables = []
    used: set[int] = set()
    for entry in _every_list(document):
        records = entry.proposal.records(entry.proposal.cut())
        pieces = {i for r in records for node in r.children for i in range(node.start, node.end)}
        if used.isdisjoint(pieces) and (table := table_of(entry, document)):
            used |= pieces
            tables.append(table)
    return tables


def _every_list(document: Document) -> list[Ranked]:
    ranked = rank(Survey(Tree().build(document.root)), every_list=True)
    if ranked and (recut := at_its_level(ranked[0])) is not ranked[0]:
        ranked.insert(0, recut)
    return ranked


def _hinted(document: Document, hint: Hint) -> Table:
    for fold, entry in product(FOLDS, _every_list(document)):
        if hint.may_be_in(entry.proposal.records(entry.proposal.cut()), fold):
            table = table_of(entry, document)
            if table and (chosen := hint.select(table, fold)):
                return chosen
    raise HintError(f"no list on the page has {hint}")


def table_of(ranked: Ranked, document: Document) -> Table | None:
    found = settle(ranked.proposal, ranked.survey)
    if found is None:
        return None
    template = Template(
        found.region,
        found.alignment.root,
        found.required,
        headers=header_names(header_rows(found.records)),
        heading=find_heading(found.records),
    )
    table = template.tabulate(found, document)
    return table if table.rows else None
