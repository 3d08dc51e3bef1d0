"""Better names for the columns that their markup names poorly, by what fields are called."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from harvest_core.page.kinds import DATE, MEASURE, NUMBER, PRICE, PROSE, URL, WORDS, split_label
from harvest_core.page.words import slug
from scrapy_depta.fields.lexicon import (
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
from scrapy_depta.records.fields import AS_LINK
from scrapy_depta.tables.drafts import Draft

_SAMPLE = 4
_LONGEST_WORDING = 40
_NUMBER = r"[-−]?\d[\d.,]*(?:\s?[kKM]\b)?"
_WORDING = r"[^\W\d_]{2,}\.?(?: [^\W\d_]+\.?){0,2}|m²"
_WORDED = re.compile(rf"\(?{_NUMBER} ?({_WORDING})\)?|({_WORDING}) \W{{0,2}}{_NUMBER} ?\W?!?")
_BY = re.compile(r"(?i:by) (?=[A-Z])")
_LEADS_TO = re.compile(r"[/?&](authors?|users?|categor(?:y|ies)|tags?|genres?|brands?)[/=]")
_SHAPED = {
    "email": re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
    "phone": re.compile(r"(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}|\+\d[\d ()-]{8,18}"),
    "time": re.compile(r"(?i)\d\d?(?:[:.]\d\d)? ?[ap]\.?m\.?"),
}
_NUMERIC = frozenset({"count", "price", "rating", "measure", "area", "weight", "percent", "year"})


def guess_names(wishes: Mapping[Draft, str], drafts: Sequence[Draft]) -> dict[Draft, str]:
    """`wishes` has the name that each one's markup gives it, or "". None loses it to a guess."""
    taken = {draft.name for draft in drafts}
    guessed = {}
    for draft, wish in wishes.items():
        if wish and wish not in taken and _is_telling(wish):
            taken.add(wish)
            guessed[draft] = wish
    links = {draft.path[-1]: draft for draft in drafts if draft.field.aspect == AS_LINK}
    for draft, wish in wishes.items():
        if draft not in guessed:
            link = next((links[slot] for slot in draft.path[-2:] if slot in links), None)
            fallback = wish if LOOKS.isdisjoint(wish.split("_")) else ""
            guesses = (name for name in _guesses(draft, link) if name and name not in taken)
            guessed[draft] = next(guesses, fallback)
            taken.add(guessed[draft])
    return guessed


def _is_telling(name: str) -> bool:
    entry = entry_of(terms_of(without_looks(tuple(name.split("_")))))
    return entry is not None and entry.name not in ("count", "text")


def _guesses(draft: Draft, link: Draft | None) -> Iterator[str]:
    """The surest first."""
    sample = draft.texts[:: len(draft.texts) // _SAMPLE + 1]
    if draft.holds != PROSE and not draft.has_lists:
        yield _by_wording(sample, draft)
        yield next((name for name, s in _SHAPED.items() if all(map(s.fullmatch, sample))), "")
    leaf = draft.examples[-1]
    for node in reversed(draft.elements[1:][-3:]):
        if node.end - node.start <= leaf.end - leaf.start + 1:
            entries = filter(None, map(_named_by_class, node.classes))
            yield from (entry.name for entry in entries if _may_hold(entry, draft))
    if link and draft.holds == WORDS and len(link.distinct) > 1:
        steps = {found and found[1] for found in map(_LEADS_TO.search, link.texts[:_SAMPLE])}
        if len(steps) == 1 and (step := steps.pop()):
            yield terms_of((step,))[0].sense
    if draft.holds == URL:
        yield "display_url"
    if draft.holds == NUMBER and len(draft.texts) > 2 and _counts_up(draft.texts[:20]):
        yield "position"
    if draft.holds == WORDS and draft.fill > 0.8 and min(map(len, sample)) > 50:
        yield "description"


def _by_wording(sample: Sequence[str], draft: Draft) -> str:
    """By what each value says beside its number or its name: "3 rooms", "Save 25%", "by Ann"."""
    if len(draft.distinct) < 2 or max(map(len, sample)) > _LONGEST_WORDING:
        return ""
    if all(map(_BY.match, sample)):
        return "author"
    if len(labels := {split_label(text)[0] for text in sample}) == 1 and (label := labels.pop()):
        return slug(label)
    found = [_WORDED.fullmatch(text) for text in sample]
    wordings = {terms_of(words_in(one[1] or one[2])) if one else () for one in found}
    entries = {_named_by(terms) for terms in wordings}
    entry = entries.pop() if len(entries) == 1 else None
    return entry.name if entry and entry.marked("+") & _NUMERIC and _may_hold(entry, draft) else ""


@lru_cache(maxsize=4096)
def _named_by_class(name: str) -> Entry | None:
    said = words_in(name)
    return _named_by(terms_of(said)) if LOOKS.isdisjoint(said) else None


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
    signs = entry.marked("+")
    if "image" in entry.traits or "link" in entry.traits:
        return False
    if "date" in signs:
        return draft.holds == DATE
    if "price" in signs:
        return draft.holds in (PRICE, NUMBER)
    if signs & _NUMERIC:
        has_digits = all(any(map(str.isdecimal, text)) for text in draft.texts[:_SAMPLE])
        is_unlike = draft.holds in (PROSE, DATE) or (
            draft.holds == PRICE and "price" not in entry.traits
        )
        return has_digits and not is_unlike
    if "prose" in signs:
        return draft.holds in (WORDS, PROSE) and len(draft.distinct) > 1
    return draft.holds == WORDS or (draft.holds in (NUMBER, MEASURE) and "code" in signs)


def _counts_up(texts: Sequence[str]) -> bool:
    return [text.strip("#.:) ") for text in texts] == [str(n + 1) for n in range(len(texts))]
