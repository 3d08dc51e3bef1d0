"""The evidence that a list in data is the main one. A list whose sum is above zero may be."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import filterfalse, islice, takewhile
from math import log2

from harvest_core.data.candidates import NAME_KEYS, Candidate
from harvest_core.data.entries import Record
from harvest_core.data.envelopes import RECORD_WORDS, envelope_of
from harvest_core.data.shown import PageText
from harvest_core.data.spots import EACH, Spot, Steps, is_id
from harvest_core.data.values import Json, parts_of
from harvest_core.page.words import word_set, words_of

Evidence = dict[str, float]

# Whatever stands anywhere below one of these serves the page, or another list.
_SIDE_WORDS = word_set(
    "nav navigation navigator navbar menu megamenu submenu footer breadcrumb facet filter "
    "refinement aggregation agg bucket sort sorting translation locale dictionary consent "
    "experiment related recommended recommendation similar suggestion suggested upsell "
    "crosssell recently sidebar banner error warning included include highlighting faq"
)
# These are the parts of one thing, or the choices of a form.
_PART_WORDS = word_set(
    "variant variation sku image photo picture thumbnail screenshot media gallery asset option "
    "attribute spec specification tag label link field column country countrie currency "
    "currencie language region category categorie tab route flag setting config header slide "
    "carousel popular trending featured promo promotion ad block section component widget module"
)
_BARE = word_set("item result hit record edge node data")
_FOUND = _BARE | word_set("product listing job doc document article")
_BOTH = word_set("with and")
_FACET_WORDS = word_set("count selected checked active refined")
_ITEM_WORDS = word_set("price sku offers author authors byline salary")
_MONEY_WORDS = word_set("price subtotal tax shipping amount")
_OF_COMMANDS = word_set("data selector settings")
_ITEM_TYPE = re.compile(r"Product|Article|Posting|Recipe|Event\b|Movie|Book\b")
_ADDRESS = re.compile(r"(?:https?:)?/\S")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}")
_FIGURE_WORDS = word_set("price date time rating published created amount")


def own_evidence(one: Candidate, page: PageText | None) -> Evidence:
    """What the data itself says, and the title of the page that it is embedded in."""
    envelope = envelope_of(one.whole, len(one.entries), 3)
    is_counted = envelope.total is not None and (envelope.total.rank > 1 or envelope.distance < 1)
    is_answer = is_counted or (envelope.is_paged and envelope.distance < 2)
    return {
        # Most pages carry lists of some sort, while a response was asked for.
        "base": -6.2 if page else -3.0,
        "size": 0.6 * log2(min(len(one.entries), 48)),
        "richness": 0.9 * log2(1 + min(_richness(one), 20)),
        "counted or paged": 1.5 * is_answer + 0.5 * (is_counted and envelope.is_paged),
        "in records": -6.0 * _is_in_records(one),
        "holds the list": -6.0 * _are_answers(one),
        **_by_content(one),
        **_by_place(one, page, is_paged=envelope.is_paged, is_counted=is_counted),
    }


def _by_place(
    one: Candidate, page: PageText | None, *, is_paged: bool, is_counted: bool
) -> Evidence:
    names, richness = _names(one), _richness(one)
    called = filterfalse(_is_bare, takewhile(lambda step: step != EACH, one.steps[-2::-1]))
    around = [spot.value for spot in islice(one.whole.outwards(), 1, None)]
    things = [value for value in around if _thing_size(value, page) or _name(value)]
    is_of_subject = bool(page and things and page.is_called(_name(things[0])))
    thing = max((_thing_size(value, page) for value in things), default=0)
    is_at_top = len(around) == 1 or one.steps[-3:-1] == ("channel", "item")
    is_whole_answer = not page and is_at_top and any(map(_is_bare, one.steps[-2:-1]))
    # An order has items and a total too, but it also has a price.
    has_price = thing and _MONEY_WORDS & _stems([*islice(things[0], 60)])
    if has_price and not (page or is_paged or is_counted):
        thing, is_whole_answer = thing + 6, False
    elif is_of_subject or is_whole_answer or is_paged or (is_counted and thing < 5):
        thing = 0
    is_bulky = richness >= 5 and len(one.entries) * richness >= 300
    is_fallback = not _is_plain(names[:1]) and _is_beside_no_results(one.whole, page)
    is_complaint = richness < 6 and bool(_stems([*names, *one.keys[:1]]) & {"error", "warning"})
    # A response that holds nothing else was asked for this list, whatever it is called.
    if not (page or thing or is_fallback or is_complaint) and _is_alone(one.whole):
        return {"alone": 3.0 + _is_plain(names[:1])}
    return {
        "named as records": 1.0 if _BARE & _stems(names[:1]) else 0.8 * _is_plain(names[:1]),
        "named as aside": -9.0 * any(map(_is_aside, names)),
        "named as parts": -3.0 * bool(_PART_WORDS & _stems([*islice(called, 1)])),
        "what was asked for": 1.0 * is_of_subject + 2.0 * is_whole_answer,
        "a menu": -3.0 * (page is not None and _is_menu(one)),
        "in one thing": -min(2.0 if is_bulky else 6.0, 0.7 * thing),
        "beside no results": -6.0 * is_fallback,
    }


def page_evidence(one: Candidate, page: PageText) -> Evidence:
    """What the page's text says. A page with next to none is drawn by scripts, and says nothing."""
    seen = page.sighting(one.columns.values(), len(one.sample))
    covered = min(1.0, seen.length * len(one.entries) / max(page.length, 200))
    has_text = min(1.0, page.length / 3000)
    return {
        "shown": 1.5 * seen.share,
        "covers the page": 3.5 * covered**0.5 - 3.2 * has_text,
        "is the page": 3.0 * seen.share * covered,
        "shown aside": -4.0 * seen.sidelined,
    }


