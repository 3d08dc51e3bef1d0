"""What a field in data holds: text, links or images, and perhaps the record's own id."""

from __future__ import annotations

import re
from collections.abc import Sequence
from types import NoneType

from harvest_core.page.words import mentions, word_set, words_of
from scrapy_depta.data.fields import EACH, WRAPPERS, Leaf

IMAGE_WORDS = word_set(
    "image images img thumbnail thumbnails thumb photo photos picture pictures logo avatar icon "
    "poster cover artwork"
)
LINK_WORDS = word_set("url urls uri link links href permalink src")
#: Of a picture, the best first.
SIZES = ("original", "full", "large", "high", "big", "main", "medium", "default")
VARIANT_WORDS = LINK_WORDS.union(
    SIZES,
    word_set("image img thumbnail thumb preview small low tiny mini standard maxres size sizes"),
    word_set("x xs s sm m md l lg xl xxl w h px webp jpg retina mobile desktop square source"),
    word_set("images thumbnails thumbs"),
)
ID_WORDS = word_set("id ids uuid guid uid pk sku key")
_PATH_WORDS = word_set("path pathname slug")
_OWN_IDS = ("id", "uuid", "guid", "objectid", "uid", "pk", "identifier")
_ENDS_AS_AN_ID = re.compile(r"\b(?:id|uuid|key|sku)$|(?:page|[pt])id$")
_SAMPLE = 20

_ABSOLUTE = re.compile(r"(?:https?:)?//[\w\[]")
_FROM_ROOT = re.compile(r"\.{0,2}/\S+")
_RELATIVE = re.compile(r"[^\s:]*[/?][^\s]+|[^\s:]+\.(?:html?|php|aspx?|pdf)")
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?![\w.-])", re.IGNORECASE)


def is_address(text: str) -> bool:
    return bool(_ABSOLUTE.match(text) or _FROM_ROOT.fullmatch(text) or _RELATIVE.fullmatch(text))


def kind_of_leaf(leaf: Leaf, *, is_in_page: bool) -> str:
    """A relative address looks like many a text, so its key must say what it is."""
    sample = leaf.values[:: len(leaf.values) // _SAMPLE + 1]
    if not all(isinstance(value, str) for value in sample):
        return "text"
    keys = [key for key in leaf.keys if key != EACH]
    is_file = 2 * sum(bool(_IMAGE_FILE.search(value)) for value in sample) > len(sample)
    telling = [key for key in keys if not VARIANT_WORDS.issuperset(words_of(key))]
    is_pictured = mentions(keys[keys.index(telling[-1]) if telling else 0 :], IMAGE_WORDS)
    is_named = mentions(keys[-1:], LINK_WORDS)
    # An API's `storagePath` may be relative to anything.
    is_path = mentions(keys[-1:], _PATH_WORDS) if is_in_page else keys[-1] in _PATH_WORDS
    may_be_path = is_named or is_file or is_pictured or is_path
    addresses = sum(
        bool(
            (_ABSOLUTE.match(value) and value.count(" ") < 3)
            or (may_be_path and _FROM_ROOT.fullmatch(value))
            or (is_named and _RELATIVE.fullmatch(value))
        )
        for value in sample
    )
    if addresses < 0.8 * len(sample):
        return "text"
    return "image" if is_file or is_pictured else "link"


def own_id(leaves: Sequence[Leaf], list_name: str) -> Leaf | None:
    """The field that is the record's id, and not that of a thing that it names."""
    ranked = []
    for position, leaf in enumerate(leaves):
        keys = [key for key in leaf.keys[:-1] if key.lower() not in (*WRAPPERS, "sys")]
        words = words_of(keys[0] if keys else leaf.keys[-1])
        name, is_plain = "".join(words), set(map(type, leaf.cells)) <= {str, int, NoneType}
        is_of_the_list = len(words) > 1 and words[0][:-1] in list_name.lower()
        is_first = position == 0 and leaf.variety > 2
        if name in _OWN_IDS:
            rank = _OWN_IDS.index(name)
        elif not keys and _ENDS_AS_AN_ID.search(" ".join(words)) and (is_of_the_list or is_first):
            rank = len(_OWN_IDS)
        else:
            continue
        if is_plain and _tells_apart(leaf, leaves):
            ranked.append((rank, len(leaf.keys), position))
    return leaves[min(ranked)[-1]] if ranked else None


def _tells_apart(leaf: Leaf, leaves: Sequence[Leaf]) -> bool:
    """A record may be listed twice, and then differ in its rank or the like."""
    firsts: dict[str, int] = {}
    for number, text in enumerate(leaf.texts):
        if text and (first := firsts.setdefault(text, number)) != number:
            changes = [one for one in leaves if one.texts[first] != one.texts[number]]
            if 5 * len(changes) > len(leaves) or any(" " in one.texts[first] for one in changes):
                return False
    return leaf.filled >= 0.9 * len(leaf.cells)
