"""How the runs of a page stand to each other in its tree."""

from __future__ import annotations

import re

from lxml.html import HtmlElement

from .page import Page, Step
from .shapes import likeness

MIN_LIKENESS = 0.8
JOINER = re.compile(r"[,;/&]|,? ?(?:and|und|et|y|e|en)")


def shared_ancestors(left: HtmlElement, right: HtmlElement) -> int:
    return len({left, *left.iterancestors()} & {right, *right.iterancestors()})


def shared_depth(page: Page, first: int, last: int) -> int:
    """The length of the path to the innermost element around two runs."""
    left, right = page.runs[first].element, page.runs[last].element
    return len(page.path(left)) if left is right else shared_ancestors(left, right)


def transition(page: Page, run: int) -> tuple[int, tuple[Step, ...]]:
    """How many elements end before a run, and which begin. Those without text do not count."""
    depth = shared_depth(page, run - 1, run)
    closes = len(page.path(page.runs[run - 1].element)) - depth
    return closes, page.path(page.runs[run].element)[depth:]


def ancestor(page: Page, run: int, depth: int) -> HtmlElement | None:
    """The element around a run whose path has that length."""
    element = page.runs[run].element
    line = [element, *element.iterancestors()]
    return line[-depth] if 0 < depth <= len(line) else None


def followers(page: Page, run: int) -> list[int]:
    """The runs that go on with a run's value, as co-authors do.

    Each has an element of its own like the first's. A comma or an "and" joins them, or else they
    are siblings of one class. Two figures side by side are not a list: one is the old price.
    """
    found: list[int] = []
    runs = page.runs
    while run + 1 < len(runs):
        joined = run + 2 < len(runs) and bool(JOINER.fullmatch(runs[run + 1].text))
        this, following = runs[run], runs[run + 1 + joined]
        if following.element is this.element or following.element.tag != this.element.tag:
            break
        if page.path(following.element) != page.path(this.element):
            break
        if joined and following.line != this.line:
            break
        if not joined and not (
            following.element.getparent() is this.element.getparent()
            and page.step(this.element).classes
            and not any(map(str.isdigit, this.text + following.text))
        ):
            break
        run += 1 + joined
        found.append(run)
    return found


def listed_after(page: Page, run: int) -> list[int]:
    """If a run opens a list of like values, or a term's definitions, the runs of the others."""
    *_, entry = page.holders(run)
    opens = entry.getprevious() is None if entry.tag == "li" else entry.tag == "dd"
    if not (opens and page.starts_line(run)):
        return []
    first = page.runs[run]
    found: list[int] = []
    while page.ends_line(run) and run + 1 < len(page.runs):
        following = page.runs[run := run + 1]
        *_, block = page.holders(run)
        if block.tag == "dt" or shared_depth(page, run - 1, run) < len(page.path(entry)) - 1:
            return found
        is_like = likeness(following.text, [first.text]) >= MIN_LIKENESS
        if not is_like or page.path(following.element) != page.path(first.element):
            return []
        found.append(run)
    return found if page.ends_line(run) else []


def co_values(page: Page, run: int) -> list[int]:
    return followers(page, run) or listed_after(page, run)
