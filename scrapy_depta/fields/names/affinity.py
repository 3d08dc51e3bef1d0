"""How far a name on a page says what a field's name says.

Both are read as terms. Each term that only one of them has takes a share off the match, and one
that makes it another thing turns the match negative.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from harvest_core.page.caching import cached_if_short
from harvest_core.sequences import shared_length
from scrapy_depta.fields.candidates import Name, NameOrigin
from scrapy_depta.fields.names.lexicon import (
    USUAL,
    Entry,
    Term,
    entry_of,
    head_of,
    lexicon,
    stem,
    terms_of,
    without_looks,
    words_in,
)
from scrapy_depta.fields.names.meanings import completed, described_as, own_terms
from scrapy_depta.fields.schema import Wanted

_SYNONYM, _DESCRIBED, _SHORTENED, _STAND_IN, _INITIALS = 0.92, 0.85, 0.7, 0.6, 0.5
_LONGEST = 200  # no more of a name is read
_SHARED = 0.8  # of a label for two values
_UNSAID = 0.95  # a qualifier that leaves so much goes without saying: "current price"
_UNRELATED, _OTHER = -0.2, -0.6
#: What an unknown word leaves of a match. Readers need every word of a label; classes have many.
_UNKNOWN = {"label": 0.65, "schema": 0.6, "key": 0.7, "class": 0.87}
_ELEMENTS = ("link", "text", "summary", "badge")  # in a class, they say what the element is
_STEP = re.compile(r"[./:>\[\]]+|__")
_VOWEL = re.compile("[aeiou]")
_EVENTS = frozenset({"publish", "update", "release"})
_EVERY_FIELD = "*"
_NONE: frozenset[str] = frozenset()
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]")


class Reading(NamedTuple):
    terms: dict[str, Term]  # by sense, without those that say nothing
    head: Entry | None
    context: frozenset[str] = frozenset()  # senses of the steps above, or in brackets
    spelling: str = ""
    #: An unknown word that the name is a name of, although it has a head: "price drop".
    noun: str = ""
    #: It says nothing of a field whose `marks_of` has none of these.
    marks: frozenset[str] = frozenset()


def affinity(wanted: Wanted, name: Name) -> float:
    """From 1, for the same name, through 0 to -1, for a name that says it is something else."""
    return _affinity(wanted, name.text[:_LONGEST], name.origin)


@lru_cache(maxsize=1 << 14)
def _affinity(wanted: Wanted, text: str, origin: NameOrigin) -> float:
    whole = _of_whole(wanted, read_name(text, origin), origin)
    if origin == "label" and "/" in text:  # "Height/Weight", but not "Price/m2"
        each = [read_name(part, origin) for part in text.split("/")]
        if not each[0].head or "+price" not in each[0].head.traits:
            best = _SHARED * max(_of_whole(wanted, one, origin) for one in each)
            return best if best > max(whole, 0) else whole
    return whole


def _of_whole(wanted: Wanted, other: Reading, origin: NameOrigin) -> float:
    readings = _readings(wanted)
    own = readings[0][0]
    if own.spelling and own.spelling == other.spelling:
        return 1.0
    if not other.terms:
        return 0.0
    scores = [_compared(own, other, origin)]
    scores += [
        share * _compared(one, other, origin)
        for one, share in readings[1:]
        # A "Place" will do for a location, but not every name is that of a place.
        if any(
            term.word or sense != "title"
            for sense, term in one.terms.items()
            if sense in other.terms
        )
    ]
    if (best := max(scores)) > 0 or scores[0]:
        return best if best > 0 else scores[0]
    is_called = other.head is not None and "&title" in other.head.traits
    if origin == "label" and own.spelling == "name" and is_called:
        return _INITIALS  # a list of players has their names under "Player"
    if origin != "class" and (loose := _loosely(wanted, own, other)):
        return loose
    return unrelated(other)


def unrelated(other: Reading) -> float:
    """Its affinity with a field of which it says nothing."""
    return _UNRELATED if other.head and "form" not in other.head.traits else 0.0


@lru_cache(maxsize=1024)
def marks_of(wanted: Wanted) -> frozenset[str]:
    """All by which `affinity` may find a name related. Most names of a page have none of it."""
    own, *others = (reading for reading, _ in _readings(wanted))
    marks = {_EVERY_FIELD, own.spelling, "".join(word[0] for word in words_in(wanted.name))}
    marks.update(term.sense for term in terms_of(words_in(wanted.description)))
    marks.update(["&title"] * (own.spelling == "name"), *(reading.terms for reading in others))
    return frozenset(marks.union(*(_marks(term, "<", ">") for term in own.terms.values())))


@lru_cache(maxsize=1 << 13)
def _marks(term: Term, own_side: str, other_side: str) -> tuple[str, ...]:
    """Its sense, and what any word that `_is_like` it has too.

    A word with no vowels may be short for any of the other side's that has its first letter.
    """
    sense, role, word = term
    marks = sense, word[:3], own_side + word[:1]
    if role != "unknown":
        return marks
    return (*marks, word[-5:], *([] if _VOWEL.search(word, 1) else [other_side + word[:1]]))


@cached_if_short
def read_name(text: str, origin: NameOrigin) -> Reading:
    text = text[:_LONGEST]
    if origin == "label":
        steps = [" ".join(_ASIDE.findall(text)), _ASIDE.sub(" ", text)]
    else:
        steps = _STEP.split(text)
    said = [its for step in steps if (its := words_in(step))] or [()]
    spelling = stem("".join(map("".join, said)))
    if origin == "class":
        said = [without_looks(its) for its in said]
    if origin != "label" and len(said) > 1 and lexicon().find("".join(said[-2] + said[-1])):
        said[-2:] = [said[-2] + said[-1]]  # "rating__count"
    *above, last = map(terms_of, said)
    context = sum(above, ())
    if origin == "label":
        last = completed(lexicon().find_foreign("".join(said[-1])) or last)
    elif not _EVENTS.isdisjoint([term.sense for term in last]):
        last = completed(last)
    head = (head_of(last) if origin == "label" else None) or head_of(context + last)
    terms = _telling(context + last)
    above_only = frozenset(t.sense for t in context) - {t.sense for t in last} if above else _NONE
    marks = [spelling]
    for term in terms.values():
        marks += _marks(term, ">", "<")
    if origin == "label":
        marks += [*(head.traits if head else ()), *[_EVERY_FIELD] * ("/" in text)]
    return Reading(terms, head, above_only, spelling, _noun(last, head), frozenset(marks))


def _noun(terms: Sequence[Term], head: Entry | None) -> str:
    """English has it last. Other languages, and dates, put what narrows a name behind it."""
    if not head or not terms or terms[-1].role != "unknown" or not terms[-1].word.isalpha():
        return ""
    known = next((term for term in reversed(terms) if term.role == "meaning"), None)
    if not known or "+date" in head.traits or lexicon().find_foreign(known.word):
        return ""
    return "" if any(term.sense == "per" for term in terms) else terms[-1].sense


def _telling(terms: Sequence[Term]) -> dict[str, Term]:
    return {term.sense: term for term in terms if term.role not in ("filler", "preposition")}


def _reading(terms: Sequence[Term], spelling: str = "") -> Reading:
    return Reading(_telling(terms), head_of(terms), spelling=spelling)


@lru_cache(maxsize=1024)
def _readings(wanted: Wanted) -> list[tuple[Reading, float]]:
    """The ways to name a field, its own first, and what each is worth."""
    terms = own_terms(wanted)
    readings = [(_reading(terms, stem("".join(words_in(wanted.name)))), 1.0)]
    entry = entry_of(terms)
    if described := described_as(wanted):
        entry, terms = described, terms_of(words_in(described.name))
        readings.append((_reading(terms), _DESCRIBED))
        if readings[0][0].head:  # the name alone says too little
            readings[0] = (_reading(terms), 1.0)
    if entry is None:
        return readings
    rest = [t for t in terms if t.sense not in entry.parts and f"&{t.sense}" not in entry.traits]
    if entry.name == "old_price":
        rest = [term for term in rest if term.sense != "regular"]
        readings.append((_reading([*rest, *terms_of(("old", "price"))]), _DESCRIBED))
        readings.append((_reading([*rest, *terms_of(("regular", "price"))]), _DESCRIBED))
    for stand_in in entry.stand_ins:
        readings.append((_reading([*rest, *completed(terms_of(words_in(stand_in)))]), _STAND_IN))
    return readings


def _compared(own: Reading, other: Reading, origin: NameOrigin) -> float:
    score, lacking, extra = 1.0, [], dict(other.terms)
    for term in own.terms.values():
        if same := extra.pop(term.sense, None):
            score *= 0.99 if stem(same.word) == stem(term.word) else _SYNONYM
        elif like := next((t for t in extra.values() if _is_like(term, t, origin)), None):
            score *= _SHORTENED
            del extra[like.sense]
        else:
            lacking.append(term)
    shared = [term for term in own.terms.values() if term not in lacking]
    if not shared or (lacking and all(term.role == "subject" for term in shared)):
        return 0.0
    left = [_left_by_extra(term, own, other, origin) for term in extra.values()]
    if left and min(left) < 0:
        return min(left) * (0.5 if lacking else 1)
    if all(any(term.word.isdigit() for term in its) for its in (lacking, extra.values())):
        return _OTHER
    kept = [_left_by_lacking(term, own) for term in lacking]
    is_elided = [term.role for term in (*shared, *lacking)] == ["unknown", "meaning"]
    if is_elided and lacking and not extra and origin == "label":  # "Exterior" for its colour
        return score * max(*kept, _STAND_IN)
    if kept and min(kept) < 0.5 and _is_rival(lacking, list(extra.values()), origin):
        return _OTHER
    return score * prod(left) * prod(kept)


def _is_like(term: Term, other: Term, origin: NameOrigin) -> bool:
    """Whether one word is short for the other, or they have one root."""
    if "unknown" not in (term.role, other.role) or not term.word or not other.word:
        return False
    short, long = sorted((term, other), key=lambda one: len(one.word))
    if short.word[0] != long.word[0]:
        return short.role == long.role and len(short.word) > 4 and long.word.endswith(short.word)
    common = shared_length(short.word, long.word)
    if common > 5 and common >= len(short.word) - 3:
        return True
    if short.role != "unknown" or len(short.word) < (
        4 if origin == "class" else 2 + (len(long.word) > 5)
    ):
        return False
    letters = iter(long.word)
    is_skeleton = not _VOWEL.search(short.word, 1) and all(c in letters for c in short.word)
    return common == len(short.word) > 2 or (is_skeleton and short.word.isalpha())


def _left_by_lacking(term: Term, own: Reading) -> float:
    """What is left of a match if only the field has this term."""
    if term.role == "subject" or (own.head and f"&{term.sense}" in own.head.traits):
        return 0.3 if own.head and own.head.name == "count" else 0.97
    if term.role == "qualifier":
        share = lexicon().qualifiers[term.sense]
        if share >= _UNSAID:
            return _SYNONYM
        return 0.75 if share >= USUAL else 0.2 if share < 0 else 0.35
    if term.role == "unknown":
        return 0.8 if term.word.isdigit() else 0.45
    traits = lexicon().entries[term.sense].traits
    if own.head and own.head.name == term.sense:
        return 0.85 if "form" in traits else 0.25
    return 0.6 if "owner" in traits else 0.4


def _left_by_extra(term: Term, own: Reading, other: Reading, origin: NameOrigin) -> float:
    """What is left of a match if only the page has this term. Below 0, it names another thing."""
    is_vague = own.head is not None and "vague" in own.head.traits and len(own.terms) == 1
    is_context = term.sense in other.context
    if term.role == "subject":
        return 0.97
    if term.sense == "regular" and not (own.head and "+price" in own.head.traits):
        return USUAL  # a standard engine is the engine; a regular price may be a former one
    if term.role == "qualifier":
        return lexicon().qualifiers[term.sense]
    if term.role == "unknown":
        if is_vague and origin in ("key", "schema"):
            return 0.45  # of some other object
        if term.sense == other.noun:
            return 0.7 if origin == "class" else 0.35
        return 0.93 if is_context or term.word.isdigit() else _UNKNOWN[origin]
    entry = lexicon().entries[term.sense]
    if own.head and f"&{term.sense}" in own.head.traits:
        return 0.97
    is_trailing = entry is other.head and term.sense == "section"
    if origin == "class" and (term.sense in _ELEMENTS or is_trailing):
        return 0.9
    if entry is other.head:
        if own.head is None:  # "Docket number" for a docket
            return 0.85 if "form" in entry.traits or other.noun in own.terms else 0.45
        is_named = origin == "label" and own.head.name == "title"
        return 0.3 if is_named else _OTHER
    if "owner" in entry.traits:
        if is_vague:
            return 0.55 if origin == "label" else _OTHER
        return 0.3 if origin in ("key", "schema") else 0.55
    return 0.5 if is_vague else 0.88 if is_context else 0.7


def _is_rival(lacking: Sequence[Term], extra: Sequence[Term], origin: NameOrigin) -> bool:
    """Whether each narrows the name in its own way: "date filed" and "date decided"."""
    is_strict = any(term.role == "qualifier" for term in lacking)
    return any(
        (term.role == "qualifier" and (is_strict or lexicon().qualifiers[term.sense] < USUAL))
        or (term.role == "unknown" and origin == "label" and not is_strict)
        for term in extra
    )


def _loosely(wanted: Wanted, own: Reading, other: Reading) -> float:
    """By the field's initials, or by the words of its description."""
    said = words_in(wanted.name)
    initials = "".join(word[0] for word in said)
    if other.spelling == initials and (len(said) > 1 or not own.head) and initials.isascii():
        return _INITIALS if len(said) < 3 else _SHORTENED
    described = {term.sense for term in terms_of(words_in(wanted.description))}
    telling = {sense for sense, term in other.terms.items() if term.role != "subject"}
    is_known = other.head is not None and (own.head or described_as(wanted)) is not None
    return _STAND_IN if telling and telling <= described and not is_known else 0.0
