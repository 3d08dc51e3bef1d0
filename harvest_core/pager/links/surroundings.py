"""What the markup around a link says: a pager, a carousel, a record, the current page's number."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from lxml.etree import XPath, tostring
from lxml.html import HtmlElement

from harvest_core.page.markup import element_key, is_unseen
from harvest_core.page.roles import Role, role_of
from harvest_core.page.words import word_set, words_of
from harvest_core.pager.links.cues import LONGEST_WORDING, cue_of_text, numbers_of

#: In characters of text: a control that is further from the last record serves something else.
MAX_GAP = 220
#: Whether it is or holds an input that waits for an answer.
ASKS = XPath(
    "descendant-or-self::*[self::textarea or self::input[@type='radio' or @type='password'"
    " or @type='file' or (not(@type) or contains('text search email tel number date url', @type))"
    " and not(@value != '')]]",
    regexp=False,
)
_LEVELS = 4
_FEWEST_RECORDS = 3
_MOST_SEARCHED = 60  # elements
_RECORD_LEVELS = 7
_MOST_LINKS_IN_A_RECORD = 25
_SHORTEST_TITLE = 10
_LOOK_BACK = 12  # nodes

_PAGER_WORDS = word_set(
    "pager pagination paginator paginate paging pages pagenav pagenavi pagelinks pagebar"
    " paginacion paginacao paginazione pagine seiten"
)
_WIDGET_WORDS = word_set(
    "carousel slider slide slides slideshow swiper slick owl jcarousel lightbox calendar"
    " datepicker month wizard"
)
_ARTICLE_NAMES = word_set("post article story thread topic product chapter")
_DIRECTION_WORDS = word_set("navigation nav next")
_DISABLED_WORDS = word_set("disabled disable unavailable")
_CURRENT_WORDS = word_set("current active selected cur curr on now act sel here")


class Setting(Enum):
    PAGER = auto()
    WIDGET = auto()  # steps through pictures, months or single articles


def setting_of(link: HtmlElement) -> Setting | None:
    found = None
    for element in (link, *islice(link.iterancestors(), _LEVELS)):
        if element.tag == "body":
            break
        names = " ".join(element.get(name, "") for name in ("class", "id", "aria-label"))
        setting = _setting_of_names(names)
        if setting is Setting.WIDGET or element.get("data-slide"):
            return Setting.WIDGET
        found = found or setting
    return found


@lru_cache(maxsize=2048)
def _setting_of_names(names: str) -> Setting | None:
    for words in map(words_of, names.split()):
        if not _WIDGET_WORDS.isdisjoint(words) or (
            len(words) == 2
            and not _ARTICLE_NAMES.isdisjoint(words)
            and not _DIRECTION_WORDS.isdisjoint(words)
        ):
            return Setting.WIDGET
    return None if _PAGER_WORDS.isdisjoint(words_of(names)) else Setting.PAGER


def wrappers(link: HtmlElement) -> Iterator[HtmlElement]:
    """The link, and the elements that hold nothing else."""
    yield link
    for element in islice(link.iterancestors(), 2):
        # lxml counts the children one by one, so `len` would cost as much as a pager is long.
        has_others = link.getprevious() is not None or link.getnext() is not None
        if has_others or (element.text or "").strip():
            return
        yield (link := element)


def is_disabled(link: HtmlElement) -> bool:
    return any(
        element.get("aria-disabled") == "true"
        or element.get("disabled") is not None
        # "disabled:opacity-50" only styles that state.
        or any(
            ":" not in name and not _DISABLED_WORDS.isdisjoint(words_of(name))
            for name in element.get("class", "").split()
        )
        for element in wrappers(link)
    )


def is_marked_current(link: HtmlElement) -> bool:
    return any(
        element.get("aria-current", "false") != "false"
        or any(
            ":" not in name and not _CURRENT_WORDS.isdisjoint(words_of(name)[-1:])
            for name in element.get("class", "").split()
        )
        for element in wrappers(link)
    )


def is_in_record(link: HtmlElement) -> bool:
    """Whether the link stands beside a title, in one of several like blocks."""
    for block in islice(link.iterancestors(), _RECORD_LEVELS):
        links = list(islice(block.iter("a"), _MOST_LINKS_IN_A_RECORD + 1))
        if len(links) > _MOST_LINKS_IN_A_RECORD:
            return False
        if any(map(_is_title, links)):
            kind = block.get("class", "").split()[:1]
            beside = [
                *islice(block.itersiblings(str(block.tag)), 3),
                *islice(block.itersiblings(str(block.tag), preceding=True), 3),
            ]
            beside = [b for b in beside if any(map(_is_title, islice(b.iter("a"), _LOOK_BACK)))]
            alike = [b for b in beside if b.tag == "tr" or b.get("class", "").split()[:1] == kind]
            if len(alike) > 1 and (kind or block.tag != "div"):
                return True
    return False


def is_beside_list(control: HtmlElement) -> bool:
    """Whether like blocks stand close before or after it, with no question in them or between."""
    return _is_one_of_a_run(control) or any(_meets_list(control, back) for back in (True, False))


def _meets_list(control: HtmlElement, backwards: bool) -> bool:
    gap = 0
    for level in (control, *islice(control.iterancestors(), _RECORD_LEVELS)):
        if role_of(level) & Role.ASIDE:
            return False
        for block in islice(level.itersiblings("*", preceding=backwards), _MOST_SEARCHED):
            if ASKS(block) or gap > MAX_GAP:
                return False
            if not (is_unseen(block) or role_of(block) & (Role.FURNITURE | Role.FRAME)):
                if any(map(_is_one_of_a_run, islice(block.iter("*"), _MOST_SEARCHED))):
                    return True
                gap += len(text_of(block))
    return False


def _is_one_of_a_run(block: HtmlElement) -> bool:
    def is_record(other: HtmlElement) -> bool:
        text = text_of(other) if element_key(other) == key else ""
        return len(text) > 2 and not cue_of_text(text[:LONGEST_WORDING]) and not numbers_of(text)

    key, parent = element_key(block), block.getparent()
    if parent is None or block.tag in ("option", "td", "button") or not (len(block) or key == "li"):
        return False
    return (
        sum(map(is_record, islice(parent.iterchildren(str(block.tag)), _LOOK_BACK)))
        >= _FEWEST_RECORDS
    )


def _is_title(link: HtmlElement) -> bool:
    text = text_of(link)
    return len(text) >= _SHORTEST_TITLE and not cue_of_text(text) and not numbers_of(text)


def text_of(element: HtmlElement) -> str:
    if len(element):
        return " ".join(tostring(element, method="text", encoding=str, with_tail=False).split())
    return " ".join((element.text or "").split())


def number_before(link: HtmlElement) -> int:
    """0 if there is none."""
    found = numbered_before(link)
    return found[0] if found else 0


def numbered_before(link: HtmlElement) -> tuple[int, HtmlElement | None] | None:
    """The number that stands just before the link, and the link that it is in, if any."""
    for text, holder in islice(_texts_before(link), _LOOK_BACK):
        text = " ".join(text.split())
        if len(text) > LONGEST_WORDING:
            return None
        if numbers := numbers_of(text) or numbers_of(text.rpartition(":")[2]):
            return numbers[1], holder if holder.tag == "a" else next(
                holder.iterancestors("a"), None
            )
        if any(map(str.isdecimal, text)):
            return None
    return None


def _texts_before(element: HtmlElement) -> Iterator[tuple[str, HtmlElement]]:
    """Nearest first, each with the element that holds it."""
    for _ in range(_LEVELS):
        if (parent := element.getparent()) is None:
            return
        for sibling in element.itersiblings(preceding=True):
            yield sibling.tail or "", parent
            for inner in reversed(list(islice(sibling.iter("*"), _LOOK_BACK))):
                if inner is not sibling and inner.tail:
                    yield inner.tail, sibling
                yield inner.text or "", inner
        yield parent.text or "", parent
        element = parent
