"""Choosing a page's main text, by comparing its paragraphs with those of the site's other pages.

- The main text is the group of paragraphs that has the most text of its own.
- A *notice*, such as "Only 3 left", is no part of it. It is short, and other pages have it too,
  perhaps with other numbers, in a place where pages do not say things of their own.
- A sentence with a colon, such as a salutation, is part of the running text that it stands in.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container

from harvest_core.details.reading import DetailPage, Paragraph

MIN_TEXT_LENGTH = 30
MAX_NOTICE_LENGTH = 200
NAMED_TEXT_WEIGHT = 10
MIN_VARIANTS = 3
#: The share of a place's paragraphs that no other page has, where records have their own texts.
ORIGINAL = 0.4

_NUMBER = re.compile(r"\d[\d.,]*")
_STOCK_WORDS = re.compile(
    r"(?i)\b(?:(?:in|out of|low) stock|sold out|unavailable|availability|back-?order)"
)
_SENTENCE_END = re.compile(r"[.!?…。:：]\W*$")


class MainTexts:
    """For one site. `is_constant` tells the texts that nearly every page has."""

    def __init__(self, is_constant: Callable[[str], bool]) -> None:
        self._is_constant = is_constant
        self._texts: Counter[int] = Counter()
        self._wordings: Counter[int] = Counter()
        self._places: defaultdict[str, dict[int, int]] = defaultdict(dict)  # wordings by text
        self._original: set[str] | None = None

    def study(self, page: DetailPage) -> None:
        self._texts.update({hash(one.text) for one in page.paragraphs})
        self._wordings.update({_wording(one, page) for one in page.paragraphs})
        for one in page.paragraphs:
            if len(one.text) >= MIN_TEXT_LENGTH and not one.label:
                self._places[one.place][hash(one.text)] = _wording(one, page)
        self._original = None

    def choose(
        self, page: DetailPage, labels: Container[str], usual: Container[str]
    ) -> list[Paragraph]:
        """`labels` name a field on other pages too, and those in `usual` do so on most."""
        paragraphs = [one for one in page.paragraphs if not self._is_notice(one, page)]
        ends = {  # of the running text in each group
            one.group: number
            for number, one in enumerate(paragraphs)
            if not one.label and not self._is_constant(one.text)
        }
        groups: defaultdict[int, list[Paragraph]] = defaultdict(list)
        weights: Counter[int] = Counter()
        for number, one in enumerate(paragraphs):
            if one.label in usual:
                is_running = number < ends.get(one.group, 0)
            else:
                is_running = one.group in ends or one.place in self._original_places()
            if one.label in labels and not (is_running and _SENTENCE_END.search(one.text)):
                continue
            is_own = not self._is_constant(one.text)
            if is_own or one.is_named or one.label:  # a description may have stock lines
                groups[one.group].append(one)
            if is_own:
                weights[one.group] += len(one.text) * (NAMED_TEXT_WEIGHT if one.is_named else 1)
        # A notice may stand on one page alone, but not where the others have their texts.
        usual_groups = {one.group for one in paragraphs if one.place in self._original_places()}
        if any(weights[group] >= MIN_TEXT_LENGTH for group in usual_groups):
            for group in weights.keys() - usual_groups:
                weights[group] *= weights[group] > MAX_NOTICE_LENGTH
        best = [group for group, weight in weights.most_common(1) if weight >= MIN_TEXT_LENGTH]
        return groups[best[0]] if best else []

    def _is_notice(self, one: Paragraph, page: DetailPage) -> bool:
        if len(one.text) > MAX_NOTICE_LENGTH:
            return False
        original = self._original_places()
        recurs = self._wordings[_wording(one, page)] > 1
        if one.is_status or (recurs and _STOCK_WORDS.search(one.text)):
            return True
        if one.label or one.is_named or one.place in original:
            return False
        # Where no page has a text of its own, one of many variants is the best there is.
        is_fixed = self._texts[hash(one.text)] > 1 and len(self._places[one.place]) < MIN_VARIANTS
        return is_fixed or bool((recurs and original) or _STOCK_WORDS.search(one.text))

    def _original_places(self) -> set[str]:
        if self._original is None:
            self._original = set()
            for place, wordings in self._places.items():
                own = sum(self._wordings[wording] == 1 for wording in wordings.values())
                if own >= max(2, ORIGINAL * len(wordings)):
                    self._original.add(place)
        return self._original


def _wording(paragraph: Paragraph, page: DetailPage) -> int:
    """The same for texts that differ only in numbers and in the record's name."""
    text = paragraph.text
    for heading in page.headings[:2]:  # the first may be the site's
        text = text.replace(heading, "")
    return hash(_NUMBER.sub("0", text))
