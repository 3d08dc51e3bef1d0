"""Elements that are positioned over a card belong to it, wherever the markup has them."""

from __future__ import annotations

from collections import Counter, defaultdict

from lxml.html import HtmlElement

from harvest_core.page.boxes import Box, boxed_children
from harvest_core.page.markup import element_key
from harvest_core.page.words import word_set

_CARD_TAGS = word_set("a article dd div figure li section")
_BAND = 256  # pixels; cards are looked up by the bands of the page that they cross
_MOST_BANDS = 16  # anything taller is a part of the page, not a card
_MOST_IN_BAND = 200

Boxed = tuple[HtmlElement, Box]


def nest_overlays(root: HtmlElement) -> None:
    for parent in [element for element in root.iter("*") if len(element) > 1]:
        children = boxed_children(parent)
        placed = [child for child in children if child[1].is_placed]
        if placed:
            _nest(placed, children)
            _put_in_reading_order(parent)
        _nest_layers(parent)


def _nest_layers(parent: HtmlElement) -> None:
    """A layer holds nothing but positioned elements, which lie over the cards of its sibling."""
    layers: list[Boxed] = []
    others: list[Boxed] = []
    for child in parent.iterchildren("*"):
        inner = boxed_children(child)
        is_layer = all(box.is_placed for _, box in inner) and not (child.text or "").strip()
        (layers if is_layer else others).extend(inner)
    if layers and others:
        _nest(layers, others)


def _nest(placed: list[Boxed], neighbours: list[Boxed]) -> None:
    bands: defaultdict[int, list[Boxed]] = defaultdict(list)
    for card, box in neighbours:
        crossed = range(box.top // _BAND, box.bottom // _BAND + 1)
        if card.tag in _CARD_TAGS and len(crossed) <= _MOST_BANDS and card.text_content().strip():
            for band in crossed:
                bands[band].append((card, box))
    moves: dict[HtmlElement, HtmlElement] = {}
    for element, box in placed:
        key = element_key(element)
        under = [
            (card_box.area, card)
            for card, card_box in bands[box.centre[1] // _BAND][:_MOST_IN_BAND]
            if card_box.holds(box) and (element_key(card) != key or "." not in key)
        ]
        if under:
            moves[element] = min(under, key=lambda entry: entry[0])[1]
    # A badge over one of a card's own parts is where it belongs. Cards repeat, or stand alone.
    covered = Counter(map(element_key, set(moves.values())))
    kinds = {element_key(element) for element, _ in neighbours if element not in moves}
    for element, card in moves.items():
        if covered[element_key(card)] > 1 or (len(kinds) == 1 and card.tag != "a"):
            element.drop_tree()  # leaves its tail behind
            element.tail = None
            card.append(element)


def _put_in_reading_order(parent: HtmlElement) -> None:
    """Fields that are all placed by their coordinates may be written in any order."""
    children = boxed_children(parent)
    kinds = Counter(element_key(child) for child, _ in children)
    if (
        len(children) == len(parent)
        and len(kinds) > 1
        and max(kinds.values()) > 1
        and all(box.is_placed for _, box in children)
    ):
        line, places = None, {}
        for child, box in sorted(children, key=lambda child: child[1].top):
            line = line if line and box.centre[1] < line.bottom else box
            places[child] = (line.top, box.left)
        parent[:] = sorted(places, key=places.__getitem__)
