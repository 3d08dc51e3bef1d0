"""What a field's name suggests: the look of its values, and where pages put them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from scrapy_depta.fields.names import vocabulary
from scrapy_depta.fields.names.lexicon import (
    USUAL,
    Entry,
    Term,
    entry_of,
    lexicon,
    terms_of,
    words_in,
)
from scrapy_depta.fields.schema import Schema, Wanted

#: Those that speak for some meaning.
CUES = frozenset(re.findall(r"@(\w+)", vocabulary.MEANINGS))

_FLAGS = frozenset({"link", "image", "evident", "alone", "list", "owner", "form", "vague"})
_CLAUSE_END = re.compile(r"[,;:(.]|\b(?:not|if|without|such as)\b")
_NUMERIC = frozenset(
    ["number", "count", "decimal", "price", "rating", "percent", "year", "duration", "measure"]
)
_MAIN_CUES = frozenset({"heading", "main_link", "main_image", "main_text"})
_BY_TYPE = {"date": "date", "datetime": "date", "time": "time", "timedelta": "duration"}


@dataclass(frozen=True, eq=False)
class Meaning:
    name: str  # as a column is called by default; empty for a field of which nothing is known
    kind: str = "text"  # or "link" or "image"
    shapes: frozenset[str] = frozenset()  # a value must have one of these; none, and any will do
    #: The shapes that speak for a candidate. A price may be a bare number, but that is no sign.
    signs: frozenset[str] = frozenset()
    cues: frozenset[str] = frozenset()  # that speak for a candidate
    #: Whether a sign or a cue may find it where nothing on the page names it.
    is_self_evident: bool = False
    #: Whether a sign may find it all the same, if a list has only one such value: `review_date`.
    is_evident_alone: bool = False
    is_list: bool = False  # a record usually has several


@cache
def meaning_named(name: str) -> Meaning:
    """Of an entry in the vocabulary."""
    entry = lexicon().entries[name]
    allowed = frozenset(trait for trait in entry.traits if trait.isalpha()) - _FLAGS
    signs = entry.marked("+")
    return Meaning(
        name,
        next((kind for kind in ("link", "image") if kind in entry.traits), "text"),
        allowed and allowed | signs,
        signs,
        entry.marked("@"),
        "evident" in entry.traits,
        "alone" in entry.traits,
        "list" in entry.traits,
    )


@lru_cache(maxsize=1024)
def meaning_of(wanted: Wanted) -> Meaning:
    """From the name, else the description, else the type."""
    terms = own_terms(wanted)
    entry = entry_of(terms)
    if described := described_as(wanted):
        entry, terms = described, _described_terms(wanted)
    if words_in(wanted.name)[:1] in (("is",), ("has",)) or wanted.value_type is bool:
        is_stock = entry is not None and entry.name == "availability"
        return (
            meaning_named("availability") if is_stock else Meaning("", signs=frozenset({"boolean"}))
        )
    meaning = _narrowed(entry, terms) if entry else _of_type(wanted.value_type)
    if wanted.is_list and wanted.value_type is str and "count" in meaning.signs:
        meaning = Meaning("")  # the comments themselves
    is_plural = entry is not None and wanted.name.lower().endswith(
        (f"{entry.name}s", "ies", "urls", "photos")
    )
    return replace(meaning, is_list=True) if wanted.is_list or is_plural else meaning


def names_meaning(schema: Schema, *meanings: str) -> set[str]:
    """Of the fields that mean one of these."""
    return {wanted.name for wanted in schema.fields if meaning_of(wanted).name in meanings}


@lru_cache(maxsize=1024)
def own_terms(wanted: Wanted) -> tuple[Term, ...]:
    """Those of its name, with what goes without saying: "film" is a title, "posted" a date."""
    said = words_in(wanted.name)
    is_alone = all(term.role in ("subject", "filler") for term in terms_of(said[:-1]))
    if said and is_alone and said != ("page",):  # a "product page" is a link, a "page" a number
        said = (*said[:-1], vocabulary.AS_ASKED.get(said[-1], said[-1]))
    return completed(lexicon().find_foreign("".join(said)) or terms_of(said))


def completed(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    telling = [term for term in terms if term.role not in ("filler", "preposition")]
    if not telling:  # then they say something after all: "Value", "Group"
        return tuple(term._replace(role="unknown") for term in terms)
    if all(term.role == "subject" for term in telling):
        return (*terms, Term("title", "meaning", ""))
    if [term.word for term in telling] in (["was"], ["now"]):
        return (*terms, Term("price", "meaning", ""))
    senses = {term.sense for term in telling if term.role != "subject"} - {"first", "last"}
    if senses and senses <= {"publish", "update", "release", "birth", "start", "end"}:
        return (*terms, Term("date", "meaning", ""))
    return terms


def described_as(wanted: Wanted) -> Entry | None:
    """What the description makes of a name that is unknown, or that it narrows."""
    named, described = entry_of(own_terms(wanted)), entry_of(_described_terms(wanted))
    if named is None or described is None:
        return described
    is_narrower = described.parts[1:] == named.parts or named.name == "amount"
    return described if is_narrower else None


def _described_terms(wanted: Wanted) -> tuple[Term, ...]:
    return terms_of(words_in(_CLAUSE_END.split(wanted.description)[0]))


def _narrowed(entry: Entry, terms: Sequence[Term]) -> Meaning:
    """A seller's phone, or the price of shipping, is not found by its shape alone."""
    meaning = meaning_named(entry.name)
    others = [term for term in terms if term.sense not in entry.parts]
    if len(entry.parts) > 1:
        others = [term for term in others if term.sense not in ("regular", "discount")]
    narrowing = [
        term
        for term in others
        if (term.role == "meaning" and f"&{term.sense}" not in entry.traits)
        or (term.role == "qualifier" and lexicon().qualifiers[term.sense] < USUAL)
        or (term.role == "unknown" and meaning.kind != "text")
    ]
    if not narrowing:
        return meaning
    owners = (lexicon().entries.get(term.sense) for term in narrowing if term.sense != "last")
    is_owned = "price" not in meaning.signs and all(one and "owner" in one.traits for one in owners)
    return replace(
        meaning,
        is_self_evident=False,
        is_evident_alone=meaning.is_self_evident and is_owned,
        cues=meaning.cues - _MAIN_CUES,
    )


def _of_type(declared: object) -> Meaning:
    name = getattr(declared, "__name__", "")
    if name in ("int", "float", "Decimal"):
        return Meaning("", shapes=_NUMERIC)
    if known := "link" if name.endswith("Url") else _BY_TYPE.get(name):
        return replace(meaning_named(known), is_self_evident=False)
    return Meaning("")
