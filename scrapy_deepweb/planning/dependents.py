"""The options of a select that the page fetches once its parent is chosen.

They are asked for like a page, with a query that fixes the parents and has no option for the select
itself. That is done only where a list has to be split, and once for each parent.
"""

from __future__ import annotations

from harvest_core.forms.widgets import Option

from .answers import Page
from .evidence import Evidence
from .fields import Choice, Query
from .listings import Listing


async def offer_dependents(listing: Listing, evidence: Evidence) -> None:
    for name, choice in _choices(evidence).items():
        is_wanted = choice.parent and not (name in listing.options or listing.query.fixes(name))
        if is_wanted and (options := await _look_up(choice, listing.query, evidence)):
            listing.options = {**listing.options, name: options}


async def try_dependents(query: Query, evidence: Evidence) -> None:
    """Show that each is filled by its parent, and so is rightly empty till then."""
    choices = _choices(evidence)
    offered = {name: choice.options for name, choice in choices.items()}
    for name, choice in choices.items():
        for option in offered.get(choice.parent, ())[-1:]:
            query = query.where(choice.parent, (option.value,))
        if choice.parent:
            offered[name] = await _look_up(choice, query, evidence)


async def _look_up(choice: Choice, query: Query, evidence: Evidence) -> tuple[Option, ...]:
    choices, terms = _choices(evidence), dict(query.terms)
    asked, parent = Query().where(choice.name, ()), choices.get(choice.parent)
    while parent:
        if not isinstance(term := terms.get(parent.name), tuple) or len(term) != 1:
            return ()
        asked, parent = asked.where(parent.name, term), choices.get(parent.parent)
    if asked not in evidence.lookups:
        evidence.lookups[asked] = evidence.listings.asking.fetch(asked, None)
    answer = await evidence.lookups[asked]
    if options := answer.options.get(choice.name, ()) if isinstance(answer, Page) else ():
        evidence.looked_up.add(choice.name)
    return options


def _choices(evidence: Evidence) -> dict[str, Choice]:
    return {field.name: field for field in evidence.fields if isinstance(field, Choice)}
