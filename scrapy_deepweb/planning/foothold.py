"""Finding a first list on a site that shows none for a broad search.

The fields are untested and no row has been seen, so the query is narrowed blindly, depth first. The
list only serves to test the fields: the walk then starts from the broadest query as usual.
"""

from __future__ import annotations

from collections.abc import Sequence

from .fields import Filter, Query
from .listings import Listing, Listings
from .narrowing import blind_parts

MAX_QUERIES = 80
ENOUGH_ROWS = 8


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
            due += reversed(blind_parts(listing.query, filters))
        elif len(listing.numbers) > len(longest.numbers if longest else ()):
            longest = listing
    if longest:
        listings.forget_blanks()
    return longest
