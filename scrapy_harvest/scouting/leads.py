"""Which link the scout opens next: one that may show a type of page that it has not seen."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log2, log10

from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from scrapy_deepweb.sources.addresses import first_page
from scrapy_harvest.scouting.seen import API, FEED, Seen
from scrapy_harvest.site.addresses import is_below, names_in, path_of, query_of, shape_of_step
from scrapy_harvest.site.links import Lane, Link

#: A lead that promises less is not worth a request.
FLOOR = -6.5
_MOST_FOR_REPEATS = 4.5
_INVITING = any_of(
    stems="catalog katalog categor kategor archiv director explor brows list product produkt "
    "search",
    words="all alle tous todos tutti index shop store a_z",
)
_DULL = any_of(
    stems="privacy datenschutz impress imprint contact kontakt licen cookie disclaim conditions",
    words="about terms help faq legal account my settings preferences print rss feed",
)
_COUNT = re.compile(r"(?:^|[\s(\[])(\d[\d,.]{0,8})[)\]]?$|^(\d{1,7}) \D")


@dataclass(frozen=True, eq=False)
class Lead:
    link: Link
    lane: Lane
    source: Seen | None
    #: What it promises by itself, and the tool that its label names.
    promise: float
    tool: tuple[str, str]
    size: int  # of its lane on its page


def lead_of(link: Link, lane: Lane, source: Seen | None, size: int) -> Lead:
    label, steps = to_words(link.label), path_of(link.url)
    words = f"{label} {to_words(' '.join(steps[-1:]))}" if len(label.split()) < 4 else ""
    promise = bool(_INVITING.search(words)) - 2.0 * bool(_DULL.search(words))
    promise -= 0.4 * len(names_in(link.url)) + 3 * link.is_discouraged
    if count := _COUNT.search(link.label):
        number = int(re.sub(r"\D", "", count[1] or count[2]))
        promise += min(log10(number + 1), 2.5) if number else -1
    if source:
        promise -= 0.5 * source.depth + 2 * source.is_a_tool
        if steps == path_of(source.url) and _is_a_view(link.url, source.url):
            promise -= 3
        if link.url == source.next_url or first_page(link.url) != link.url:
            promise -= 6  # a later page is built as the first is
    tool = link.place, re.sub(r"[\d ]+", " ", label).strip()
    return Lead(link, lane, source, promise, tool, size)


def _is_a_view(url: str, page: str) -> bool:
    """Where one script serves all pages, a link to another page drops some of the query."""
    own, its = query_of(url), query_of(page)
    return bool(own) and its.items() <= own.items() and bool(path_of(url) or its)


class Choice:
    """Learns from each page that was opened how much the leads like it are worth."""

    def __init__(self) -> None:
        self._visits: Counter[Lane] = Counter()
        self._repeats: Counter[Lane] = Counter()
        self._tools: Counter[tuple[str, str]] = Counter()
        self._paths: set[str] = set()

    def worth(self, lead: Lead) -> float:
        visits, worth = self._visits[lead.lane], lead.promise
        if lead.lane.place in (FEED, API):  # every page may have its own
            return (
                worth
                - 1
                - 4 * sum(n for lane, n in self._visits.items() if lane.place == lead.lane.place)
            )
        if not (visits or lead.link.is_aside):
            worth += 0.6 * log2(min(lead.size, 64))
        elif lead.source and not lead.source.depth:  # the start page's menus are the site's map
            worth += 0.5
        worth -= min(1.5 * self._repeats[lead.lane], _MOST_FOR_REPEATS) + 0.2 * visits
        worth -= 3 * (path_without_query(lead.link.url) in self._paths)
        return worth - (2 * self._tools[lead.tool] if lead.tool[1] else 0)

    def best(self, leads: Sequence[Lead], bonus: Callable[[Lead], float], most: int) -> list[Lead]:
        """No two of one lane, since the first may show that the second is needless."""
        ranked = sorted(((self.worth(one) + bonus(one), one) for one in leads), key=lambda p: -p[0])
        chosen: dict[Lane, Lead] = {}
        for worth, lead in ranked:
            if len(chosen) == most or worth < max(FLOOR, ranked[0][0] - 2):
                break
            if all(lead.link.url != other.link.url for other in chosen.values()):
                chosen.setdefault(lead.lane, lead)
        return list(chosen.values())

    def note_page(self, url: str) -> None:
        self._paths.add(path_without_query(url))

    def note(self, lead: Lead, *, is_new: bool) -> None:
        self._visits[lead.lane] += 1
        self._repeats[lead.lane] += not is_new
        self._tools[lead.tool] += 1


def path_without_query(url: str) -> str:
    """The whole address if a query names the page, as it does after a script's name."""
    steps = path_of(url)
    return (
        url
        if not steps or "*" not in shape_of_step(steps[-1]) + "*" * steps[-1].isdecimal()
        else "/".join(steps)
    )


def leads_down(lead: Lead) -> bool:
    source = lead.source
    return bool(source and path_of(source.url) and is_below(lead.link.url, source.url))


def leads_above(lead: Lead, pages: Sequence[Seen]) -> bool:
    url = lead.link.url
    return "?" not in url and bool(path_of(url)) and any(is_below(one.url, url) for one in pages)
