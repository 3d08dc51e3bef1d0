"""The dates that a site's sitemaps give in this crawl."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import quote, unquote

from harvest_core.notes import Notes

_TOPIC = "unchanged dates"


class Dates:
    def __init__(self, scratch: Notes) -> None:
        self._scratch = scratch

    def note(self, dates: Mapping[str, str]) -> None:
        """An address that has two dates gets neither."""
        new = {_name(url): date for url, date in dates.items()}
        pairs = zip(new.items(), self._scratch.get(_TOPIC, list(new)), strict=True)
        self._scratch.put(
            _TOPIC, {name: date * (old in (None, date)) for (name, date), old in pairs}
        )

    def of(self, url: str) -> str:
        return self._scratch.text(_TOPIC, _name(url)) or ""


def _name(url: str) -> str:
    """A list's link and a sitemap may spell one address differently."""
    return quote(unquote(url.partition("//")[2].partition("#")[0]).rstrip("/"))
