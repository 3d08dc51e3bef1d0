"""Signs that lxml's tree is not the page that its author meant.

Every page is checked, so the checks are few and run in C. A false alarm costs only time.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from lxml.etree import XPath, _ListErrorLog
from lxml.html import HtmlElement

from harvest_core.page.markup import INLINE

_MISMATCH = re.compile(r"Opening and ending tag mismatch: (\S+) and (\S+)")
_WEAK_ENDS = INLINE | {"form", "p"}

_HOLDERS = ("table", "dl", "article")
_ROWS = ("li", "p", "dd")
#: The elements that `may_lack_end_tags` looks at.
SUSPECTS = _HOLDERS + _ROWS


def _test(path: str) -> XPath:
    return XPath(f"boolean({path})", regexp=False)


_IS_IN_ITEM = _test("ancestor-or-self::*[self::li or self::ul or self::ol][1][self::li]")
_TABLE_NESTS_ROWS = _test(
    "(tr[last()] | */tr[last()])/td/*/td"
    " or (count(descendant::tr) > count(tr) + count(*/tr)"
    " and descendant::tr[not(parent::tbody or parent::table)]"
    "[ancestor::*[self::tr or self::table][1][self::tr]])"
    " or descendant::div/div[@class = ../@class or @class = ../../@class]"
    "[name(*[1]) = name(../*[1]) or name(*[1]) = name(../../*[1])][not(following-sibling::*)]"
)
_NESTED_TERMS = _test(
    "descendant::dt[not(parent::dl)]"
    "[ancestor::*[self::dt or self::dd or self::dl][1][not(self::dl)]]"
)
# A term's two or three descriptions are read well enough one inside the other.
_IS_IN_A_RUN = _test("self::dd[parent::dd/parent::dd or not(ancestor::dl[1]/dt[2])]")
_DIV_IN_ITS_LIKE = _test(
    "descendant::div[name(*[1]) = name(../*[1])][parent::div][preceding-sibling::node()]"
    "[substring-before(concat(@class, ' '), ' ') = substring-before(concat(../@class, ' '), ' ')]"
    "[preceding-sibling::node()[normalize-space()]]"
)
_STRAY_DIVS = 2  # many pages leave a wrapper or two open
_AFTER_THE_END = _test(
    "(body/following-sibling::node() | following-sibling::*/descendant::node())"
    "[self::text()[normalize-space()] or descendant-or-self::img]"
    "[not(parent::script or parent::style)]"
    " or body/following-sibling::*[not(self::script or self::style)][normalize-space()]"
)


def is_cut_off(root: HtmlElement) -> bool:
    """Whether the parser gave up at its limit of depth or size, and dropped the rest."""
    return any(e.type_name == "ERR_RESOURCE_LIMIT" for e in _errors(root).filter_from_fatals())


def goes_on_after_its_end(root: HtmlElement) -> bool:
    last = next(root.iterchildren(reversed=True), root)
    ends_with_body = last.tag == "body" and root.getnext() is None and not (last.tail or "").strip()
    return not ends_with_body and bool(_AFTER_THE_END(root))


def may_lack_end_tags(root: HtmlElement, html: str, suspects: Iterable[HtmlElement]) -> bool:
    """`suspects` include the page's elements with a tag in `SUSPECTS`."""
    lacking = _divs_left_open(root, html)
    return bool(
        (len(_errors(root)) and (is_cut_off(root) or _has_mismatches(root, lacking > 0)))
        or lacking > _STRAY_DIVS
        or (lacking > 0 and _DIV_IN_ITS_LIKE(root))
        or _has_nested_rows(suspects)
    )


def _has_nested_rows(suspects: Iterable[HtmlElement]) -> bool:
    last_parent = last_tag = None
    for element in suspects:
        tag = element.tag
        if tag in _ROWS:
            parent = element.getparent()
            if (parent is not last_parent or tag != last_tag) and parent is not None:
                if _lies_in_row(parent, tag):
                    return True
                last_parent, last_tag = parent, tag
        elif tag in _HOLDERS and _nests_rows(element):
            return True
    return False


def _lies_in_row(parent: HtmlElement, row_tag: object) -> bool:
    """Whether the parent of list items, or of paragraphs, is a part of another one."""
    if row_tag == "dd":
        return parent.tag == "dd" and bool(_IS_IN_A_RUN(parent))
    if row_tag == "li":
        return parent.tag not in ("ul", "ol") and bool(_IS_IN_ITEM(parent))
    return parent.tag == "span" and (outer := parent.getparent()) is not None and outer.tag == "p"


def _nests_rows(holder: HtmlElement) -> bool:
    tag = str(holder.tag)
    is_inner = next(holder.iterancestors(tag), None) is not None
    if tag == "article":
        return is_inner
    return not is_inner and bool((_TABLE_NESTS_ROWS if tag == "table" else _NESTED_TERMS)(holder))


def _errors(root: HtmlElement) -> _ListErrorLog:
    parser = root.getroottree().parser
    assert parser is not None
    return parser.error_log


def _has_mismatches(root: HtmlElement, lacks_divs: bool) -> bool:
    """Whether an end tag was ignored for an open div, or ended a chain of open elements."""
    pairs = [found.groups() for e in _errors(root) if (found := _MISMATCH.match(e.message))]
    return any(
        closed not in _WEAK_ENDS
        and (lacks_divs if left_open == "div" else left_open in INLINE and count > 1)
        for (closed, left_open), count in Counter(pairs).items()
    )


def _divs_left_open(root: HtmlElement, html: str) -> int:
    """How many more divs hold the last element than there are end tags after it."""
    last, divs = root, 0
    while (child := next(last.iterchildren("*", reversed=True), None)) is not None:
        last = child
        divs += last.tag == "div"
    if not divs:
        return 0
    opening = "<" + str(last.tag)
    start = html.rfind(opening)
    start = max(start, html.rfind(opening.upper(), start + 1))
    return divs - html[max(start, 0) :].lower().count("</div")
