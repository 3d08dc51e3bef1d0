"""Values that only the markup has: `data-` attributes, and what icons show.

Most such markup serves scripts and styles, so a mark has to differ between records to count.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse
from operator import attrgetter

from lxml.html import HtmlElement

from harvest_core.page.boxes import BOX
from harvest_core.page.tree import Node
from harvest_core.page.words import word_set, words_of
from harvest_core.secrets import is_secret_name, looks_random
from scrapy_depta.records.icons import (
    GRADE,
    ICON,
    STARS,
    is_one_state,
    is_rating,
    read_sign,
    signs_in,
)

DATA = "data-"
MARKS = (DATA, GRADE, f"{ICON} ", f"{STARS} ")

_LEAST_RECORDS = 3
# The elements inside a record are full of attributes for scripts, so there a name has to tell.
_FACTS = word_set(
    "lat lng lon long latitude longitude coords coordinates price sku isbn ean gtin upc mpn asin "
    "brand rating score stock weight year date timestamp phone"
)
_PLUMBING = word_set(
    "index idx position pos order sort row page key uuid guid hash nonce track tracking analytics "
    "event ga gtm test testid qa cy component widget module slot v react reactid ng bs toggle "
    "target action class style delay aos wow animation width height src url href"
)
_PLAIN = re.compile(r"[^\s#./{\[<][^{}<>=/#]{0,59}")
_COORDINATES = re.compile(r"-?\d{1,3}\.\d+, ?-?\d{1,3}\.\d+")
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-", re.IGNORECASE)

_element_of = attrgetter("element")


def marks_in(nodes: Sequence[Node], is_record: bool) -> Iterator[tuple[str, list[str]]]:
    """Each mark of one element, with its value in each instance. Not all of them `tell`."""
    holders = _holders(nodes[0]) + _holders(nodes[-1])
    probes = {name: value for e in holders for name, value in e.items() if name.startswith(DATA)}
    for name, value in probes.items():
        if _is_plumbing(name):
            continue
        words = words_of(name)
        is_fact = words[-1] in _FACTS or _COORDINATES.fullmatch(value)
        if is_fact or (is_record and len(words) <= 3 and name in nodes[0].element.attrib):
            values = read_mark(name, nodes)
            if _are_data(list(filter(None, values))) and (is_fact or not _count_up(values)):
                yield name, values
    yield from signs_in(nodes)


def tell(values: Sequence[str]) -> bool:
    return len(values) >= _LEAST_RECORDS and len(set(values)) > 1


def since_changed(
    mark: str, nodes: Sequence[Node], values: list[str]
) -> Iterator[tuple[str, list[str]]]:
    """What to read where a mark that told nothing has new `values`. Stars need both their looks."""
    if mark.startswith(DATA):
        yield from [(mark, values)] * _are_data(list(filter(None, values)))
    elif is_one_state(mark, nodes, values):
        yield mark, values
    else:
        yield from ((s, found) for s, found in signs_in(nodes) if is_rating(s) and tell(found))


def read_mark(mark: str, nodes: Sequence[Node]) -> list[str]:
    if not mark.startswith(DATA):
        return read_sign(mark, nodes)
    return [" ".join(_attribute(mark, node).split()) for node in nodes]


def _attribute(name: str, node: Node) -> str:
    # A page may have names that lxml refuses to look up.
    return next((v for e in _holders(node) for own, v in e.items() if own == name and v), "")


def _holders(node: Node) -> list[HtmlElement]:
    """Its element, and the empty ones in it, which have no node."""
    holders = [node.element]
    if len(node.element):
        with_nodes = set(map(_element_of, node.children))
        for top in filterfalse(with_nodes.__contains__, node.element):
            if top.tag != "svg":
                holders += top.iter("*")
    return holders


@lru_cache(maxsize=2048)
def _is_plumbing(name: str) -> bool:
    words = words_of(name)[1:]
    return name == BOX or not words or is_secret_name(name) or not _PLUMBING.isdisjoint(words)


def _are_data(values: Sequence[str]) -> bool:
    """Not code, an address or a token."""
    return bool(values) and all(
        _PLAIN.fullmatch(v) and not (looks_random(v) or _UUID.search(v)) for v in values
    )


def _count_up(values: list[str]) -> bool:
    return any(values == [str(first + n) for n in range(len(values))] for first in (0, 1))
