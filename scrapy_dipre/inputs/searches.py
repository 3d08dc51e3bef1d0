"""DIPRE_SEARCH_URLS: a site's search address, with a place for a seed's value."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote

from harvest_core.crawl.scope import check_url
from harvest_core.crawl.settings import SettingError, read_strings

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

SETTING = "DIPRE_SEARCH_URLS"
_PLACE = re.compile(r"\{([^{}]*)\}")
_ORIGIN = re.compile(r"https?://[^/?#{}]+(?=[/?])", re.IGNORECASE)


@dataclass(frozen=True)
class Search:
    template: str
    origin: str

    def url(self, seed: Mapping[str, str], name: str) -> str | None:
        """The address that asks for a seed, or None if the seed lacks a value for it."""
        values = {**seed, "": name}
        if not all(values[field] for field in _PLACE.findall(self.template)):
            return None
        return _PLACE.sub(
            lambda place: quote(values[place[1]], safe="", errors="replace"), self.template
        )


def read_searches(settings: BaseSettings, fields: Sequence[str]) -> list[Search]:
    searches = []
    for template in read_strings(settings, SETTING, separator=r"\s+(?=https?://)"):
        origin, places = _ORIGIN.match(template), _PLACE.findall(template.partition("#")[0])
        if not (origin and places):
            raise SettingError(
                f"{SETTING}: {template!r} must be a URL with {{}} or {{FIELD}} in its path or "
                "query, such as https://books.example/search?q={}"
            )
        if unknown := [name for name in _PLACE.findall(template) if name and name not in fields]:
            raise SettingError(
                f"{SETTING}: {{{unknown[0]}}} is none of the seeds' fields ({', '.join(fields)})"
            )
        searches.append(Search(template, check_url(origin[0])))
    return searches
