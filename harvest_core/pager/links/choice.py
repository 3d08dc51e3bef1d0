"""Weigh the evidence for each address that a page links to, or that its controls ask for.

No single sign is safe: "Next" also turns carousels, `rel=next` also joins articles, and "2" may be
a day or a thread's second page. So what the links to one address say is added to what the address
and the markup around them say, and the best address must reach a threshold.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import urldefrag

from lxml.html import HtmlElement

from harvest_core.page.document import Document, Source, read_document
from harvest_core.page.words import word_set
from harvest_core.pager.links.addresses import (
    Address,
    Step,
    lies_before,
    read_address,
    step_between,
)
from harvest_core.pager.links.cues import LONGEST_WORDING, Cue, cue_of_name, cue_of_text, numbers_of
from harvest_core.pager.links.surroundings import (
    Setting,
    is_disabled,
    is_in_record,
    is_marked_current,
    numbered_before,
    setting_of,
    text_of,
    wrappers,
)

_THRESHOLD = 3
_CUE_WEIGHTS = {
    Cue.NEXT_PAGE: 4, Cue.OLDER: 4, Cue.NEXT: 3, Cue.REL: 2, Cue.AFTER_CURRENT: 2, Cue.ARROW: 1.6,
    Cue.CLASS: 1.6, Cue.DOUBLE_ARROW: 1.1, Cue.MORE: 1, Cue.NUMBER: 1, Cue.LOADS: 2,
    Cue.BESIDE_LIST: 1,
}  # fmt: skip
_STEP_WEIGHTS = {
    Step.NEXT: 2, Step.PAGED: 1.4, Step.KIN: 1, Step.UNKNOWN: 0, Step.JUMP: 0, Step.OTHER: -4,
    Step.BACK: -4, Step.OFF_SITE: -2,
}  # fmt: skip
_NUMBERS = frozenset({Cue.NUMBER, Cue.AFTER_CURRENT})
_IN_PAGER = 1
_OTHER_WORDS = -2
_IN_WIDGET = -4
_MOST_ICONS = 4
_OTHER_SCHEME = re.compile(r"(?!https?:|file:)[a-z][a-z+.-]*:", re.IGNORECASE)
_NAMING = word_set("class id data-id data-testid")
_DESCRIBING = word_set("title aria-label alt")


@dataclass(eq=False)
class Target:
    url: str
    address: Address
    links: list[tuple[HtmlElement, set[Cue]]] = field(default_factory=list)

    @property
    def is_numbered(self) -> bool:
        return any(not cues.isdisjoint(_NUMBERS) for _, cues in self.links)


def next_link(source: Source, *, url: str | None = None) -> str | None:
    """The absolute URL of the plain link to the page after this one, or None."""
    best = best_link(read_document(source, url))
    return best.url if best else None


def best_link(document: Document) -> Target | None:
    here = read_address(document.url)
    return best_of({target: step_between(here, target.address) for target in _targets(document)})


def best_of(steps: Mapping[Target, Step]) -> Target | None:
    scores = {t: _score(t, step) for t, step in steps.items() if step is not Step.SAME}
    likely = [target for target, score in scores.items() if score >= _THRESHOLD]
    best = max(likely, key=scores.__getitem__, default=None)
    if best is None or _is_past_the_end(best, steps):
        return None
    for target in likely:  # some "next" links lead to the next ten pages
        is_postback = target.url == best.url  # whose address does not tell
        if target.is_numbered and (is_postback or lies_before(target.address, best.address)):
            best = target
    return best


def _is_past_the_end(best: Target, steps: Mapping[Target, Step]) -> bool:
    """Some sites declare a next page in every head, though their numbers only lead back."""
    numbered = {step for target, step in steps.items() if target.is_numbered}
    is_unseen = all(link.tag == "link" for link, _ in best.links)
    return is_unseen and Step.BACK in numbered and numbered.isdisjoint((Step.NEXT, Step.JUMP))


def _targets(document: Document) -> list[Target]:
    """The addresses that some link gives a reason to look at."""
    targets: dict[str, Target] = {}
    for link in document.root.iter("a", "link"):
        href = link.get("href")
        if not href or href[0] == "#" or not (cues := _cues(link, document)):
            continue
        url = document.absolute(href)
        if url and not _OTHER_SCHEME.match(url):
            page = url.partition("#")[0]
            with suppress(ValueError):  # a malformed address
                target = targets.get(page) or Target(url, read_address(url))
                targets.setdefault(page, target).links.append((link, cues))
    return list(targets.values())


def _cues(link: HtmlElement, document: Document) -> set[Cue]:
    cues: set[Cue] = set()
    if (rel := link.get("rel")) and "next" in rel.lower().split():
        cues.add(Cue.REL)
    if link.tag != "a":
        return cues
    text = text_of(link)
    return cues_of(link, text, cues, lambda number: _follows_current(link, number, document))


def cues_of(
    link: HtmlElement, text: str, cues: set[Cue], follows_current: Callable[[int], bool]
) -> set[Cue]:
    """What its text, tooltips and names add to `cues`."""
    if len(text) > LONGEST_WORDING and cue_of_text(text[:LONGEST_WORDING]) is not Cue.NEXT_PAGE:
        return cues and cues | {Cue.OTHER_WORDS}
    if numbers := numbers_of(text):
        if not 0 < numbers[0] <= numbers[1]:
            return set()
        follows = follows_current(numbers[0])
        if not follows and numbers[0] == 1:
            return {Cue.NUMBER, Cue.ELSEWHERE}
        return cues | {Cue.AFTER_CURRENT if follows else Cue.NUMBER}
    if cue := cue_of_text(text[:LONGEST_WORDING]):
        cues.add(cue)
    has_other_words = not cue and len(text) > 2
    if not has_other_words or _may_hide_a_cue(link, text):
        cues.update(filter(None, _unseen_cues(link)))
    if cues and has_other_words and cues.isdisjoint((Cue.NEXT, Cue.NEXT_PAGE)):
        cues.add(Cue.OTHER_WORDS)
    return cues


def _may_hide_a_cue(link: HtmlElement, text: str) -> bool:
    """Whether the text may be an icon's name, or "next" in words that are not listed."""
    if "_" in text or "next" in text.lower():
        return True
    parent = link.getparent()
    return text.count(" ") < 2 and bool(
        cue_of_name(link.get("class", ""))
        or (parent is not None and cue_of_name(parent.get("class", "")))
    )


