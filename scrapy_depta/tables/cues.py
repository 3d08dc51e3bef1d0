"""What the look and the place of a value in its record say of it, apart from any name.

Some cues speak for a meaning: "wordy" for a title, "kicker" for a word above it, "under_title",
"credit" for a name beside it, "own_code", "by_stars" for a count, and "cents" for a bare price.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from harvest_core.page.kinds import DATE, NUMBER, PRICE, PROSE, WORDS
from harvest_core.page.markup import HEADINGS
from harvest_core.page.words import mentions, word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.records.fields import AS_TEXT, Field, Values, as_text
from scrapy_depta.records.icons import STARS, is_rating
from scrapy_depta.tables.alternatives import is_struck
from scrapy_depta.tables.drafts import Draft
from scrapy_depta.tables.storage import Learnt

_MAY_HEAD = 0.35  # many a list has no headings, and then any words may be the title
_PROSE_WORDS = 12
_CONTROLS, _BUTTONS = word_set("button label"), word_set("btn button")
_BOLD = word_set("b strong th")
_CODE = re.compile(r"(?=.*\d)(?=.{4,40}$)#?[A-Z\d][A-Z\d ./_-]*[a-z]?:?")
_CENTS = re.compile(r"\d[\d.,]*[.,]\d\d")
_COUNT = re.compile(r"\(?\d[\d.,]*[kK]?\)?")
_GRADE = re.compile(r"\(?(?:[0-4][.,]\d\d?|[0-5]|5[.,]0)\)?")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[a-z]{3,}")


class Cues:
    """`values` are a record's texts in their order, without the site's wording."""

    def __init__(
        self,
        template: Learnt,
        values: Sequence[Draft],
        drafts: Mapping[Field, Draft],
        main_links: Mapping[Field, Values | None],
    ) -> None:
        self._template, self._values = template, values
        self._links = next(filter(None, main_links.values()), [])
        self._lengths = {draft: sum(map(len, draft.distinct)) for draft in values}
        self._codes = list(filter(_holds_codes, values))
        self._echoed = {omission.copy_of for omission in template.omitted.values()}
        self._stars = {slot for d in drafts.values() if self.is_stars(d) for slot in d.path[-2:]}
        titles = {s for c in template.columns if c.learnt_as == "title" for s in c.sources}
        self._title = next((draft for draft in values if draft.field in titles), None)

    def is_stars(self, draft: Draft) -> bool:
        """Any row of like icons is watched as stars, until records differ in it."""
        is_watched = draft.field in self._template.quiet and draft.field.aspect.startswith(STARS)
        return draft.field.is_mark and is_rating(draft.field.aspect) and not is_watched

    def of(self, draft: Draft, names: Sequence[Name]) -> dict[str, float]:
        tags = {node.tag for node in draft.elements}
        cues: dict[str, float] = {
            "hidden": draft.is_hidden,
            "attribute": draft.is_attribute and not draft.field.is_mark,
            "mark": draft.field.is_mark,
            "stars": self.is_stars(draft),
            "control": _is_control(draft),
            "time_tag": draft.kind == "text" and "time" in tags,
            "struck": draft.holds not in (WORDS, PROSE, "") and is_struck(draft),
        }
        if draft.kind != "image" and (tags & HEADINGS or "dt" in tags):
            cues["heading"] = 1.0
        if draft not in self._lengths:
            return cues
        alike = [other for other in self._values if other.holds == draft.holds]
        cues |= {
            "bold": bool(tags & _BOLD),
            "longest": self._lengths[draft] / max(self._lengths.values()),
            "late": self._values.index(draft) / len(self._values),
            "first_of_its_kind": draft is alike[0],
            "only_of_its_kind": len(alike) == 1,
            "echoed": draft.field in self._echoed,  # by a picture's description, or the like
            "lines": fmean(["\n" in text for text in draft.texts]),
            "own_code": self._codes == [draft],
        }
        if draft.holds == NUMBER:
            cues |= self._of_number(draft, names)
        elif draft.holds != PRICE:
            cues["in_address"] = self._share_in_address(draft)
            cues["wordy"] = _MAY_HEAD * (draft.fill > 0.7 and draft.holds in (WORDS, PROSE))
            cues |= self._by_title(draft)
        return cues

    def _of_number(self, draft: Draft, names: Sequence[Name]) -> dict[str, float]:
        is_by_stars = not self._stars.isdisjoint(draft.path[max(2, len(draft.path) - 3) :]) or any(
            is_rating(name.text) for name in names if name.origin == "class"
        )
        if is_by_stars and all(map(_GRADE.fullmatch, draft.texts)):
            return {"stars": any(len(text.strip("()")) > 1 for text in draft.texts)}
        return {
            "by_stars": is_by_stars and all(map(_COUNT.fullmatch, draft.texts)),
            "cents": not draft.header and all(map(_CENTS.fullmatch, draft.texts)),
        }

    def _share_in_address(self, draft: Draft) -> float:
        """A record's link is often made of its title."""
        pairs = zip(draft.values[:3], self._links, strict=False)
        shares = [
            sum(word in address for word in words) / max(len(words), 2)
            for text, link in pairs
            if (words := _WORD.findall(as_text(text)[:60].lower()))
            and (address := as_text(link).lower().split("/", 3)[-1])
        ]
        return fmean(shares) if shares and len(draft.distinct) > 1 else 0.0

    def _by_title(self, draft: Draft) -> dict[str, float]:
        if self._title is None or draft is self._title or draft.holds not in (WORDS, PROSE):
            return {}
        place = self._values.index(self._title)
        before = [other for other in self._values[:place] if other.fill > 0.4]
        behind = [other for other in self._values[place + 1 :] if other.fill > 0.5]
        words = fmean([text.count(" ") + 1 for text in draft.texts])
        is_longest = draft is max([*before, *behind], key=self._lengths.__getitem__, default=None)
        cues = {"main_text": min(words / _PROSE_WORDS, 0.9) if is_longest and words > 3 else 0}
        if draft.header or len(draft.distinct) < 2:
            return cues
        pairs = zip(draft.values, self._title.values, strict=True)
        opens = sum(bool(own) and as_text(title).startswith(as_text(own)) for own, title in pairs)
        names = sum(text[0].isupper() and not _DIGIT.search(text) for text in draft.texts)
        is_name = words <= 4 and 2 * names > len(draft.texts)
        return cues | {
            "kicker": words <= 3 and ([draft] == before[-1:] or 2 * opens > len(draft.values)),
            "under_title": [draft] == behind[:1],
            "credit": is_name and draft in (*before[-1:], *behind[:1]),
        }


def _is_control(draft: Draft) -> bool:
    """Whether it is the wording of a button, the same in each record."""
    if draft.field.aspect != AS_TEXT or not len(draft.distinct) == 1 < len(draft.texts):
        return False
    node = draft.examples[-1]
    around = (n for n in draft.elements[-3:] if (n.start, n.end) == (node.start, node.end))
    return any(n.tag in _CONTROLS or mentions(n.classes, _BUTTONS) for n in around)


def _holds_codes(draft: Draft) -> bool:
    """Whether each record has a code of its own there."""
    is_own = draft.fill > 0.8 and len(draft.distinct) == len(draft.texts)
    if not is_own or draft.holds in (PRICE, DATE) or not all(map(_CODE.fullmatch, draft.texts)):
        return False
    is_serial = len(set(map(len, draft.texts))) == 1 and not _CENTS.fullmatch(draft.texts[0])
    return draft.holds != NUMBER or is_serial
