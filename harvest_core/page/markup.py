"""What a tag and its classes say about an element, worked out once for each combination."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.roles import is_menu_name, lasting_classes
from harvest_core.page.words import word_set

TEXT = "#text"
GROUP = "#group"

FORMATTING = word_set(
    "abbr acronym b big code em font i kbd mark nobr q small strong sub sup tt u var wbr"
)
INLINE = FORMATTING | word_set(
    "a bdi bdo cite data del dfn img ins label meta picture rb ruby s samp source span strike time"
)
CELLS = word_set("td th")
HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
UNSEEN = word_set(
    "datalist head iframe input link map object rp rt script select style svg template textarea "
    "title"
)
MAY_SHOW = word_set("head noscript template")
MAY_BE_UNSEEN = UNSEEN | MAY_SHOW
# A component's own markup, or script-free content that is more than a plea to enable scripts.
# Or the content itself, which the parser leaves in the head if no <body> tag comes before it.
_IS_CONTENT = XPath(
    "@shadowrootmode or self::noscript/descendant::*[20] or self::head[main|nav|header|article]",
    regexp=False,
)

_SHAPE_BITS = 1024
_MOST_REMEMBERED = 20_000
_DIGITS = re.compile(r"\d+")


def is_unseen(element: HtmlElement) -> bool:
    """Whether its tag keeps all that it holds out of the page's text."""
    return not _IS_CONTENT(element) if element.tag in MAY_SHOW else element.tag in UNSEEN


def is_phrase(parent_tag: str, tag: str) -> bool:
    """Whether it is a custom element that stands within a line."""
    return "-" in tag and (parent_tag == "p" or parent_tag in HEADINGS)


def bit_for(*kind: object) -> int:
    return 1 << crc32(repr(kind).encode()) % _SHAPE_BITS


@dataclass(frozen=True, eq=False, slots=True)
class Markup:
    """Shared by the elements that have the same tag and classes, under the same tag."""

    tag: str
    classes: tuple[str, ...] = ()  # without those that only mark a state or a position
    key: str = ""  # the tag and the first class
    bit: int = 0  # its place in a shape
    text_bit: int = 0  # that of the text directly inside it
    is_block: bool = False
    is_cell: bool = False
    may_be_menu: bool = False


# Text between elements: separators, joining words such as "and", and anything longer.
PUNCTUATION = Markup(TEXT, key=TEXT)
SHORT_TEXT = Markup(TEXT, key=TEXT)
LONG_TEXT = Markup(TEXT, key=TEXT)
GROUPING = Markup(GROUP, key=GROUP)

# By (parent's tag, tag, class attribute). The walk reads this directly, as a call would cost more.
KNOWN: dict[tuple[str, object, str | None], Markup] = {}


def describe(parent_tag: str, tag: str, class_attribute: str | None) -> Markup:
    classes = lasting_classes(tuple(class_attribute.split())) if class_attribute else ()
    if len(KNOWN) > _MOST_REMEMBERED:
        KNOWN.clear()
    KNOWN[parent_tag, tag, class_attribute] = markup = _markup(parent_tag, tag, classes)
    return markup


@lru_cache(maxsize=_MOST_REMEMBERED)
def _markup(parent_tag: str, tag: str, classes: tuple[str, ...]) -> Markup:
    named = bool(classes) and tag != "tr"  # the classes of rows are mostly stripes
    return Markup(
        tag,
        classes,
        key=f"{tag}.{_DIGITS.sub('0', classes[0])}" if named else tag,
        bit=bit_for(parent_tag, tag, _DIGITS.sub("", classes[0]) if named else ""),
        text_bit=bit_for(tag, TEXT),
        is_block=tag not in INLINE and not is_phrase(parent_tag, tag),
        is_cell=tag in CELLS,
        may_be_menu=tag in ("nav", "header", "footer") or is_menu_name(" ".join(classes)),
    )


@lru_cache(maxsize=8192)
def key_of(tag: str, class_attribute: str | None) -> str:
    """The tag and the first class, without stripes, states and numbers."""
    classes = lasting_classes(tuple((class_attribute or "").split()))
    return f"{tag}.{_DIGITS.sub('', classes[0])}" if classes else tag


def element_key(element: HtmlElement) -> str:
    return key_of(str(element.tag), element.get("class"))
