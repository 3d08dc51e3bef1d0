"""Links to records from anywhere but a list. They wait until the other ways have been taken."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice

from scrapy_harvest.site.harm import is_a_door, may_act
from scrapy_harvest.site.web import Fetched
from scrapy_harvest.walking.intake import Intake
from scrapy_harvest.walking.walk import Walk

_AT_A_TIME = 1000


def note_strays(
    walk: Walk, intake: Intake, page: Fetched, listed: Collection[str] = (), of: str = ""
) -> None:
    """`of` is the title of the record that the page is about, if it is."""
    if walk.links is None:
        return
    addresses, strays = walk.reader.addresses, {}
    for link in page.links:
        url = link.url
        if url in listed or addresses.fit(url) < 1 or not walk.bounds.has(url):
            continue
        if walk.web.allows(url) and not (
            walk.bounds.skips(url) or is_a_door(url) or may_act(url, link.label)
        ):
            strays[addresses.key(url)] = [addresses.bare(url), link.place, of]
    strays.pop(addresses.key(page.url), None)
    _note(walk, intake, strays)


def note_stray(walk: Walk, intake: Intake, url: str) -> None:
    addresses = walk.reader.addresses
    _note(walk, intake, {addresses.key(url): [addresses.bare(url), "a menu", ""]})


def _note(walk: Walk, intake: Intake, strays: dict[str, list[str]]) -> None:
    walk.shelf.put_all("stray", strays, keeps_first=True)
    if walk.links and walk.shelf.get("begun", walk.links.name):
        _follow(walk, intake, strays.values())


def follow_strays(walk: Walk, intake: Intake) -> None:
    strays = (stray for _, stray in walk.shelf.items("stray"))
    while some := list(islice(strays, _AT_A_TIME)):
        _follow(walk, intake, some)


def _follow(walk: Walk, intake: Intake, strays: Iterable[list[str]]) -> None:
    assert walk.links
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for url, place, of in strays:
        groups[place, of].append(url)
    for (place, of), urls in groups.items():
        intake.take_links(walk.links, {f"stray {place}": urls}, is_listed=False, of=of)