def _unseen_cues(link: HtmlElement) -> Iterator[Cue | None]:
    """From tooltips, pictures and class names."""
    for element in (*wrappers(link), *islice(link.iterdescendants("*"), _MOST_ICONS)):
        for name, value in element.items():
            if name in _NAMING:
                yield cue_of_name(value)
            elif name in _DESCRIBING:
                if len(value := value.partition(",")[0]) <= LONGEST_WORDING:
                    yield cue_of_text(value)
            elif name == "src":
                yield cue_of_name(value[-LONGEST_WORDING:].rpartition("/")[2])


def _follows_current(link: HtmlElement, number: int, document: Document) -> bool:
    before = numbered_before(link)
    if before is None or before[0] != number - 1:
        return False
    if (holder := before[1]) is None or is_marked_current(holder):
        return True
    url = document.absolute(holder.get("href", ""))
    return url is None or urldefrag(url).url == urldefrag(document.url).url


def _score(target: Target, step: Step) -> float:
    cues: set[Cue] = set()
    settings = set()
    for link, its in target.links:
        if Cue.NUMBER in its:
            if Cue.ELSEWHERE in its or (step is not Step.NEXT and is_marked_current(link)):
                return 0  # the first page, or this one under another address
            if step is not Step.NEXT:
                continue
        if is_disabled(link):
            if its.isdisjoint(_NUMBERS):
                return 0
        elif its >= {Cue.REL, Cue.ELSEWHERE} and step is not Step.NEXT:
            return 0
        elif Cue.OLDER in its or (
            Cue.ELSEWHERE not in its and (step is Step.NEXT or not is_in_record(link))
        ):
            cues |= its
            settings.add(setting_of(link))
    if not cues:
        return 0
    score = sum(_CUE_WEIGHTS.get(cue, 0) for cue in cues) + _STEP_WEIGHTS[step]
    if Cue.OTHER_WORDS in cues and step not in (Step.NEXT, Step.PAGED):
        score += _OTHER_WORDS
    if Setting.PAGER in settings:
        return score + _IN_PAGER
    return score + _IN_WIDGET * (Setting.WIDGET in settings and step is not Step.NEXT)
