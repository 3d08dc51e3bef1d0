"""Better names for the columns that their markup names poorly, by what fields are called."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from statistics import fmean

from harvest_core.page.kinds import DATE, NUMBER, PRICE, PROSE, URL, WORDS, split_label
from harvest_core.page.words import slug
from harvest_core.rows.identity import counts_up
from scrapy_depta.fields.lexicon import (
    ALSO_LOOKS,
    LOOKS,
    USUAL,
    Entry,
    Term,
    entry_of,
    lexicon,
    terms_of,
    without_looks,
    words_in,
)
from scrapy_depta.fields.shapes import sample_of, shapes_of
from scrapy_depta.records.fields import AS_LINK
from scrapy_depta.tables.drafts import Draft

_SAMPLE = 3
_LONGEST_VALUE = 50  # that is no description
_SENTENCE = 9  # words
_NUMBER = r"[-−]?\d[\d.,]*(?:\s?[kKM]\b)?"
_WORDING = r"[^\W\d_]{2,}\.?(?: [^\W\d_]+\.?){0,2}|m²"
_WORDED = re.compile(rf"\(?{_NUMBER} ?({_WORDING})\)?|({_WORDING}) \W{{0,2}}{_NUMBER} ?\W?!?")
_HAS_NUMBER = re.compile(r"(?:^|[\s(])\d[\d.,]*(?![\w/]{3})")
_BY = re.compile(r"(?i:by) (?=[A-Z])")
_LEADS_TO = re.compile(r"[/?&](authors?|users?|categor(?:y|ies)|tags?|genres?|brands?)[/=]")
_IN_BRACKETS = re.compile(r"\(\d[\d.,]*\)")
_REDUCTION = re.compile(r"\(?[-−–]\d\d? ?%\)?")
#: The shapes that name a column by themselves.
_SHAPES = ("email", "phone", "address", "availability", "time", "rating", "area", "weight")
_NUMERIC = frozenset({"count", "price", "rating", "area", "weight", "percent", "year"})


def guess_names(wishes: Mapping[Draft, str], drafts: Sequence[Draft]) -> dict[Draft, str]:
    """`wishes` has the name that each one's markup gives it, or "". None loses it to a guess."""
    taken = {draft.name for draft in drafts}
    guessed = {}
    for draft, wish in wishes.items():
        if wish not in taken and _is_telling(wish):
            taken.add(wish)
            guessed[draft] = wish
    links = {draft.path[-1]: draft for draft in drafts if draft.field.aspect == AS_LINK}
    before = ""
    for draft, wish in wishes.items():
        if draft not in guessed:
            link = next((links[slot] for slot in draft.path[-2:] if slot in links), None)
            guesses = _by_values(draft, is_after_rating=before.startswith("rating"))
            if not _is_telling(wish):
                guesses = chain(guesses, _by_markup(draft, link), _by_size(draft))
            fallback = wish if _is_telling(wish) or wish == "count" else ""
            guessed[draft] = next((n for n in guesses if n and n not in taken), fallback)
            taken.add(guessed[draft])
        before = guessed[draft]
    return guessed


@lru_cache(maxsize=1024)
def _is_telling(name: str) -> bool:
    """The site's own word stays, unless it is for looks or does not say what it counts."""
    said = tuple(name.split("_"))
    if LOOKS.isdisjoint(said):
        return name not in ("", "count")
    return entry_of(terms_of(without_looks(said))) is not None


def _by_values(draft: Draft, *, is_after_rating: bool) -> Iterator[str]:
    if draft.holds == PROSE or draft.has_lists:
        return
    sample = sample_of(draft.texts, _SAMPLE)
    if max(map(len, sample)) > _LONGEST_VALUE:
        return
    if len(draft.distinct) > 1:
        yield _by_wording(sample, draft)
    if all(map(_REDUCTION.fullmatch, sample)):
        yield "discount"
    if is_after_rating and all(map(_IN_BRACKETS.fullmatch, sample)):
        yield "review_count"
    if draft.holds != NUMBER:  # a bare number may be anything
        shapes = shapes_of(sample)
        if "duration" not in shapes:  # 8:17
            yield next((shape for shape in _SHAPES if shapes.get(shape) == 1), "")


def _by_wording(sample: Sequence[str], draft: Draft) -> str:
    """By what each value says beside its number or its name: "3 rooms", "Save 25%", "by Ann"."""
    if all(map(_BY.match, sample)):
        return "author"
    labels = {label if rest else "" for label, rest in map(split_label, sample)}
    if len(labels) == 1 and (label := labels.pop()):
        return slug(label)
    entries = {
        found and _named_by(terms_of(words_in(found[1] or found[2])))
        for found in map(_WORDED.fullmatch, sample)
    }
    entry = entries.pop() if len(entries) == 1 else None
    return entry.name if entry and entry.marked("+") & _NUMERIC and _may_hold(entry, draft) else ""


def _by_markup(draft: Draft, link: Draft | None) -> Iterator[str]:
    leaf = draft.examples[-1]
    for node in reversed(draft.elements[1:][-3:]):
        if node.end - node.start <= leaf.end - leaf.start + 1:
            entries = filter(None, map(_named_by_class, node.classes))
            yield from (entry.name for entry in entries if _may_hold(entry, draft))
    if link and draft.holds == WORDS and min(len(link.distinct), len(draft.distinct)) > 1:
        steps = {found and found[1] for found in map(_LEADS_TO.search, link.texts[:_SAMPLE])}
        if len(steps) == 1 and (step := steps.pop()):
            yield terms_of((step,))[0].sense


def _by_size(draft: Draft) -> Iterator[str]:
    texts = draft.texts[:20]
    if draft.holds == URL:
        yield "display_url"
    if draft.holds == NUMBER and counts_up([text.rstrip(":") for text in texts]):
        yield "position"
    is_long = fmean(text.count(" ") for text in texts) >= _SENTENCE and not draft.has_lists
    if draft.holds == WORDS and is_long and draft.fill > 0.8 and len(draft.distinct) > 1:
        yield "description"


@lru_cache(maxsize=4096)
def _named_by_class(name: str) -> Entry | None:
    said = words_in(name)
    terms = terms_of(said) if LOOKS.isdisjoint(said) and ALSO_LOOKS.isdisjoint(said) else ()
    return _named_by(terms) if terms and terms[-1].role != "unknown" else None


def _named_by(terms: Sequence[Term]) -> Entry | None:
    """None if it says only how a value is written, or has a word that may make it another."""
    entry = entry_of(terms)
    if entry is None or "form" in entry.traits:
        return None
    for term in terms:
        is_other = term.role == "qualifier" and lexicon().qualifiers[term.sense] < USUAL
        if is_other and term.sense not in entry.parts and term.sense != "regular":
            return None
    return entry


def _may_hold(entry: Entry, draft: Draft) -> bool:
    signs, sample = entry.marked("+"), draft.texts[:_SAMPLE]
    if "prose" in signs:
        return draft.holds in (WORDS, PROSE) and len(draft.distinct) > 1
    if entry.traits & {"image", "link"} or max(map(len, sample)) > _LONGEST_VALUE:
        return False
    if "date" in signs or draft.holds == DATE:
        return "date" in signs and draft.holds == DATE
    if "price" in signs or draft.holds == PRICE:
        return draft.holds == PRICE and ("price" in signs or "price" in entry.traits)
    if signs & _NUMERIC:
        is_count = entry.name == "rating" and all(map(_IN_BRACKETS.fullmatch, sample))
        return not is_count and all(map(_HAS_NUMBER.search, sample))
    return draft.holds == WORDS
