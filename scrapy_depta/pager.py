"""The link to a listing's next page."""

from __future__ import annotations

import re
from urllib.parse import urldefrag

from lxml.html import HtmlElement

from scrapy_depta.page.document import Source, read_document

_NEXT = re.compile(
    r"\W*(?:next|older|weiter|nächste|suivante?|siguiente|successiva|próxima|volgende|далее"
    r"|следующая|次へ|下一页)(?: (?:page|posts|entries|seite))?\W*|[›>→]",
    re.IGNORECASE,
)


def next_page(source: Source, *, url: str | None = None) -> str | None:
    """The absolute URL of the page after this one, or None."""
    document = read_document(source, url)
    for element in filter(_leads_on, document.root.iter("a", "link")):
        target = document.absolute(element.get("href", ""))
        if target and urldefrag(target).url != urldefrag(document.url).url:
            return target
    return None


def _leads_on(element: HtmlElement) -> bool:
    text = " ".join(element.text_content().split())
    return "next" in element.get("rel", "").lower().split() or bool(_NEXT.fullmatch(text))
