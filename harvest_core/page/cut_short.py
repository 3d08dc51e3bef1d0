"""Telling a page that broke off from one that only leaves out end tags, as HTML allows."""

from __future__ import annotations

import re

from lxml.html import HtmlElement

from harvest_core.page.fragments import is_fragment

_BLOCK_TAG = re.compile(r"<(/?)(?:article|div|dl|main|ol|section|table|ul)[\s>]", re.IGNORECASE)
_OPEN_TAG_AT_THE_END = re.compile(r"</?(?:[a-zA-Z][^<>]*)?")


def has_its_end(html: str) -> bool:
    """A script may write a page of its own."""
    end = max(map(html.rfind, ("</html", "</body", "</HTML", "</BODY")))
    return end >= 0 and html.rfind("<script", 0, end) <= html.rfind("</script", 0, end)


def is_cut_short(html: str, *, others_have_ends: bool | None) -> bool:
    """`others_have_ends` tells of the list's pages, if known. A fragment has no end to lose."""
    if has_its_end(html) or is_fragment(html):
        return False
    if others_have_ends or _OPEN_TAG_AT_THE_END.fullmatch(html, html.rfind("<")):
        return True
    ends = _BLOCK_TAG.findall(html) if others_have_ends is None else []
    return ends.count("") > ends.count("/")


def is_unclosed(element: HtmlElement, html: str) -> bool:
    """Whether a page that was cut short may break off inside the element."""
    end = rf"(?i)</{re.escape(str(element.tag))}\s*>\s*(?:</[^<>]*>\s*)*(?:<[^<>]*)?$"
    return not element.xpath("following::*") and not re.search(end, html[-1000:])
