"""What an address says about its place in a series of pages."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from harvest_core.page.urls import site_of
from harvest_core.pager.parameters import parameters_of
from harvest_core.pager.submission import Submission

_PAGE = r"page|pagina|seite|sida|side|strona|strana|sayfa|stranitsa|pag|pg|p"
_PAGE_PARAMETER = re.compile(
    rf"(?:{_PAGE}|pn|paged|pagen_\d+)|(?:.*[_\[.-]|cur|curr|current|c|i|n)?"
    r"(?:page|pg)(?:[_\[.-]?(?:no|nr|num|number|index|idx))?\]?"
)
_OFFSET_PARAMETER = re.compile(r".*(?:offset|start|skip)(?:_?(?:at|row|index|record))?\]?|first|st")
_CURSOR_PARAMETER = re.compile(r".*(?:cursor|token|after|before|next|from|max|until).*")
_PAGE_IN_PATH = re.compile(rf"[/_,;.-](?:{_PAGE})[/_=:,-]?(\d{{1,6}})(?![^\W_])")
_LAST_NUMBER = re.compile(r"[/_,-]?(\d{1,6})$")
_ENDING = re.compile(r"(?:/index)?(?:\.[a-z]{3,5})?/*$")
_DATED = re.compile(
    r"(?<!\d)(?:19|20)\d\d[/-]\d\d?(?:[/-]\d\d?)?/?$|[?&][\w-]*(?:month|year|date|week|day)=\d"
)
_SLUG_WORDS = 3
_LONGEST_NUMBER = 9


class Step(Enum):
    """How a link's address stands to the page's own."""

    SAME = auto()
    BACK = auto()
    NEXT = auto()  # the same list, one page or some rows on
    JUMP = auto()  # the same list, several pages on
    KIN = auto()  # the same path, or the same but for a number
    PAGED = auto()  # a later page, perhaps of another list
    UNKNOWN = auto()
    OFF_SITE = auto()
    OTHER = auto()  # an article or a date


class Address(NamedTuple):
    host: str
    path: str  # without a page number
    query: dict[str, str]  # likewise
    page: int | None
    offset: int | None
    dates: list[str]


def read_address(url: str) -> Address:
    parts = urlsplit(url)
    # Some sites keep their whole path in the query: index.php?forums/tea/page-2
    route = parts.query.partition("&")[0]
    path = unquote(parts.path + ("" if "=" in route or "/" not in route else f"/{route}")).lower()
    page = offset = None
    if found := _PAGE_IN_PATH.search(path):
        page, path = int(found[1]), path[: found.start()] + path[found.end() :]
    query: dict[str, str] = {}
    for name, value in parse_qsl(parts.query.replace(";", "&")):
        is_number = value.isdecimal() and len(value) <= _LONGEST_NUMBER
        if is_number and page is None and _PAGE_PARAMETER.fullmatch(name.lower()):
            page = int(value)
        elif is_number and offset is None and _OFFSET_PARAMETER.fullmatch(name.lower()):
            offset = int(value)
        else:
            query[name] = f"{query[name]}&{value}" if name in query else value
    dates = _DATED.findall(parts._replace(scheme="", netloc="").geturl().lower())
    return Address(site_of(url), _ENDING.sub("", path), query, page, offset, dates)


def read_request(sent: Submission) -> Address:
    """As if the form in its body were a part of its query."""
    fields = sent.body.decode("latin-1")
    if "multipart" in (sent.content_type or ""):
        fields = "&".join(f"{place[-1]}={value}" for place, value in parameters_of(sent).items())
    return read_address(
        f"{sent.url}{'&' if '?' in sent.url else '?'}{fields}" if fields else sent.url
    )


def is_position(parameter: str, like: str) -> bool:
    """Whether both names are a page's, an offset's or a cursor's."""
    kinds = (_PAGE_PARAMETER, _OFFSET_PARAMETER, re.compile(".*(?:cursor|after)"))
    return any(kind.fullmatch(parameter.lower()) and kind.fullmatch(like) for kind in kinds)


def step_between(here: Address, there: Address) -> Step:
    if here.host and there.host.split(".")[-2:] != here.host.split(".")[-2:]:
        return Step.OFF_SITE
    if there.path != here.path:
        return _to_another_path(here, there)
    is_same_list = all(there.query.get(name, value) == value for name, value in here.query.items())
    if (here.page, here.offset) == (there.page, there.offset):
        if here.query == there.query:
            return Step.SAME
        return Step.OTHER if there.dates != here.dates else Step.KIN
    if there.page is None and there.offset is None:
        has_cursor = any(map(_CURSOR_PARAMETER.fullmatch, there.query))
        return Step.KIN if has_cursor else Step.BACK
    if here.offset is None and there.offset:
        ahead = 1
    elif there.page is not None and there.page != here.page:
        # An address with no number is page 0 on some sites, and page 1 on others.
        ahead = there.page - (min(there.page, 2) // 2 if here.page is None else here.page)
    else:
        ahead = min(1, (there.offset or 0) - (here.offset or 0))
    if ahead < 1:
        return Step.BACK
    if ahead > 1:
        return Step.JUMP
    return Step.NEXT if is_same_list else Step.PAGED


def lies_before(one: Address, other: Address) -> bool:
    """Whether both are numbered pages of one list, and `one` comes first."""
    if one.path != other.path:
        return False
    if one.offset and other.offset:
        return one.offset < other.offset
    return bool(one.page and other.page and one.page < other.page)


def _to_another_path(here: Address, there: Address) -> Step:
    if there.page or there.offset or any(map(_CURSOR_PARAMETER.fullmatch, there.query)):
        return Step.PAGED
    if there.dates and there.dates != here.dates:
        return Step.OTHER
    stem = _LAST_NUMBER.sub("", there.path).removesuffix("/index")
    if stem in (here.path, _LAST_NUMBER.sub("", here.path).removesuffix("/index")):
        return Step.KIN
    slug = set(re.findall(r"[^\W\d_]+", there.path.rpartition("/")[2]))
    is_article = len(slug) >= _SLUG_WORDS and any(word not in here.path for word in slug)
    return Step.OTHER if is_article and not there.query else Step.UNKNOWN
