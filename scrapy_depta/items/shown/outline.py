"""A page as one row of texts, and where each of its elements stands in that row."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, islice
from math import log
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.details.content import PANELS, is_frame, labels_a_control, names_of
from harvest_core.details.neighbours import neighbours
from harvest_core.page.caching import cached_if_short
from harvest_core.page.document import Document
from harvest_core.page.folding import fold
from harvest_core.page.kinds import has_price
from harvest_core.page.markup import FORMATTING, HEADINGS, element_key, key_of
from harvest_core.page.roles import Role, is_for_screen_readers, is_menu_name, role_of
from harvest_core.page.text import Run, runs_of
from harvest_core.page.tree import IS_MENU
from harvest_core.page.words import mentions, word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.items.addresses import is_home
from scrapy_depta.items.titles import title_among

MAX_RUNS = 10_000
_NAMING_STEPS = 3
_MOST_CLASSES = 6
_NAMING = ("id", "itemprop", "rel", "data-testid", "data-test", "data-qa", "data-field")
_TELLING_TAGS = word_set("address figcaption cite")
_PART_TAGS = word_set("nav header footer menu dialog aside")
#: What a link's address calls its text: "/genre/drama", "?brand=Acme".
_FOLDER = re.compile(r"(?<!/)/([a-z_-]{3,20})/[^/?]+/?$")
_PARAMETER = re.compile(r"[?&]([a-z_]{3,20})=([^&]+)")
_CARD_TAGS, _CARD_RUNS = word_set("li div article a"), 25
_SMALL_PRINT = 300  # the running text that a thread has outside its posts
_POST_RUNS = 40  # from the title to the first post
_FRACTION = re.compile(r"[.,]?\d\d")
_CENTS = re.compile(r"(?i)cents|fraction|decimal")
_GENERATED = re.compile(r"\d{3}|\d[a-zA-Z]+\d")
_UTILITY = re.compile(
    r"[:\[/]|^(?:css|sc|jsx|svelte|col|grid|flex|items|justify|align|d|[mp][trblxyse]?)-"
    r"|^(?:row|flex|grid|block|container|clearfix|relative|label|[\w-]{1,8}-[\d.]+)$"
)
_OF_OTHERS = re.compile(
    r"(?i)(?:comments|reviews|replies|(?:comment|review)[-_]?list|mini-?cart)"
    r"(?:[-_]+(?:list|area|section|wrap|wrapper|container))?(?!\S)"
)
_SUGGESTED = word_set(
    "related recommended recommendations recommendation similar upsell crosssell popular trending "
    "recently ads advert advertisement sponsored"
)
_HIDDEN = re.compile(r"(?<!\S)(?:is|tw|u)-hidden(?!\S)(?!.*\b(?:sm|md|lg|xl):)")
_CRUMBS = re.compile(r"(?i)bread-?_?(?:crumb|nav)|\bcrumbs?\b")


# The parts of a page that are beside its subject, as bits.
MENU, FRAME, ASIDE, OTHERS, HIDDEN, CRUMBS = (1 << bit for bit in range(6))
ZONE_CUES = ("in_menu", "in_frame", "in_aside", "among_others", "hidden", "in_crumbs")
_BY_ROLE = ((int(Role.FURNITURE), MENU), (int(Role.ASIDE), ASIDE))
_HIDING, _FRAMING, _BESIDE = int(Role.HIDDEN), int(Role.FRAME), int(Role.ASIDE)


class Span(NamedTuple):
    start: int
    end: int


class Outline:
    def __init__(self, document: Document, *, owns_first_post: bool = False) -> None:
        self.document = document
        # A firm's own home page has its address and its hours in the footer.
        self._is_home = is_home(document.url)
        self.menus = set() if self._is_home else set(_large_menus(document.root))
        self.runs = runs_of(document.root, self.menus)[:MAX_RUNS]
        self._offsets = [0, *accumulate(len(run.text) + 1 for run in self.runs)]
        self.spans = self._spans()  # in page order, of the elements that have text
        self.title, span = title_among(document, self.runs, self.spans)
        self.title_span = Span(*span)
        self._core = set() if self.title is None else {self.title, *self.title.iterancestors()}
        self._core.update(e for m in document.root.iter("main") for e in (m, *m.iterancestors()))
        self._others = neighbours(document).union(self._cards(), self.menus)
        self._zones: dict[HtmlElement | None, int] = {None: 0}
        self._sources = Counter(("heading", "address"))  # tags that are other sources' names too
        self.zones = [self.zone(run.element) for run in self.runs]
        self._post = Span(0, 0)
        if owns_first_post and (post := self._opening_post()) is not None:
            self._post = self.spans[post]
            self._zones = {None: 0, post: 0}
            self.zones = [self.zone(run.element) for run in self.runs]
        self._steps = [0, *accumulate(not zone & (MENU | HIDDEN) for zone in self.zones)]
        self._unseen = [
            bool(zone & HIDDEN) or is_for_screen_readers(run.element)
            for run, zone in zip(self.runs, self.zones, strict=True)
        ]
        self._words: dict[HtmlElement, list[str]] = {}
        self._paths: dict[HtmlElement, str] = {}
        self.title_text = self.text(self.title_span)

    def _spans(self) -> dict[HtmlElement, Span]:
        starts: dict[HtmlElement, int] = {}
        ends: dict[HtmlElement, int] = {}
        numbered = list(enumerate(self.runs))
        for places, runs in ((starts, numbered), (ends, numbered[::-1])):
            for number, run in runs:
                new, element = [], run.element
                while element is not None and element not in places:
                    new.append(element)
                    element = element.getparent()  # type: ignore[assignment]
                places.update(dict.fromkeys(reversed(new), number))
        return {element: Span(start, ends[element] + 1) for element, start in starts.items()}

    def _cards(self) -> Iterator[HtmlElement]:
        """Like boxes in a row, each with a link of its own, and a price or a heading."""
        rows: defaultdict[object, list[HtmlElement]] = defaultdict(list)
        for box, (start, end) in self.spans.items():
            if box.tag in _CARD_TAGS and 1 < end - start <= _CARD_RUNS and box not in self._core:
                rows[box.getparent(), element_key(box)].append(box)
        for row in (row for row in rows.values() if len(row) > 2):
            links = {link.get("href") for box in row if (link := self._card_link(box)) is not None}
            if len(links) > max(2, 0.7 * len(row)):
                yield from row

    def _card_link(self, box: HtmlElement) -> HtmlElement | None:
        start, end = self.spans[box]
        runs = self.runs[start:end]
        is_priced = any(has_price(run.text) for run in runs)
        for link in (link for link in box.iter("a") if link in self.spans):
            near = (link.getparent(), *link.iter(*HEADINGS))
            if is_priced or any(one is not None and one.tag in HEADINGS for one in near):
                return link
        return None

    def _opening_post(self) -> HtmlElement | None:
        """Where a title has only posts under it, the first of them is the page's own."""
        after = list(zip(self.runs, self.zones, strict=True))[self.title_span.end :]
        own = sum(len(run.text) for run, zone in after if not zone and _is_said(run))
        if self.title is None or own > _SMALL_PRINT:
            return None
        title = fold(" ".join(run.text for run in self.runs[slice(*self.title_span)]))
        has_own = False
        for run, zone in islice((one for one in after if not one[1] & ~OTHERS), _POST_RUNS):
            is_opening = bool(zone) and fold(run.text) == title
            if is_opening or (zone and not has_own and _is_said(run) and run.element.tag != "a"):
                boxes = [e for e in run.element.iterancestors() if self.zone(e) & OTHERS]
                posts = [e for e in boxes if e.tag in _CARD_TAGS and _has_twin(e)]
                return next(reversed(posts or boxes), None)
            if has_price(run.text):
                break
            has_own |= not zone and _is_said(run)
        return None

    def length(self, span: Span) -> int:
        return self._offsets[span.end] - self._offsets[span.start]

    def lines(self, span: Span) -> list[Span]:
        runs = self.runs
        starts = [n for n in range(*span) if n == span.start or runs[n].line != runs[n - 1].line]
        return list(map(Span, starts, [*starts[1:], span.end]))

    def text(self, span: Span) -> str:
        """Without what is hidden, unless all of it is."""
        runs, unseen = self.runs[span.start : span.end], self._unseen[span.start : span.end]
        if len(runs) == 1:
            return runs[0].text
        text, last = "", None
        for run in [r for r, is_unseen in zip(runs, unseen, strict=True) if not is_unseen] or runs:
            if last and _are_cents(last, run) and run.text.isdecimal():
                text += "."
            elif last and (run.spaced or run.line != last.line or _are_apart(last, run)):
                text += " "
            text, last = text + run.text, run
        return text

    def cuts_a_number(self, span: Span) -> bool:
        """Whether it starts or ends between an amount and its cents."""
        edges = (edge for edge in span if 0 < edge < len(self.runs))
        return any(_are_cents(self.runs[edge - 1], self.runs[edge]) for edge in edges)

    def span_of(self, element: HtmlElement) -> Span:
        """That of an element without text is empty."""
        for inner in (element, *element.iterancestors()):
            if inner in self.spans:
                span = self.spans[inner]
                return span if inner is element else Span(span.start, span.start)
            for before in islice(inner.itersiblings(preceding=True), 20):
                if before in self.spans:
                    return Span(self.spans[before].end, self.spans[before].end)
        return Span(0, 0)

    def zone(self, element: HtmlElement | None) -> int:
        if (zone := self._zones.get(element)) is not None:
            return zone
        unknown = []
        while element is not None and element not in self._zones:
            unknown.append(element)
            element = element.getparent()
        zone = self._zones[element]
        for inner in reversed(unknown):
            zone = 0 if inner in self._core else zone | self._own_zone(inner)
            # A trail is about this page, though it stands with the site's menus.
            zone = self._zones[inner] = zone & ~(MENU | FRAME) if zone & CRUMBS else zone
        return zone

    def _own_zone(self, element: HtmlElement) -> int:
        zone = OTHERS if element in self._others else 0
        if element.tag == "label" and labels_a_control(element) and not _is_ticked_off(element):
            return zone | MENU
        if element.tag == "sup" and element.find("a") is not None:  # the mark of a footnote
            return zone | HIDDEN
        if element.tag not in _PART_TAGS and not element.keys():
            return zone
        role, get = role_of(element), element.get
        if len(element) > 1 or (len(element) and len(element[0]) > 1):
            zone |= _zone_of_names(f"{get('class', '')} {get('id', '')} {get('aria-label', '')}")
        zone |= HIDDEN * bool(_HIDDEN.search(get("class", "")))
        if role & _BESIDE and mentions(names_of(element), _SUGGESTED):
            zone |= OTHERS
        if not role or element.tag in ("dt", "dd", "th", "td"):  # their classes name the field
            return zone
        if role & _HIDING and not is_for_screen_readers(element):
            zone |= 0 if mentions(names_of(element), PANELS) else HIDDEN
        if role & _FRAMING and not self._is_home and is_frame(element):
            zone |= FRAME
        return zone | sum(its for known, its in _BY_ROLE if role & known)

    def cues_at(self, element: HtmlElement, span: Span) -> dict[str, float]:
        """What its place says: in which part of the page, and how close to the title."""
        cues = dict.fromkeys(_zone_names(self.zone(element)), 1.0)
        if self._post.start <= span.start < self._post.end:
            cues["in_post"] = 1.0
        if self.title is not None:
            title = self.title_span
            after = self._steps[span.start] - self._steps[title.end]
            before = self._steps[title.start] - self._steps[span.end]
            cues["near_title"] = _fading(max(after, 3 * before, 0))
            cues["before_title"] = float(span.start < title.start)
            common = next(e for e in (element, *element.iterancestors()) if e in self._core)
            start, end = self.spans.get(common, Span(0, len(self.runs)))
            cues["with_title"] = _fading(self._steps[end] - self._steps[start])
        return cues

    def closeness(self, element: HtmlElement, span: Span) -> float:
        """To the title, all in all."""
        cues = self.cues_at(element, span)
        return cues.get("near_title", 0) + cues.get("with_title", 0) - bool(self.zone(element))

    def names_at(self, element: HtmlElement, span: Span) -> list[Name]:
        """The markup's words for it. Wrappers that hold no more text are no further away."""
        names: dict[str, Name] = {}
        distance = 0
        for above in islice((element, *element.iterancestors()), 8):
            if (wider := self.spans.get(above, span)) != span:
                distance += 1 + (self.length(wider) > 200 + 4 * self.length(span))
                span = wider
            if distance > _NAMING_STEPS or above.tag == "body":
                break
            for word in self.words(above):
                if word not in names:
                    names[word] = Name(word, "class", distance)
        return list(names.values())

    def words(self, element: HtmlElement) -> list[str]:
        if element not in self._words:
            self._words[element] = markup_words(element)
        return self._words[element]

    def path_of(self, element: HtmlElement) -> str:
        """Such as `div.info > span.price`."""
        if element not in self._paths:
            self._paths[element] = _path(element)
        return self._paths[element]

    def source(self, place: str, element: HtmlElement) -> str:
        """Unique on the page. What comes and goes around the subject is counted apart from it."""
        place = self.placed(place, element)
        self._sources[place] += 1
        return place if (count := self._sources[place]) == 1 else f"{place} ({count})"

    def placed(self, place: str, element: HtmlElement) -> str:
        zone = self.zone(element) & ~HIDDEN
        return f"{place} {_zone_names(zone)[-1].replace('_', ' ')}" if zone else place


