"""The source of a site's titles, which a page by itself may have mistaken."""

from __future__ import annotations

from collections import Counter

from harvest_core.page.folding import fold
from scrapy_depta.items.site.aliases import MOST, varies
from scrapy_depta.items.site.columns import MIN_PAGES, SURE_PAGES, Columns


def title_source(columns: Columns) -> str:
    if len(columns.pages) < MIN_PAGES:
        return "heading"
    slots = [source for source in columns.usual if columns.first(source)[0].place(source)]
    if varies(columns.texts("heading")):
        inner = (source for source in slots if _is_heading_itself(columns, source))
        return next(inner, None) or _usual_heading(columns)
    signs = {s: columns.share(s, "in_page_title") + columns.share(s, "subheading") for s in slots}
    titled = [source for source in slots if signs[source] >= MOST]
    return max(titled, key=lambda s: signs[s] + columns.share(s, "near_title"), default="heading")


def _is_heading_itself(columns: Columns, source: str) -> bool:
    """Whether it opens the headings, and the rest never changes, or `<title>` lacks it."""
    rests, untitled = [], 0
    for page in columns.pages:
        place, heading = page.place(source), page.place("heading")
        if place and heading and place.boxes[0].start == heading.boxes[0].start:
            own, whole, title = (str(page.value(s)) for s in (source, "heading", "page title"))
            rests.append(whole.removeprefix(own))
            untitled += fold(title).startswith(fold(own)) and fold(whole) not in fold(title)
    is_constant = len(set(rests)) == 1 and bool(rests[0])
    return len(rests) >= MOST * len(columns.pages) and (is_constant or 2 * untitled > len(rests))


def _usual_heading(columns: Columns) -> str:
    """Where most pages have it, if the others have that place too, and took another."""
    pages = columns.pages
    found = Counter(page.aliases["heading"][None] for page in pages if page.place("heading"))
    for source, count in found.most_common(1):
        is_usual = len(pages) > count >= SURE_PAGES and 2 * count > len(pages)
        if is_usual and "." in source and all(page.get(source) for page in pages):
            return source
    return "heading"
