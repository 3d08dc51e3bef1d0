"""The address of a list, as the parts that a filter link may change."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote_plus, unquote_plus, urlsplit

from harvest_core.page.urls import route_of, site_of
from harvest_core.page.vocabulary import PAGE_SIZE
from harvest_core.page.words import to_words
from harvest_core.pager.links.addresses import read_address

from . import vocabulary

#: What a list's path may end with, and its first page can do without.
_PAGE_NUMBER = re.compile(r"/page/\d+(?=/?$)")
_ENDING = re.compile(r"(?:/index)?(?:\.(?:html?|php|aspx?|jsp))?/?$")
#: One parameter may carry several filters: `fq=colour:red&fq=size:m`.
_QUALIFIED = re.compile(r"([A-Za-z_]\w*):(?!//)(.+)")
_QUALIFIER = "::"


@dataclass(frozen=True)
class Address:
    site: str
    steps: tuple[str, ...]
    ending: str
    values: Mapping[str, tuple[str, ...]]
    """By parameter, without blanks and the number of a page."""

    @classmethod
    def of(cls, url: str) -> Address:
        path = _PAGE_NUMBER.sub("", route_of(url))
        stem = _ENDING.sub("", path, count=1)
        values: dict[str, tuple[str, ...]] = {}
        for pair in urlsplit(url).query.split("&"):
            name, value = _read_pair(pair)
            if value and not _turns_page(pair):
                values[name] = (*values.get(name, ()), value)
        return cls(site_of(url), tuple(stem.split("/")[1:]), path[len(stem) :], values)

    def path(self, steps: Sequence[str]) -> str:
        return "/".join(["", *steps]) + self.ending or "/"


def first_page(url: str) -> str:
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if not _turns_page(pair))
    path = _PAGE_NUMBER.sub("", parts.path)
    return parts._replace(path=path, query=query, fragment="").geturl()


def with_values(url: str, values: Mapping[str, str]) -> str:
    """A blank value takes the parameter out. The others stay as they are spelt."""
    parts = urlsplit(url)
    pairs = [pair for pair in parts.query.split("&") if pair and _read_pair(pair)[0] not in values]
    for key, value in values.items():
        name, _, qualifier = key.partition(_QUALIFIER)
        if value:
            pairs.append(f"{_encoded(name)}={_encoded(f'{qualifier}:' * bool(qualifier) + value)}")
    return parts._replace(query="&".join(pairs)).geturl()


def _turns_page(pair: str) -> bool:
    name, _, value = pair.partition("=")
    is_size = PAGE_SIZE.search(to_words(name))
    return value.isdecimal() and not (is_size or read_address(f"?{pair}").query)


def _read_pair(pair: str) -> tuple[str, str]:
    name, value = (_decoded(text) or text for text in pair.partition("=")[::2])
    qualified = _QUALIFIED.fullmatch(value)
    if qualified and not vocabulary.SORT_OPTION.search(to_words(qualified[2])):
        return f"{name}{_QUALIFIER}{qualified[1]}", qualified[2]
    return name, value


def _decoded(text: str) -> str | None:
    """None if its escapes are of another charset than UTF-8. Such a text is kept as it is."""
    try:
        return unquote_plus(text, errors="strict")
    except UnicodeDecodeError:
        return None


def _encoded(text: str) -> str:
    return text if _decoded(text) is None else quote_plus(text)
