"""Finding a first list on a site that shows none for a broad search.

The fields are untested and no row has been seen, so the query is narrowed blindly, depth first. The
list only serves to test the fields: the walk then starts from the broadest query as usual.
"""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase

from . import ranges
from .fields import Choice, Filter, Query, Range
from .listings import Listing, Listings

MAX_QUERIES = 80
ENOUGH_ROWS = 8
MAX_LETTERS = 3


async def find_foothold(
    root: Query, filters: Sequence[Filter], listings: Listings
) -> Listing | None:
    """A list below `root` with enough rows, else the longest met, read to its end."""
    due, longest = [root], None
    for _ in range(MAX_QUERIES):
        if not due or (longest and len(longest.numbers) >= ENOUGH_ROWS):
            break
        listing = await listings.read(due.pop())
        if listing.withheld:
            due += reversed(_narrower(listing.query, filters))
        elif len(listing.numbers) > len(longest.numbers if longest else ()):
            longest = listing
    if longest:
        listings.forget_blanks()
    return longest


def _narrower(query: Query, filters: Sequence[Filter]) -> list[Query]:
    """The parts of the first field that is still open; choices are the surest to work."""
    for field in sorted(filters, key=lambda f: (not isinstance(f, Choice), query.fixes(f.name))):
        name = field.name
        if isinstance(field, Choice):
            if field.options and not query.fixes(name):
                return [query.where(name, (option.value,)) for option in field.options]
        elif isinstance(field, Range):
            if ranges.can_cut(field, span := query.span(field)):
                cut = ranges.cut_at_stops(field, span, 2) if field.stops else None
                # Open-ended data lies above the first cut more often than below it.
                return [query.where(name, s) for s in reversed(cut or ranges.halve(field, span))]
        elif len(typed := query.typed(field)) < MAX_LETTERS:
            return [query.where(name, typed + letter) for letter in ascii_lowercase]
    return []
