"""The frames of a page that may hold its list."""

from __future__ import annotations

from harvest_core.page.document import Document
from harvest_core.page.markup import is_unseen
from harvest_core.page.urls import site_of


def frames_of(document: Document) -> list[str]:
    """Their addresses, the likeliest first."""
    frames = [frame for frame in document.root.iter("iframe", "frame") if not is_unseen(frame)]
    urls = filter(None, (document.absolute(frame.get("src", "")) for frame in frames))
    return [url for url in urls if site_of(url) == site_of(document.url)]
