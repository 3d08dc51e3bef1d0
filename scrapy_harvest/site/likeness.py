"""How alike two pages are built, whatever they say."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from harvest_core.page.folding import fold
from harvest_core.page.words import word_set
from scrapy_depta.tables.content import Content

Traits = frozenset[str]

MAX_MARKS = 40
#: What the start page has too is mostly the site's frame, and counts this much.
FRAME_WEIGHT = 0.15
_USUAL = 0.8
_MAX_LABEL = 24
_UNSEEN = word_set("script style noscript template head title base meta link svg")
_OF_ANY_TEXT = frozenset({"a", "b", "i", "em", "strong", "br", "code", "sup", "sub", "span"})
_OWN_CLASS = re.compile(r"\d|^(?:active|selected|current)|^(?:page|rootpage|tag|category)-.+[-_]")


def traits_of(content: Content) -> Traits:
    """Each element with its parent, by their tags and classes, and the labels in tables."""
    if (document := content.document) is None:
        value = content.whole.value if content.whole else None
        keys = value[0] if isinstance(value, list) and value else value
        return frozenset(f"key {key}" for key in (keys if isinstance(keys, dict) else ()))
    body = next(document.root.iter("body"), document.root)
    traits = {f"body.{name}" for name in body.get("class", "").split() if not _is_own(name)}
    # With no <body> tag, the parser leaves a page's first elements in its head.
    waiting = [(child, "body") for child in (*document.root.iterfind("head/*"), *body)]
    while waiting:
        element, above = waiting.pop()
        if not isinstance(tag := element.tag, str) or tag in _UNSEEN:
            continue
        name = _name(tag, element.get("class") or element.get("id") or "")
        if name not in _OF_ANY_TEXT:
            traits.add(f"{above} > {name}")
        if tag in ("th", "dt") and len(label := fold(element.text_content())) <= _MAX_LABEL:
            traits.add(f"{tag} {label}")
        waiting += ((child, name) for child in element)
    return frozenset(traits)


def likeness(one: Traits, other: Traits, frame: Traits = frozenset()) -> float:
    """From 0 to 1."""

    def weight(traits: Traits) -> float:
        return len(traits) - (1 - FRAME_WEIGHT) * len(traits & frame)

    both = weight(one) + weight(other)
    return 2 * weight(one & other) / both if both else 1.0


def marks_of(pages: Sequence[Traits], others: Collection[Traits]) -> tuple[str, ...]:
    """What nearly all of these pages have and few of the others, the most telling first."""
    own = Counter(trait for traits in pages for trait in traits)
    elsewhere = Counter(trait for traits in others for trait in traits)
    usual = (trait for trait, count in own.items() if count >= _USUAL * len(pages))
    rare = [trait for trait in usual if 2 * elsewhere[trait] <= len(others)]
    return tuple(sorted(rare, key=lambda trait: (elsewhere[trait], -own[trait], trait))[:MAX_MARKS])


@lru_cache(maxsize=4096)
def _name(tag: str, classes: str) -> str:
    return ".".join([tag, *[name for name in classes.split() if not _is_own(name)][:2]])


def _is_own(name: str) -> bool:
    """A hash that a build tool has added is the same on every page."""
    return bool(_OWN_CLASS.search(name)) and "__" not in name