def is_repeated(one: Candidate, others: list[Candidate]) -> bool:
    """Sites state their main list again, for search engines and for analytics."""
    rivals = [other for other in others if len(other.entries) == len(one.entries) > 4]
    own = _first_values(one) if rivals else set()
    return any(own & _first_values(other) for other in rivals)


def _first_values(one: Candidate) -> set[str]:
    firsts = (str(values[0]) for values in one.columns.values())
    return {value.rstrip("/").rpartition("/")[2] for value in firsts if len(value) > 7}


def is_dead_end(steps: Steps, listed: Candidate | None, *, is_response: bool) -> bool:
    """Whether no main list stands here or below. Most of a page's data need not be looked at."""
    if listed is None:
        return not is_response and bool(steps) and _is_aside(steps[-1])
    if len(listed.entries) < 3 or len(listed.keys) < 8 or _richness(listed) < 8:
        return False
    arrays = (part for part in listed.sample[0].values() if isinstance(part, list))
    return not any(len(part) >= 12 and isinstance(part[0], dict) for part in arrays)


def may_name_a_group(name: str) -> bool:
    """As "upcoming" may, but neither "results" nor what stands beside them."""
    is_whole = name.lower().removesuffix("s") in RECORD_WORDS | _BARE
    return not (is_whole or _is_aside(name) or _PART_WORDS & _stems([name]))


def is_about_one_thing(page: PageText, objects: list[Record]) -> bool:
    """Whether the page's title is that of a product, an article or the like in its data."""
    return any(_is_item(one) for one in objects if (name := _name(one)) and page.is_called(name))


def _is_item(thing: Record) -> bool:
    if "@type" in thing:
        return _ITEM_TYPE.search(str(thing["@type"])[:100]) is not None
    return "variants" in thing or any(
        value and _ITEM_WORDS & set(words_of(key)[-1:]) for key, value in thing.items()
    )


def _names(one: Candidate) -> list[str]:
    """What the list and the parts around it are called, from the inside out."""
    names = []
    for spot in one.arrays[0].outwards():
        if isinstance(spot.value, dict):
            kinds = map(spot.value.get, ("@type", "__typename"))
            names += [kind for kind in kinds if isinstance(kind, str) and spot is not one.arrays[0]]
        if isinstance(spot.key, str):
            names.append(spot.key.partition("(")[0][:60])
    return names


@lru_cache(maxsize=4096)
def _is_aside(name: str) -> bool:
    """A name such as "productsWithFacets" tells what stands beside the list."""
    words = [word.removesuffix("s") for word in words_of(name[:60])]
    return len(words) <= 4 and not _SIDE_WORDS.isdisjoint(words) and not _BOTH.intersection(words)


def _stems(names: list[str]) -> set[str]:
    return {word.removesuffix("s") for name in names for word in words_of(name)}


def _is_bare(name: str) -> bool:
    return name.lower().removesuffix("s") in _BARE


def _is_plain(names: list[str]) -> bool:
    """Whether it is called no more than "records"."""
    return any(
        name in ("list", "value", "features", "content")
        or _is_bare(name)
        or any(word.removesuffix("s") in RECORD_WORDS for word in words_of(name)[-1:])
        for name in names
    )


def _richness(one: Candidate) -> float:
    """A lone record's fields may be constants, so they count half."""
    distinct = len({tuple(values) for values in one.columns.values()})
    return distinct if len(one.sample) > 1 else distinct / 2


