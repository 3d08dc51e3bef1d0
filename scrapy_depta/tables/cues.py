"""What the look and the place of a value in its record say of it, apart from any name.

Some cues speak for a meaning: "wordy" for a title, "kicker" for a word above it, "under_title",
"credit" for a name beside it, "own_code", "by_stars" for a count, and "cents" for a bare price.
Where no label says more: "lone_name" and "lone_person" for the only name but the title, "by_date"
for a name beside a date, "flag" for a word that some records share, and "fewer" and "more" for the
only two counts.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean

from harvest_core.page.kinds import DATE, NUMBER, PRICE, PROSE, WORDS
from harvest_core.page.markup import HEADINGS
from harvest_core.page.words import mentions, word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.values.shapes import shapes_of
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
_WHOLE = re.compile(r"\d{1,9}|\d{1,3}(?:[.,\s]\d{3}){1,3}")
_GRADE = re.compile(r"\(?(?:[0-4][.,]\d\d?|[0-5]|5[.,]0)\)?")
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r"[^\W\d][\w.-]*|(?![a-z])[^\W\d][^\s\d]*(?: [^\s\d]+){0,4} (?![a-z])[^\s\d]+")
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
        if draft.kind != "image" and (tags & HEADINGS or self._is_term(draft, tags)):
            cues["heading"] = 1.0
        is_unlabelled = all(name.origin == "class" or name.distance for name in names)
        cues["flag"] = is_unlabelled and _is_flag(draft)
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
            if is_unlabelled and draft in self._names:
                cues["lone_name"] = len(self._names) == 1
                cues["lone_person"] = len(self._names) == 1 and _holds_people(draft)
                cues["by_date"] = self._by_date(draft)
        return cues

    def _is_term(self, draft: Draft, tags: set[str]) -> bool:
        """A `dt` may hold a description too, behind the title's link."""
        is_behind = self._title is not None and draft.is_bare_text and draft is not self._title
        return "dt" in tags and not is_behind

    @cached_property
    def _names(self) -> list[Draft]:
        shown = (one for one in self._values if one is not self._title and not one.is_hidden)
        return [one for one in shown if one.fill > 0.6 and _holds_names(one)]

    def _by_date(self, draft: Draft) -> float:
        """Anywhere in a dated record, it is still the name that a picture's description has."""
        place = self._values.index(draft)
        steps = [abs(n - place) for n, other in enumerate(self._values) if other.holds == DATE]
        return 0.0 if not steps else 0.5 * (1 in steps) + 0.5 * (draft.field in self._echoed)

    @cached_property
    def _counts(self) -> list[Draft]:
        """The lesser first, if there are just two and one hardly ever passes the other."""
        pair = [one for one in self._values if one.holds == NUMBER and one.fill > 0.8]
        if len(pair) != 2 or not all(_WHOLE.fullmatch(text) for one in pair for text in one.texts):
            return []
        rows = (row for row in zip(pair[0].values, pair[1].values, strict=True) if all(row))
        numbers = [[int("".join(_DIGIT.findall(as_text(text)))) for text in row] for row in rows]
        under, over = sum(a < b for a, b in numbers), sum(a > b for a, b in numbers)
        return pair if under > 9 * over else pair[::-1] if over > 9 * under else []

    def _of_number(self, draft: Draft, names: Sequence[Name]) -> dict[str, float]:
        is_by_stars = not self._stars.isdisjoint(draft.path[max(2, len(draft.path) - 3) :]) or any(
            is_rating(name.text) for name in names if name.origin == "class"
        )
        if is_by_stars and all(map(_GRADE.fullmatch, draft.texts)):
            return {"stars": any(len(text.strip("()")) > 1 for text in draft.texts)}
        return {
            "by_stars": is_by_stars and all(map(_COUNT.fullmatch, draft.texts)),
            "fewer": [draft] == self._counts[:1],
            "more": [draft] == self._counts[1:],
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
        if cues["main_text"] and [draft] == behind[:1] and len(draft.distinct) == len(draft.texts):
            cues["main_text"] = min(1.5 * cues["main_text"], 0.9)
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


def _is_flag(draft: Draft) -> bool:
    if draft.field.aspect not in (AS_TEXT, "alt") or draft.holds != WORDS or draft.fill > 0.85:
        return False
    is_shared = len(draft.distinct) <= max(1, len(draft.texts) // 2)
    return is_shared and all(text.count(" ") < 3 for text in draft.distinct)


def _holds_names(draft: Draft) -> bool:
    """Of people, places or firms, or what users call themselves."""
    if draft.holds != WORDS or len(draft.distinct) < 2:
        return False
    sample = draft.texts[:: len(draft.texts) // 8 + 1]
    return sum(bool(_NAME.fullmatch(text)) for text in sample) > 0.7 * len(sample)


def _holds_people(draft: Draft) -> bool:
    """Brands and categories look the same, but come again and again."""
    is_varied = len(draft.distinct) > 0.6 * len(draft.texts)
    return is_varied and shapes_of(draft.texts).get("person", 0.0) > 0.85


def _holds_codes(draft: Draft) -> bool:
    """Whether each record has a code of its own there."""
    is_own = draft.fill > 0.8 and len(draft.distinct) == len(draft.texts)
    if not is_own or draft.holds in (PRICE, DATE) or not all(map(_CODE.fullmatch, draft.texts)):
        return False
    is_serial = len(set(map(len, draft.texts))) == 1 and not _CENTS.fullmatch(draft.texts[0])
    return draft.holds != NUMBER or is_serial
