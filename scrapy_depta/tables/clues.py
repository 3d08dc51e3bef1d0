"""What the markup around a list's values says of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.caching import cached_if_short
from harvest_core.page.document import Document
from harvest_core.page.kinds import MAX_LABEL_LENGTH, PRICE, WORDS, has_words, split_label
from harvest_core.page.markup import TEXT
from harvest_core.page.states import OF_ANY_ELEMENT, state_in
from harvest_core.page.tree import Node
from harvest_core.page.words import word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.records.fields import AS_LINK, AS_TEXT, SECTION, Field
from scrapy_depta.records.headers import header_rows
from scrapy_depta.records.icons import name_in
from scrapy_depta.records.marks import DATA
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.covering import cell_of
from scrapy_depta.tables.cues import Cues
from scrapy_depta.tables.drafts import Draft, common_depth
from scrapy_depta.tables.storage import Learnt
from scrapy_depta.tables.template import Aligned

_FARTHEST = 2
_MOST_STATES = 6
_MOST_SHARING = 6  # an element with more values than this names none of them
_NAMING = word_set("id slot name rel data-testid data-test data-qa data-cy data-field data-type")
_LABELLING = word_set("title aria-label data-label data-title data-th data-original-title")
_NAMING_TAGS = word_set("address cite")
_OF_LISTS = ("class", "id", "itemtype")
_ICONS = ("i", "span", "svg", "img")
_LAYOUT = re.compile(r"[:\[/@]|^[a-z]{0,2}[-_]?\d*$|^(?:col|[mpwh][a-z]?|gap|bg|font|flex)-")
_TITLE = XPath("string(descendant-or-self::*/@title | @abbr)", regexp=False)
_STEP = re.compile(r"[/?&]([A-Za-z][A-Za-z_-]{2,20})(?=[/=.?]|$)")
_UNIT = re.compile(r"\d[\d.,]*\s?([^\W\d]{2,12}[²2]?)\.?")
_BY = re.compile(r"^\W*(?:\w+ )?(?:by|von|par|por|door|di)\W*$", re.IGNORECASE)
_LEADS_TO = {
    "to_person": re.compile(r"(?i)[/?&](?:users?|u|authors?|member\w*|profiles?)\b|/[@~]"),
    "to_category": re.compile(r"(?i)[/?&](?:categor\w+|cat|tags?|tagged|genres?|sections?)\b"),
    "to_phone": re.compile("^tel:"),
    "to_email": re.compile("^mailto:"),
}


class Clues(NamedTuple):
    names: list[Name]
    cues: dict[str, float]
    topics: Callable[[], Sequence[str]] = tuple


class Surroundings:
    """Of the values of one page's records. `drafts` may have a sample of the records."""

    def __init__(self, template: Learnt, aligned: Aligned, drafts: Sequence[Draft]) -> None:
        self._template, self._captions = template, aligned.captions
        self._drafts = {draft.field: draft for draft in drafts}
        texts = [draft for draft in self._drafts.values() if draft.field.aspect == AS_TEXT]
        self._values = [draft for draft in texts if not self.is_wording(draft.field)]
        self._sizes = Counter(slot for draft in self._values for slot in draft.path)
        self._links = {d.path[-1]: d for d in self._drafts.values() if d.field.aspect == AS_LINK}
        mains = (s for c in template.columns if c.learnt_as == "link" for s in c.sources)
        self._main_links = {s: self._drafts[s].values if s in self._drafts else None for s in mains}
        self._cues = Cues(template, self._values, self._drafts, self._main_links)
        rows = header_rows(aligned.alignment.instances[0].nodes) if template.headers else ()
        self._spelt_out = {c.text: str(_TITLE(c.element)) for row in rows for c in row.children}
        self._on_slots: dict[tuple[Slot, int], list[Name]] = {}
        self._naming: set[Draft] = set()
        self._beside: dict[Draft, list[Name]] = {draft: [] for draft in self._drafts.values()}
        for before, draft, behind in zip([None, *texts], texts, [*texts[1:], None], strict=False):
            if len(draft.distinct) == 1 and len(draft.texts[0]) <= MAX_LABEL_LENGTH:
                self._pass_on(draft, before, behind)

    def is_wording(self, field: Field) -> bool:
        omission = self._template.omitted.get(field)
        return field.aspect == AS_TEXT and bool(omission and omission.text)

    def is_label(self, field: Field) -> bool:
        """Whether it only names, or parts, other values."""
        draft = self._drafts[field]
        is_bare = draft.is_bare_text or not has_words(draft.texts[0])
        return self.is_wording(field) and (is_bare or draft in self._naming)

    def has_label(self, field: Field) -> bool:
        return bool(self._beside[self._drafts[field]])

    def of(self, field: Field) -> Clues:
        if field == SECTION:
            return Clues([Name("section", "label"), Name("category", "class", 1)], {"section": 1.0})
        draft = self._drafts[field]
        link = draft if draft.kind == "link" else self._link_around(draft)
        names = [*self._labels(draft), *self._marked(draft), *self._by_aspect(draft)]
        cues = self._cues.of(draft, names)
        cues["byline"] = draft.holds == WORDS and any(
            _BY.search(n.text) for n in self._beside[draft]
        )
        if cues["stars"]:
            names.append(Name("rating", "class", not draft.field.is_mark))
        if states := _states(draft):
            names += [Name("status", "label"), Name("state", "label", 1)]
            cues["status_among_words"] = states != draft.distinct
        if link and (draft.kind != "text" or self._sizes[link.path[-1]] <= 1):
            addresses = link.texts[0], link.texts[-1]
            steps = [_STEP.findall(address.split("/", 2)[-1]) for address in addresses]
            shared = [step for step in steps[0][-3:] if step in steps[1]]
            names += [Name(step, "class", 1 + (step != shared[-1])) for step in shared]
            cues |= {cue: 1.0 for cue, to in _LEADS_TO.items() if all(map(to.search, addresses))}
        if link and draft.kind == "text":
            is_main = link.field in self._main_links or link.values in self._main_links.values()
            cues["main_link" if is_main else "linked"] = (
                1 / max(self._sizes[link.path[-1]], 1) ** 0.5
            )
        return Clues(names, cues)

    def topics(self, document: Document) -> list[str]:
        """What may say of what sort the records are."""
        tops = [n.element for n in next(iter(self._drafts.values())).elements[:2]]
        around = (one for top in tops for one in (top, *islice(top.iterancestors(), 1)))
        texts = [element.get(key, "") for element in around for key in _OF_LISTS]
        links = (str(next(filter(None, its))) for its in self._main_links.values() if its)
        addresses = (document.url, *links)
        texts += [step for one in addresses for step in _STEP.findall(one.split("/", 2)[-1])]
        texts += [e.text_content()[:100] for e in islice(document.root.iter("title", "h1"), 3)]
        return list(filter(None, texts))

    def _link_around(self, draft: Draft) -> Draft | None:
        link = next((self._links[s] for s in reversed(draft.path) if s in self._links), None)
        if link is None or link.path[-1].symbol.tag == "a":
            return link
        # A text that is read whole may have a link in it, or be one.
        node = draft.examples[-1]
        return link if node.media and node.media[0].text == node.text else None

    def _pass_on(self, wording: Draft, before: Draft | None, behind: Draft | None) -> None:
        """A text that never changes names the value that it stands closest to."""
        text = wording.texts[0]
        label, rest = split_label(text)
        if (label and rest) or not any(map(str.isalpha, text)):
            return
        if link := next((self._links[s] for s in wording.path[2:] if s in self._links), None):
            self._beside[link].append(Name(text, "label"))
        near = {
            other: depth
            for other in (behind, None if label else before)
            if other
            and other in self._values
            and (link is None or link.path[-1] in other.path)
            and wording.column in (None, other.column)
            and len(wording.path) - (depth := common_depth(wording, other)) <= 3
            and 2 * (wording.filled & other.filled).bit_count() > other.filled.bit_count()
        }
        for other, depth in near.items():
            is_pair = self._sizes[other.path[depth - 1]] <= 1 + (wording in self._values)
            is_unit = other is before and other.texts[0][-1].isdecimal()
            is_sure = bool(label) or is_pair or self.is_wording(wording.field)
            if depth == max(near.values()) and is_sure and (other is behind or is_unit or is_pair):
                distance = (not (label or is_pair)) + (wording.is_hidden and not other.is_hidden)
                self._beside[other].append(Name(label or text, "label", distance))
                self._naming.add(wording)

    def _labels(self, draft: Draft) -> Iterator[Name]:
        yield from self._beside[draft]
        if draft.holds != PRICE and (unit := _UNIT.fullmatch(draft.texts[0])):
            yield Name(unit[1], "label", 1)
        cell, header = cell_of(draft, self._template.headers, self._captions)
        if cell and header:
            texts = filter(None, (header, self._spelt_out.get(header)))
            yield from (Name(text, "label", self._sizes[cell] > 1) for text in texts)
        for slot in draft.path[1:]:
            if slot.symbol.label:
                yield Name(slot.symbol.label, "label", self._sizes[slot] > 1)

    def _marked(self, draft: Draft) -> Iterator[Name]:
        """From the value outwards. A step is taken at each element that holds further values."""
        distance, size = 0, int(draft.field.aspect == AS_TEXT or draft.kind == "link")
        for slot, node in reversed(list(zip(draft.path, draft.examples, strict=False))[1:]):
            if self._sizes[slot] > size:
                distance, size = distance + 1, self._sizes[slot]
            if distance > _FARTHEST or size > _MOST_SHARING or size >= max(len(self._values), 2):
                return
            if (slot, distance) not in self._on_slots:
                names = [] if node.tag == TEXT else list(_names_on(node.element, distance))
                self._on_slots[slot, distance] = names if distance else [*names, *_icon_names(node)]
            yield from self._on_slots[slot, distance]

    def _by_aspect(self, draft: Draft) -> Iterator[Name]:
        aspect = draft.field.aspect
        if aspect.startswith(DATA):
            yield Name(aspect.removeprefix(DATA), "key")
        elif draft.field.is_mark:
            yield Name(name_in(aspect), "class")
        if draft.field.aspect != AS_TEXT:  # it is about the text that it stands on
            for text in self._values:
                if draft.path[-1] in text.path and self._sizes[draft.path[-1]] == 1:
                    yield from self._beside[text]


