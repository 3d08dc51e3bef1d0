"""What the objects around a list say of it: how many records there are, and whether it is paged."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from harvest_core.data.spots import Spot
from harvest_core.data.values import Json, parts_of
from harvest_core.page.words import word_set, words_of

RECORD_WORDS = word_set(
    "result item record hit element entry entrie row doc document object match matche edge node "
    "product job listing article post offer story storie video event posting member resultado"
)
_COUNTING = "total|count|found|nb|number|num|cnt|totale|totaal|gesamt|anzahl|aantal|treffer"
_OF_MATCHES = "filtered|matched|matching|display"
_ESTIMATED = "estimated?|approx(?:imate)?"
_NOUNS = "|".join(f"{word}s?" for word in sorted(RECORD_WORDS, key=len, reverse=True))
_TOTAL_KEY = re.compile(
    rf"(?:odata|hydra|opensearch|i|x|n)?(?:{_COUNTING}|{_OF_MATCHES}|{_ESTIMATED}|{_NOUNS}"
    r"|of|all|search|table|available|overall|(?<=total)size)+"
)
_ABOUT_THE_LIST = re.compile(
    rf"(?:{_NOUNS}|meta|data|pag(?:e|er|es|ing|ination|inator)|info(?:rmation)?|summary|stats"
    r"|search|list|totals?|counts?|aggregate|response|header|attr|links|cursors?|extra|query"
    r"|details|context|properties)+"
)
_PAGE_COUNT = re.compile(
    r"(?:total|nb|num|numberof)?pages(?:count|total)?|(?:last|total)page|pagecount"
)
_NEXT = re.compile(
    r"(?:odata|hydra)?(?:has)?(?:next|more)(?:page)?(?:url|link|token|cursor|results)?"
)
_EARLIER = re.compile(r"(?:has)?prev(?:ious)?(?:page)?(?:url)?|offset|skip")
_PAGING = re.compile(
    r"(?:current)?page(?:number|index|no)?|pagesize|.*perpage|limit|start(?:at|index)|.*cursor"
    r"|after|continue|continuation(?:token)?|pageinfo|pagination|paging"
)
_FIGURE = re.compile(r"(\d{1,3}(?:[,.\s]\d{3}){1,4}|\d{1,15})(\+?)(?:\s[^\W\d]+)?")
_MONEY = word_set("subtotal currency currencycode tax shipping")
_INEXACT = word_set("exhaustivenbhits numfoundexact totalisexact")
_NO = (None, False, "", "N", "false", "0")
MAX_KEYS, MAX_LEVELS = 120, 6


class Fact(NamedTuple):
    name: str
    """The key's letters, in lower case."""
    value: Json
    holder: str
    beside: dict[str, Json]


class Count(NamedTuple):
    value: int
    rank: int
    """3 for what counts the matches, 2 for a total, 1 for a count that may be the page's own."""
    at_least: bool
    approximate: bool


class Envelope(NamedTuple):
    total: Count | None
    is_paged: bool
    distance: int
    """How many steps out from the list it stands."""


def envelope_of(listed: Spot, size: int, levels: int = MAX_LEVELS) -> Envelope:
    """The nearest total wins. `size` is the number of records at hand."""
    spots = list(islice(listed.outwards(), levels + 1))
    names = [spot.key for spot in spots[:3] if isinstance(spot.key, str)]
    nouns = tuple(word.removesuffix("s") for name in names for word in words_of(name)[:4])
    facts: list[Fact] = []
    paged_at = None
    for distance, (inner, around) in enumerate(pairwise(spots)):
        here = list(_facts(around.value, "", inner.value, nouns, 3))
        facts += here
        if paged_at is None and any(_is_paging(fact.name) for fact in here):
            paged_at = distance
        counts = [count for fact in here if (count := _count(fact, nouns))]
        counts = [count for count in counts if count.rank > 1 or distance < 3]
        total = _chosen(counts, facts, size) if counts else None
        # Beyond a mere count of this page, a total may follow.
        if total or any(count.rank > 1 or count.value > size for count in counts):
            return Envelope(total, paged_at is not None, distance)
    return Envelope(None, paged_at is not None, paged_at or 0)


def tells_of_failure(top: Json) -> bool:
    if not isinstance(top, dict):
        return False
    status = top.get("status")
    return (
        any(top.get(key) not in (*_NO, [], {}) for key in ("error", "errors", "timed_out"))
        or any(top.get(key) is False for key in ("success", "ok"))
        or (status >= 400 if isinstance(status, int) else status in ("error", "fail", "failed"))
    )


