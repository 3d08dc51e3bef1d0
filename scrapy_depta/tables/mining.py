"""From a page's markup to its tables: rank the proposals, then align the chosen ones."""

from __future__ import annotations

from itertools import product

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
from scrapy_depta.tables.content import Content
from scrapy_depta.tables.hints import FOLDS, Hint
from scrapy_depta.tables.markup_template import MarkupTemplate
from scrapy_depta.tables.template import Table


@collector_paused()
def main_in_markup(content: Content, *, guesses: bool = True) -> Table | None:
    """Where fields are named, no time need go on `guesses` at the columns' meanings."""
    if (document := content.document) is None:
        return None
    ranked = rank(Survey(Tree().build(document.root, menus=False)))
    if not ranked:
        return None
    best = list_beside_menus(list_beside_facets(ranked[0]))
    recut = at_its_level(best)
    is_main = is_main_list(best) or (recut is not best and is_main_list(recut))
    table = table_of(recut, content, guesses) if is_main else None
    is_none = table and (_are_unalike(table) or is_consolation(table.elements, document))
    return None if is_none else table


def _are_unalike(table: Table) -> bool:
    """Whether a few blocks, such as those of a footer, fill many columns and share hardly any."""
    if len(table.rows) > 3 or len(table.columns) < 15:
        return False
    shared = sum(sum(bool(row[column]) for row in table.rows) > 1 for column in table.columns)
    return 8 * shared < len(table.columns)


@collector_paused()
def all_in_markup(content: Content) -> list[Table]:
    """Best first. No two share any text."""
    tables = []
    used: set[int] = set()
    for entry in _every_list(content):
        records = entry.proposal.records(entry.proposal.cut())
        pieces = {i for r in records for node in r.children for i in range(node.start, node.end)}
        if used.isdisjoint(pieces) and (table := table_of(entry, content)):
            used |= pieces
            tables.append(table)
    return tables


def _every_list(content: Content) -> list[Ranked]:
    if (document := content.document) is None:
        return []
    ranked = rank(Survey(Tree().build(document.root)), every_list=True)
    if ranked and (recut := at_its_level(ranked[0])) is not ranked[0]:
        ranked.insert(0, recut)
    return ranked


def hinted_in_markup(content: Content, hint: Hint) -> Table | None:
    for fold, entry in product(FOLDS, _every_list(content)):
        if hint.may_be_in(entry.proposal.records(entry.proposal.cut()), fold):
            table = table_of(entry, content)
            if table and (chosen := hint.select(table, fold)):
                return chosen
    return None


def table_of(ranked: Ranked, content: Content, guesses: bool = True) -> Table | None:
    found = settle(ranked.proposal, ranked.survey)
    if found is None:
        return None
    template = MarkupTemplate(
        found.region,
        found.alignment.root,
        found.required,
        headers=header_names(header_rows(found.records)),
        heading=find_heading(found.records),
    )
    table = template.tabulate(found, content, guesses)
    return table if table.rows else None
