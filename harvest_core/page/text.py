"""The text of a page in lines.

A *run* is one text node. A *line* is the runs between two edges of blocks, or line breaks. `markup`
says what is a block and what is unseen, here and for `tree`, whose own walk builds nodes.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from lxml.etree import XPath, iterwalk
from lxml.html import HtmlElement

from harvest_core.page.markup import INLINE, MAY_BE_UNSEEN, is_phrase, is_unseen

#: Among `blocks`, it stands for every custom element.
CUSTOM = "-"
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\u2060\ufeff]")
_SPOKEN = XPath(".//text()[not(ancestor::select or ancestor::script or ancestor::style)]")
# Builds a named tuple in a third of the time that calling its class takes.
_new = tuple.__new__


class Run(NamedTuple):
    text: str
    element: HtmlElement
    line: int
    spaced: bool
    """Whether white space stands before it."""


def squeeze(text: str) -> str:
    """With single spaces, and without the characters that show as nothing."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def runs_of(
    top: HtmlElement, without: Container[HtmlElement] = (), blocks: frozenset[str] = frozenset()
) -> list[Run]:
    """Leaves out the subtrees of `without`. The tags in `blocks` are read, and end a line."""
    runs: list[Run] = []
    inline, doubtful = INLINE - blocks, MAY_BE_UNSEEN - blocks
    line, spaced, skipped = 0, False, None
    walk = iterwalk(top, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag, starts = element.tag, event == "start"
        if element is top:
            if not starts:
                break
        elif starts and ((tag in doubtful and is_unseen(element)) or element in without):
            walk.skip_subtree()
            skipped = element
            continue
        elif tag not in inline and element is not skipped and isinstance(tag, str):
            line += "-" not in tag or not is_inline(element, blocks)
        raw = element.text if starts else element.tail
        if not raw:
            continue
        if raw.isspace():
            spaced = True
            continue
        text = " ".join(raw.split())  # a call would cost a tenth of the walk
        if text.isprintable() or (text := squeeze(text)):
            holder = element if starts else element.getparent()
            runs.append(_new(Run, (text, holder, line, spaced or raw[0].isspace())))
        spaced = raw[-1].isspace()
    return runs


def is_inline(element: HtmlElement, blocks: frozenset[str]) -> bool:
    tag: Any = element.tag
    if "-" not in tag or CUSTOM in blocks:
        return tag in INLINE and tag not in blocks
    return (parent := element.getparent()) is not None and is_phrase(str(parent.tag), tag)


def holders_of(run: Run, blocks: frozenset[str] = frozenset()) -> Iterator[HtmlElement]:
    """The elements around a run, up to the block that its line belongs to."""
    element: HtmlElement | None = run.element
    while element is not None:
        yield element
        element = element.getparent() if is_inline(element, blocks) else None


def lines_in(runs: Iterable[Run]) -> Iterator[list[Run]]:
    return (list(line) for _, line in groupby(runs, attrgetter("line")))


def joined(line: Iterable[Run]) -> str:
    return "".join([" " * run.spaced + run.text for run in line]).lstrip()


def text_of(top: HtmlElement, without: Container[HtmlElement] = (), between: str = " ") -> str:
    """What a reader sees of an element, with `between` after each line but the last."""
    return between.join(map(joined, lines_in(runs_of(top, without))))


def caption_of(control: HtmlElement) -> str:
    """What a label or a button says. An icon's title counts, and no two texts run together."""
    return " ".join(" ".join(_SPOKEN(control)).split())


def language_of(element: HtmlElement) -> str:
    """As the markup around it declares, in the form `pt-br`; empty if none does."""
    around = (element, *element.iterancestors())
    declared = (one.get("lang") or one.get("xml:lang") for one in around)
    return next(filter(None, declared), "").strip().lower().replace("_", "-")
