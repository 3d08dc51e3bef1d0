"""The vocabulary, read into entries, and a name read as a row of terms."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from harvest_core.page.folding import words
from harvest_core.page.words import word_set
from scrapy_depta.fields.names import translations, vocabulary

Role = Literal["meaning", "qualifier", "subject", "preposition", "filler", "unknown"]

#: A qualifier that leaves this much of a match names the usual value: "current price".
USUAL = 0.75
LOOKS = word_set(vocabulary.LOOKS)
ALSO_LOOKS = word_set(vocabulary.ALSO_LOOKS)

_ALL_LOOKS = LOOKS | ALSO_LOOKS
_MAX_PHRASE = 6  # words, of which a script without spaces has one for each letter
_MAX_WORDS = 24
_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d)")
_ENDING = re.compile(r"(?<=\w{3})(?:ed|ing|(?<![su])s)$|(?<=\w{4})(?:es?|[аеиоуыья]+|ов|ев)$")


class Entry(NamedTuple):
    name: str
    parts: tuple[str, ...]  # itself, or the entries that it is made of
    traits: frozenset[str]
    stand_ins: tuple[str, ...]

    def marked(self, sign: str) -> frozenset[str]:
        return frozenset(trait[1:] for trait in self.traits if trait[0] == sign)


class Term(NamedTuple):
    sense: str  # the same for all the words of an entry; else the stem
    role: Role
    word: str  # as it was written, folded


class Lexicon:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.qualifiers: dict[str, float] = {}
        self._exact: dict[str, tuple[Term, ...]] = {}
        self._stemmed: dict[str, tuple[Term, ...]] = {}
        self._foreign: dict[str, tuple[Term, ...]] = {}
        for name, share, others in _rows(vocabulary.QUALIFIERS, 3):
            self.qualifiers[name] = float(share)
            self._add(f"{name} {others}", [name])
        people = "\n".join(f"{name} | PERSON" for name in vocabulary.PEOPLE.split())
        for head, traits, others, stand_ins in _rows(vocabulary.MEANINGS + people, 4):
            name, _, parts = head.partition(" = ")
            spelt_out = " ".join(vocabulary.TRAITS.get(one, one) for one in traits.split())
            its = tuple((parts or name).split())
            self.entries[name] = Entry(
                name, its, frozenset(spelt_out.split()), tuple(stand_ins.split())
            )
            self._add(f"{name} {others}", its)
        self._add_plain(vocabulary.PREPOSITIONS, "preposition")
        self._add_plain(vocabulary.FILLERS, "filler")
        self._add_plain(vocabulary.SUBJECTS, "subject")
        for name, others in _rows(translations.TRANSLATIONS, 2):
            senses = self.entries[name].parts if name in self.entries else [name]
            for key in map(_key, others.split()):
                self._foreign.setdefault(key, self._terms(senses, key))
                if len(key) > 5 or not key.isascii():
                    self._stemmed.setdefault(stem(key), self._foreign[key])

    def _terms(self, senses: Sequence[str], key: str) -> tuple[Term, ...]:
        return tuple(
            Term(sense, "qualifier" if sense in self.qualifiers else "meaning", key)
            for sense in senses
        )

    def _add(self, phrases: str, senses: Sequence[str]) -> None:
        for key in map(_key, phrases.split()):
            self._exact.setdefault(key, self._terms(senses, key))
            if not key.endswith(("ed", "ing")):  # "issues" is not "issued"
                self._stemmed.setdefault(stem(key), self._exact[key])

    def _add_plain(self, phrases: str, role: Role) -> None:
        for key in map(_key, phrases.split()):
            self._exact.setdefault(key, (Term(stem(key), role, key),))
            self._stemmed.setdefault(stem(key), self._exact[key])

    def find(self, key: str) -> tuple[Term, ...]:
        if found := self._exact.get(key) or self._foreign.get(key):
            return found
        short = stem(key)
        return self._stemmed.get(short) or self._exact.get(short, ())

    def find_foreign(self, key: str) -> tuple[Term, ...]:
        return self._foreign.get(key, ())

    def take_apart(self, word: str) -> tuple[Term, ...]:
        """Words that are run together: "productprice", "Verkaufspreis"."""
        for cut in range(3, len(word) - 2):
            start, end = word[:cut], word[cut:]
            if (first := self._exact.get(start)) and (last := self.find(end)):
                return first + last
            if cut > 3 and len(end) > 4 and end in self._foreign:
                return (self.find(start) or (Term(stem(start), "unknown", start),)) + self.find(end)
        return (Term(stem(word), "unknown", word),)


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def _rows(table: str, width: int) -> Iterator[list[str]]:
    for line in table.replace("\n    ", " ").strip().splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        yield cells + [""] * (width - len(cells))


def _key(phrase: str) -> str:
    return phrase.replace("_", "") if phrase.isascii() else "".join(words(phrase))


def stem(word: str) -> str:
    if word.isascii() and not word.endswith(("s", "e", "ed", "ing")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return f"{word[:-3]}y"
    short = _ENDING.sub("", word)
    return f"{short}e" if len(short) == 3 < len(word) and word.endswith(("ed", "ing")) else short


def words_in(name: str) -> tuple[str, ...]:
    spaced = _BREAK.sub(" ", name[:200]).replace("#", " number ").replace("%", " percent ")
    return words(spaced)[:_MAX_WORDS]


def without_looks(said: tuple[str, ...]) -> tuple[str, ...]:
    is_look = not LOOKS.isdisjoint(said) or (len(said) > 1 and said[0] == "text")
    looks = _ALL_LOOKS if is_look else LOOKS
    return tuple([word for word in said if word not in looks and word.isalpha()])


@lru_cache(maxsize=1 << 13)
def terms_of(said: tuple[str, ...]) -> tuple[Term, ...]:
    """The longest known phrases, from the left."""
    known, start = lexicon(), 0
    terms: list[Term] = []
    while start < len(said):
        for end in range(min(len(said), start + _MAX_PHRASE), start, -1):
            if found := known.find("".join(said[start:end])):
                break
        word, start = said[start], end
        if not found and terms and terms[-1].role == "unknown" and _is_unspaced(word):
            word = terms.pop().word + word
        terms += found or known.take_apart(word)
    return tuple(terms)


def _is_unspaced(word: str) -> bool:
    return len(word) == 1 and word >= "\u0e00"


def head_of(terms: Sequence[Term]) -> Entry | None:
    """What a name is a name of: a date for "date of review", a seller for "seller name"."""
    entries = lexicon().entries
    head = None
    for term in terms:
        if head and (term.role == "preposition" or term.word in ("per", "before")):
            break
        if term.role != "meaning":
            continue
        entry = entries[term.sense]
        if head is None or f"&{term.sense}" not in head.traits:
            if head and head.name == "count" and "&count" not in entry.traits:
                continue  # "num authors"
            head = entry
    return head


def entry_of(terms: Sequence[Term]) -> Entry | None:
    """The narrowest that the terms name: `old_price` for "price before discount"."""
    if (head := head_of(terms)) is None:
        return None
    senses = {"old" if term.sense == "regular" else term.sense for term in terms}
    return next((one for one in _compounds(head.name) if senses.issuperset(one.parts)), head)


@cache
def _compounds(head: str) -> list[Entry]:
    return [one for one in lexicon().entries.values() if one.parts[1:] == (head,)]