@lru_cache(maxsize=8192)
def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key[:40])).lower()


@lru_cache(maxsize=8192)
def _is_paging(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_NEXT, _EARLIER, _PAGING, _PAGE_COUNT))


@lru_cache(maxsize=8192)
def _reads(pattern: re.Pattern[str], name: str, nouns: tuple[str, ...]) -> bool:
    """The list's own name may stand for "items", as in `total_books` beside `books`."""
    renamed = (name.replace(noun, "item") for noun in nouns if len(noun) > 2 and noun in name)
    return any(map(pattern.fullmatch, (name, *renamed)))


def _facts(
    value: Json, holder: str, without: Json, nouns: tuple[str, ...], depth: int
) -> Iterator[Fact]:
    if isinstance(value, list):
        # Some answers are a pair: what is known of the list, and the list.
        if len(value) == 2 and isinstance(without, list) and isinstance(value[0], dict):
            yield from _facts(value[0], holder, without, nouns, depth)
        return
    for key, part in islice(parts_of(value), MAX_KEYS):
        if part is without or isinstance(part, list):
            continue
        name = _letters(key)
        yield Fact(name, part, holder, value)
        if depth and isinstance(part, dict) and _reads(_ABOUT_THE_LIST, name, nouns):
            has_own_list = any(
                type(one) is list and one and _reads(_TOTAL_KEY, _letters(key), ())
                for key, one in islice(part.items(), MAX_KEYS)
            )
            if not has_own_list:
                yield from _facts(part, name, without, nouns, depth - 1)


def _count(fact: Fact, nouns: tuple[str, ...]) -> Count | None:
    name, value = fact.name, fact.value
    if not _reads(_TOTAL_KEY, name, nouns) or fact.holder == "pages":
        return None
    is_counting = re.search(f"{_COUNTING}|{_ESTIMATED}", name) and name not in ("number", "num")
    if not (is_counting or re.fullmatch(rf"(?:{_NOUNS})(?:(?<=s)|{_OF_MATCHES})", name)):
        return None
    beside = {_letters(key): one for key, one in islice(fact.beside.items(), MAX_KEYS)}
    if name == "total" and (not _MONEY.isdisjoint(beside) or beside.keys() == {"current", "total"}):
        return None
    if name == "count" and "start" in beside and beside.keys().isdisjoint({"limit", "rows"}):
        return None  # as many as were asked for
    at_least = beside.get("incompleteresults") is True
    if isinstance(value, dict) and is_counting and _MONEY.isdisjoint(value):
        at_least, value = value.get("relation") == "gte", value.get("value", value.get("$t"))
    approximate = (
        re.search(_ESTIMATED, name) is not None
        or beside.get("totalwasestimated") is True
        or ("nbHits", False) in parts_of(beside.get("exhaustive"))
        or any(beside.get(flag) is False for flag in _INEXACT)
    )
    if isinstance(value, str) and (figure := _FIGURE.fullmatch(value.strip())):
        value, at_least = int(re.sub(r"\D", "", figure[1])), at_least or bool(figure[2])
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int:
        return None
    is_total = approximate or re.search("tota|found|nb|gesamt", name) or "total" in fact.holder
    rank = 3 if re.search(_OF_MATCHES, name) else 2 if is_total else 1
    return Count(value, rank, at_least, approximate)


def _chosen(counts: list[Count], facts: list[Fact], size: int) -> Count | None:
    """None where they disagree, or where the number may be of pages or of this page's records."""
    page_counts = {-(-one.value // size) for one in counts if one.value > size > 1}
    counts = [one for one in counts if one.value not in page_counts] or counts
    best = max(one.rank for one in counts)
    count = max(one for one in counts if one.rank == best)
    if count.value < size or any(
        size < one.value < count.value if one.rank == best else best < 3 and one.value > count.value
        for one in counts
    ):
        return None
    if count.value > size or not size:
        return count
    onward = [fact.value for fact in facts if _NEXT.fullmatch(fact.name)]
    earlier = [fact.value for fact in facts if _EARLIER.fullmatch(fact.name)]
    pages = [fact.value for fact in facts if _PAGE_COUNT.fullmatch(fact.name)]
    if any(one not in (0, 1, "1") for one in pages) or any(one not in _NO for one in earlier):
        return None
    if best > 1:
        # A cursor is often given on the last page too.
        return None if any(one is True or "/" in str(one)[:9] for one in onward) else count
    is_only_page = pages or (earlier and onward and all(one in _NO for one in onward))
    return count if is_only_page else None
