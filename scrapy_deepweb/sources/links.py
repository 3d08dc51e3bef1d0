"""The links of a page that may narrow its list, and never one that does something else."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from urllib.parse import unquote

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.forms.harm import ADD, NEVER_SUBMIT, REMOVE, RESET
from harvest_core.page.document import Document
from harvest_core.page.text import caption_of
from harvest_core.page.words import to_words
from harvest_core.rows.records import Cells

from . import vocabulary
from .addresses import Address

MAX_LINKS = 5000
MAX_LABEL_LENGTH = 80
_ADDRESSED = ("href", "data-url", "data-href", "data-link", "hx-get", "data-hx-get")
_CANDIDATES = XPath(
    "//body//*[@href or @data-url or @data-href or @data-link or @hx-get or @data-hx-get"
    " or @onclick or @onchange or self::option or self::input[@type='checkbox' or @type='radio']]"
    "[not(@hreflang or @download or @data-method or @data-turbo-method or @data-confirm)]"
)
_LIKE_AN_ADDRESS = re.compile(r"https?://|/|[\w.-]*\?\S+=")
_GOES_TO = re.compile(r"""[lL]ocation(?:\.href|\.assign)?\s*[=(]\s*['"]([^'"]+)['"]\s*(?:[;)]|$)""")
_MARKED = re.compile(r"(?i)(?<![a-z])(?<!not-)(?:active|current|selected|chosen)\b")
_BRACKETED = re.compile(r"\s*[(（\[]\s*\d[\d,. ]*[)）\]]")


@dataclass(frozen=True, eq=False)
class Link:
    element: HtmlElement
    address: Address
    label: str
    """With the count that stands beside it."""

    @property
    def is_marked(self) -> bool:
        """Whether the page shows it as the one that is chosen."""
        own = self.element
        if "selected" in own.attrib or "checked" in own.attrib:
            return True
        around = [own, *own.xpath("parent::li[count(.//a) = 1]")]
        states = (e.get(name) for e in around for name in ("aria-current", "aria-selected"))
        return any(state not in (None, "false") for state in states) or any(
            _MARKED.search(e.get("class", "")) for e in around
        )


def links_in(document: Document, here: Address, rows: Collection[HtmlElement]) -> list[Link]:
    """Those to the same site that stand outside the rows."""
    in_rows = {element for row in rows for element in row.iter()}
    links = []
    for element in _CANDIDATES(document.root)[:MAX_LINKS]:
        target = None if element in in_rows else _target(element)
        if not target or target.startswith("#") or not (url := document.absolute(target)):
            continue
        address = Address.of(url)
        # A script may post to the path that some other element names.
        is_plain = element.tag in ("a", "option", "input") or "hx-get" in element.attrib
        if address.site == here.site and (is_plain or address.steps == here.steps):
            links.append(Link(element, address, _label(element)))
    return [link for link in links if len(link.label) <= MAX_LABEL_LENGTH and not _acts(link, here)]


def rows_in(document: Document, rows: Sequence[Cells]) -> list[HtmlElement]:
    """The elements that hold the records' own links."""
    owners = defaultdict(set)
    for number, cells in enumerate(rows):
        for cell in cells.values():
            if isinstance(cell, str):
                owners[cell].add(number)
    held: dict[HtmlElement, set[int]] = defaultdict(set)
    for anchor in document.root.iterfind(".//a[@href]"):
        if len(owner := owners.get(document.absolute(anchor.get("href", "")) or "", ())) == 1:
            for element in (anchor, *anchor.iterancestors()):
                held[element].update(owner)
    few = max(1, len(rows) // 4)  # a grid has several to a line
    lists = [element for element, owned in held.items() if len(owned) > few]
    return [part for element in lists for part in element if 0 < len(held.get(part, ())) <= few]


def _target(element: HtmlElement) -> str | None:
    for name in _ADDRESSED:
        if (target := element.get(name, "").strip()) and not target.startswith(("#", "javascript")):
            return target
    if element.tag in ("option", "input") and _LIKE_AN_ADDRESS.match(element.get("value", "")):
        return element.get("value")
    script = _GOES_TO.search(element.get("onclick") or element.get("onchange") or "")
    return script[1] if script else None


def _label(element: HtmlElement) -> str:
    parent = element.getparent()
    if element.tag == "input":
        labels = element.xpath("ancestor::label | ../label[@for = $id]", id=element.get("id", ""))
        return caption_of(labels[0]) if labels else " ".join((element.tail or "").split())
    if element.tag == "option":
        return " ".join(element.text_content().split())
    label = caption_of(element) or element.get("title") or element.get("aria-label") or ""
    after = element.getnext()
    beside = (element.tail or "").strip()
    if not beside and after is not None and after.tag in ("span", "small", "em", "i", "b", "sup"):
        beside = caption_of(after)
    is_alone = parent is not None and parent.tag == "li"
    if count := _BRACKETED.match(beside) or (is_alone and re.fullmatch(r"\d[\d,. ]*", beside)):
        return f"{label} ({count[0].strip('()（）[] ')})"
    return label


def _acts(link: Link, here: Address) -> bool:
    """A word such as "contact" or "watch" may be part of what a record is, but not stand alone."""
    there = link.address
    changed = {name: its for name, its in there.values.items() if here.values.get(name) != its}
    commands = (its[-1] for name, its in changed.items() if vocabulary.COMMAND.fullmatch(name))
    if any(not vocabulary.LISTING.search(to_words(command)) for command in commands):
        return True
    names = [to_words(unquote(n)) for n in (*changed, *there.steps) if n not in here.steps]
    texts = [to_words(text) for text in chain([link.label], *changed.values())]
    if any(map(vocabulary.DEED.search, (*names, *texts))) or any(map(RESET.match, names)):
        return True
    harmful = ((words, NEVER_SUBMIT.match(words)) for words in names)
    return any(found and " " not in words[found.end() :] for words, found in harmful) or any(
        ADD.match(words) or REMOVE.match(words) or vocabulary.ACT.fullmatch(words)
        for words in (*names, *texts)
    )