def _by_content(one: Candidate) -> Evidence:
    """Records have titles, addresses and figures; the options of a filter have counts."""
    has_title = has_address = has_figure = False
    for steps, values in one.columns.items():
        value = values[len(values) // 2]
        has_figure = has_figure or not _FIGURE_WORDS.isdisjoint(words_of(steps[-1]))
        if not isinstance(value, str):
            continue
        if _ADDRESS.match(value):
            has_address = True
        elif _DATE.match(value):
            has_figure = True
        elif not has_title and len(set(values)) >= 0.7 * len(one.sample):
            texts = [text for text in values if isinstance(text, str)]
            is_phrase = sum(" " in text or not text.isascii() for text in texts) * 2 >= len(values)
            has_title = is_phrase and len("".join(texts).encode()) >= 14 * len(values)
    is_text = has_title and not (has_address or has_figure) and one.steps[-1] == EACH
    is_facet = len(one.columns) <= (3 if has_title else 5) and any(
        _FACET_WORDS.intersection(words_of(key)[-1:]) for key in one.keys
    )
    return {
        "titles": 1.0 * has_title,
        "addresses": 0.5 * has_address,
        "figures": 1.0 * has_figure,
        "options": -2.0 * is_facet,
        "translations": -6.0 * (is_text and _is_wording(one)),
        "commands": -9.0 * ("command" in one.entries[0] and bool(_OF_COMMANDS & {*one.entries[0]})),
    }


def _is_wording(one: Candidate) -> bool:
    """Whether it is an object that holds a few texts under each name."""
    names = one.arrays[0].value
    if not isinstance(names, dict) or "name" in one.keys or any(map(is_id, islice(names, 3))):
        return False
    return not any(str(values[0])[-1].isdigit() for values in one.columns.values())


def _is_menu(one: Candidate) -> bool:
    """Whether it is mere links, in a tree."""
    name = one.arrays[0].key
    return _richness(one) <= 4 and (name in one.keys or one.steps.count(name) > 1)


def _name(value: Json) -> str:
    names = map(value.get, NAME_KEYS) if type(value) is dict else ()
    return next((name for name in names if name and isinstance(name, str)), "")


def _thing_size(value: Json, page: PageText | None = None) -> int:
    """How much an object with a name or an id says of itself, beyond a group's heading."""
    if type(value) is not dict:
        return 0
    fields = [key for key, part in islice(value.items(), 60) if type(part) in (str, int, float)]
    has_id = _name(value) or "id" in value or "sku" in value
    # An id such as `requestId` may be a small envelope's, or any part's of a page's state.
    if page is None and len(fields) > 5:
        has_id = has_id or any(words_of(key)[-1:] in (("id",), ("uuid",)) for key in fields)
    return max(0, len(fields) - 2) if has_id else 0


def _is_alone(whole: Spot) -> bool:
    """Whether there is no other list, nor anything that is described, in the data around it."""
    others = [
        pair
        for spot in whole.outwards()
        if spot.holder and isinstance(spot.holder.value, dict)
        for pair in islice(spot.holder.value.items(), 20)
        if pair[1] is not spot.value
    ]
    for key, part in islice(others, 60):
        if isinstance(part, list) and (
            isinstance(part[0], dict | list) if part else not _is_aside(key)
        ):
            return False
        if isinstance(part, dict):
            if _thing_size(part):
                return False
            others += islice(part.items(), 20)
    return len(others) < 60


def _is_in_records(one: Candidate) -> bool:
    """Whether the entries around it are records, and not mere groups of its own."""
    outer = one.outer
    while outer is not None:
        if len(outer.entries) > 1 and (own := _richness(outer)) > 3 and not _are_answers(outer):
            length = len(one.entries) / len(one.arrays)
            are_groups = length >= (3 if own <= _richness(one) else max(12, len(outer.entries)))
            is_counted = envelope_of(outer.whole, len(outer.entries), 2).total
            if not are_groups or is_counted or _is_item(outer.sample[0]):
                return True
        outer = outer.outer
    return False


def _are_answers(one: Candidate) -> bool:
    """Whether each entry is the answer to a query, with a list and paging of its own."""
    first = one.sample[0]
    if one.steps[-1:] != (EACH,) or any(key in first for key in NAME_KEYS):
        return False
    lists = [key for key, part in first.items() if isinstance(part, list) and _is_plain([key])]
    around = Spot(first, None, 0)
    return any(envelope_of(Spot(first[key], around, key), 0, 1).is_paged for key in lists)


def _is_beside_no_results(whole: Spot, page: PageText | None) -> bool:
    """A search that found nothing still has filters and tips. A page's state has much else."""
    for distance, around in enumerate(islice(whole.outwards(), 1, 2 if page else 4)):
        parts = islice(parts_of(around.value), 40)
        if any(part == [] and str(key).removesuffix("s") in _FOUND for key, part in parts):
            return distance > 0 or not (envelope_of(whole, 0, 2).total or (0,))[0]
    return False