def _large_menus(root: HtmlElement) -> Iterator[HtmlElement]:
    """They are half of many a page, and are not read."""
    waiting = [root]
    while waiting:
        for element in waiting.pop().iterchildren("*"):
            names = element.get("class") or element.get("id") or ""
            if (element.tag in ("nav", "footer") or is_menu_name(names)) and IS_MENU(element):
                yield element
            elif len(element) and element.tag not in ("a", "p", "svg", "select", "main", "head"):
                waiting.append(element)


def _is_ticked_off(label: HtmlElement) -> bool:
    """As the items of a shopping list are."""
    item = next((e for e in islice(label.iterancestors(), 3) if e.tag == "li"), None)
    return item is not None and item.find(".//input[@type='checkbox']") is not None


def _is_said(run: Run) -> bool:
    return run.text.count(" ") > 6


def _has_twin(box: HtmlElement) -> bool:
    look = box.tag, box.get("class", "").split()[:1]
    return any((e.tag, e.get("class", "").split()[:1]) == look for e in box.itersiblings("*"))


def _are_cents(units: Run, run: Run) -> bool:
    if not units.text[-1].isdecimal() or not _FRACTION.fullmatch(run.text):
        return False
    is_styled = run.element.tag == "sup" or _CENTS.search(run.element.get("class", ""))
    return bool(is_styled) or (run.text[0] in ".," and not run.spaced)


