"""What a link tells of its page before that is fetched. No I/O.

1. A URL's kind is its shape, and the place of the first link to it in the page's template.
2. A link is *named* if its text is its own. A site's tools say the same on every page while their
   addresses change, whatever the language; an item or a section has a name.
3. A link whose text has a seed's name is likely to lead to that seed.
4. A URL keeps its first kind, so that what it gives is credited to the lane that it waited in.
"""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from lxml.html import HtmlElement

from harvest_core.page import Source, read_document
from harvest_core.page.folding import words
from harvest_core.page.urls import kind_by_url, site_of

from .crawl_order import NAMED
from .outline import placed_links

MAX_NAMES = 1000
LINKS_PER_NAME = 2
"""Of one kind. With more, the name is a common word there."""
MAX_TEXT_LENGTH = 300

Words = tuple[str, ...]


class PageKinds:
    def __init__(self) -> None:
        # URLs and texts are kept as hashes, since there are as many as the crawl has links.
        self._kinds: dict[int, str] = {}
        self._texts: set[int] = set()
        self._names: dict[str, set[Words]] = defaultdict(set)  # by their first word
        self._sought: set[str] = set()
        self._sightings: Counter[tuple[str, str, Words]] = Counter()

    def seek(self, names: Iterable[str]) -> None:
        """Take the values that name the seeds."""
        for _, name in zip(range(MAX_NAMES), filter(None, map(words, names)), strict=False):
            self._names[name[0]].add(name)

    def kind_of(self, url: str) -> str:
        return self._kinds.get(_key(url)) or kind_by_url(url)

    def names_a_seed(self, url: str) -> bool:
        return url.partition("#")[0] in self._sought

    def redirect(self, origin: str, url: str) -> None:
        self._kinds.setdefault(_key(url), self.kind_of(origin))
        if self.names_a_seed(origin):
            self._sought.add(url)

    def observe(self, url: str, page: Source) -> None:
        """Take a fetched page, before its links are requested. Raises `PageError`."""
        site = site_of(url)
        self._kinds.setdefault(_key(url), kind_by_url(url))
        links: dict[str, list[tuple[str, HtmlElement]]] = defaultdict(list)
        for element, place, link in placed_links(read_document(page, url), within=site):
            if _key(link) not in self._kinds:
                links[link].append((place, element))
        for link, ways in links.items():
            texts = [text for _, element in ways for text in _texts_of(element)]
            own = {hash((site, text)) for text in texts if text} - self._texts
            self._texts |= own
            kind = sys.intern(f"{NAMED * bool(own)}{kind_by_url(link)} {ways[0][0]}")
            self._kinds[_key(link)] = kind
            for name in {name for text in texts for name in self._names_in(text)}:
                self._sightings[site, kind, name] += 1
                if self._sightings[site, kind, name] <= LINKS_PER_NAME:
                    self._sought.add(link)

    def _names_in(self, text: Words) -> Iterable[Words]:
        return (
            name
            for start, word in enumerate(text)
            for name in self._names.get(word, ())
            if text[start : start + len(name)] == name
        )


def _key(url: str) -> int:
    return hash(url.partition("#")[0])


def _texts_of(link: HtmlElement) -> list[Words]:
    """A name that is cut short, or shown as a picture, is whole in an attribute."""
    text = " ".join(link.itertext()).strip()
    if "://" in text:  # an address is no name
        return []
    if text and not text.endswith(("...", "…")):
        return [words(text[:MAX_TEXT_LENGTH])]
    hidden = (link.get("title"), *(image.get("alt") for image in link.iter("img")))
    return [words(one[:MAX_TEXT_LENGTH]) for one in (text, *hidden) if one]
