"""All that one page says of its subject, as candidates with one value each.

What is shown and what is stated bear each other out, as cues: "stated" (it is for machines),
"shown_too" (and readers see it, close to the title), "stated_too", "agreed" (several sources state
it), "in_page_title", "like_title", "site_name", "of_offer" and "on_site" (a link that stays there).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from harvest_core.page.document import Document, Source
from harvest_core.page.folding import fold, words
from harvest_core.page.kinds import DATE, PRICE, kind_of
from harvest_core.page.obstacles import Obstacle, obstacle_on
from harvest_core.page.text import language_of
from harvest_core.page.urls import site_of
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.values.times import days_in
from scrapy_depta.items.shown.candidates import shown_on
from scrapy_depta.items.shown.places import Place
from scrapy_depta.items.stated.candidates import stated_in
from scrapy_depta.items.titles import is_site, site_names
from scrapy_depta.tables.content import Content, read_content


@dataclass(frozen=True, eq=False)
class Sheet:
    """It holds no part of the parsed page. Like pages of a site have the same sources."""

    url: str
    language: str
    candidates: list[Candidate]  # no two have the same source
    places: Mapping[str, Place] = field(default_factory=dict)  # of what is shown, by source
    obstacle: Obstacle | None = None  # as it would be, if it proves to have no record


def read_sheet(source: Source | Content, url: str | None = None) -> Sheet:
    """Raises `PageError`."""
    content = read_content(source, url)
    if (document := content.document) is None:
        stated = [replace(one, cues={**one.cues, "stated": 1.0}) for one in stated_in(content)]
        return Sheet(content.url, "", stated)
    shown, places = shown_on(document)
    candidates = _compared(shown, stated_in(content), document)
    obstacle = obstacle_on(document.root)
    return Sheet(content.url, language_of(document.root), candidates, places, obstacle)


def _compared(shown: list[Candidate], stated: list[Candidate], page: Document) -> list[Candidate]:
    site, host = site_names(page), site_of(page.url)
    keys = {one: _key(one.values[0]) for one in (*shown, *stated)}
    closeness: defaultdict[str, float] = defaultdict(float)
    for one in shown:
        closeness[keys[one]] = max(closeness[keys[one]], one.cues.get("near_title", 0.0), 0.2)
    origins: defaultdict[str, set[str]] = defaultdict(set)
    for one in stated:
        origins[keys[one]].add(one.source.partition(" ")[0])
    heading = next((keys[one] for one in shown if one.source == "heading"), "")
    title = "".join(keys[one] for one in shown if one.source in ("heading", "page title"))

    def weighed(one: Candidate, cues: dict[str, float]) -> Candidate:
        key = keys[one]
        cues = cues if len(key) > 1 else {"stated": cues.get("stated", 0.0)}
        cues["in_page_title"] = float(len(key) > 2 and key in title)
        is_copy = one.source != "heading" and key in heading and 2 * len(key) > len(heading)
        cues["like_title"] = float(is_copy)
        cues["on_site"] = float(one.kind == "link" and site_of(str(one.values[0])) == host)
        cues["site_name"] = float(one.kind == "text" and is_site(key, site))
        return replace(one, cues={**one.cues, **{name: n for name, n in cues.items() if n}})

    return [
        *(weighed(one, {"stated_too": float(bool(origins[keys[one]]))}) for one in shown),
        *(
            weighed(
                one,
                {
                    "stated": 1.0,
                    "of_offer": float(one.source.startswith("schema offers.")),
                    "shown_too": closeness[keys[one]],
                    "agreed": min(len(origins[keys[one]]) - 1, 2) / 2,
                },
            )
            for one in stated
        ),
    ]


def _key(value: object) -> str:
    """The same for two spellings of a value."""
    text = " ".join(map(str, value[:5])) if isinstance(value, list) else str(value)
    if (kind := kind_of(text := text[:200])) == DATE and (days := days_in(text)):
        return str(min(days[0].readings.values(), default=text))
    if kind == PRICE:
        return next((word for word in words(text) if word.isdecimal()), "")
    return fold(text)