def _are_apart(one: Run, other: Run) -> bool:
    """Whether they are words in boxes of their own, which a style sheet parts."""
    if one.text[-1].islower() and other.text[0].isupper() and len(one.text) > 2:
        return True
    return (
        one.text[-1].isalnum()
        and other.text[0].isalnum()
        and FORMATTING.isdisjoint((one.element.tag, other.element.tag))
        and not len(one.element) + len(other.element)
    )


def markup_words(element: HtmlElement) -> list[str]:
    words = list(_telling_classes(element.get("class", "")))
    words += [value[:60] for name, value in element.items() if name in _NAMING and value]
    tag = str(element.tag)
    if tag == "a":
        words += _FOLDER.findall(address := element.get("href", "")[:300])
        for name, value in _PARAMETER.findall(address):  # "?sku=17" does not name "Tell me when"
            words += [name] * fold(element.text_content()[:80]).startswith(fold(value)[:3] or "?")
    return [*words, tag] if tag in _TELLING_TAGS or "-" in tag else words


@cached_if_short
def _telling_classes(classes: str) -> list[str]:
    if "hentry" in classes or "type-post" in classes:  # the rest are its tags and categories
        return []
    return [one[:60] for one in classes.split() if not _UTILITY.search(one)][:_MOST_CLASSES]