def _states(draft: Draft) -> set[str]:
    """Its values, if they are states. An icon has other words too: "green issue opened"."""
    if draft.kind != "text" or len(draft.distinct) > _MOST_STATES:
        return set()
    texts = (text for text in draft.distinct if draft.field.is_mark or text.count(" ") < 4)
    found = [one[0] for one in map(state_in, texts) if one]
    states = set(found)
    if 3 * len(found) < 2 * len(draft.distinct):
        return set()
    if draft.is_attribute:
        is_control = any(node.tag in ("a", "button") for node in draft.elements[-2:])
        is_sure = len(states) > 1 or (states.isdisjoint(OF_ANY_ELEMENT) and not is_control)
        return states if is_sure else set()
    return draft.distinct if states <= draft.distinct and len(states) > 1 else set()


def _names_on(element: HtmlElement, distance: int) -> Iterator[Name]:
    tag = str(element.tag)
    if tag in _NAMING_TAGS or "-" in tag:
        yield Name(tag, "class", distance + (tag in _NAMING_TAGS))
    for key, value in element.items():
        if key == "class" or key in _NAMING:
            yield from (Name(word, "class", distance) for word in _telling(value))
        elif key in ("itemprop", "property"):
            yield from (Name(word, "schema", distance) for word in value.split())
        elif key in _LABELLING and len(value) <= MAX_LABEL_LENGTH and tag != "a":
            yield Name(value, "class", distance)
        elif key.startswith(DATA) and not value:
            yield Name(key.removeprefix(DATA), "class", distance + 1)


@cached_if_short
def _telling(classes: str) -> tuple[str, ...]:
    return tuple(name for name in classes.split() if not _LAYOUT.search(name))


def _icon_names(node: Node) -> Iterator[Name]:
    """Of an icon that stands just before the value, in its element or outside."""
    element = node.element
    if not len(element) and element.getprevious() is None:
        return
    icons = [] if (element.text or "").strip() else element[:1]
    before = None if node.tag == TEXT else element.getprevious()
    if before is not None and not (before.tail or "").strip():
        icons.append(before)
    for icon in icons:
        if icon.tag == "svg" or (icon.tag in _ICONS and not icon.text_content().strip()):
            for part in icon.iter(*_ICONS, "use", "title"):
                symbol = (part.get("href") or part.get("xlink:href") or "").rpartition("#")[2]
                texts = [part.get(key, "") for key in ("alt", "title", "aria-label", "data-icon")]
                for text in (*texts, part.text or "", symbol, *_telling(part.get("class", ""))):
                    if 0 < len(text) <= MAX_LABEL_LENGTH:
                        yield Name(text, "class", 1)