def _path(element: HtmlElement) -> str:
    for number, above in enumerate(islice(element.iterancestors(), 6)):
        if (step := _step(above)) != above.tag and above.tag not in ("body", "html"):
            return f"{step}{' ' if number else ' > '}{_step(element)}"
    return _step(element)


def _step(element: HtmlElement) -> str:
    return _step_of(str(element.tag), element.get("class", ""), element.get("id", ""))


@cached_if_short
def _step_of(tag: str, classes: str, name: str) -> str:
    lasting = " ".join(one for one in _telling_classes(classes) if not _GENERATED.search(one))
    step = key_of(tag, lasting or classes)[:48]
    name = re.sub(r"\d+", "", name)[-40:] if not _GENERATED.search(name) else ""
    return f"{tag}#{name}" if step == tag and name else step


@cached_if_short
def _zone_of_names(names: str) -> int:
    is_of_others = _OF_OTHERS.search(names) and not re.search(r"(?:has|with|no)-", names)
    return OTHERS * bool(is_of_others) | CRUMBS * bool(_CRUMBS.search(names))


@lru_cache(maxsize=64)
def _zone_names(zone: int) -> list[str]:
    return [name for bit, name in enumerate(ZONE_CUES) if zone >> bit & 1]


def _fading(steps: int) -> float:
    return max(0.0, 1 - log(1 + steps / 3) / 5)
