"""What a page's meta tags and its address say of its subject."""

from __future__ import annotations

import re
from collections.abc import Iterator

from harvest_core.details.marked import plain_text
from harvest_core.page.folding import fold
from harvest_core.secrets import is_of_the_visit, is_secret_name
from scrapy_depta.fields.candidates import Name
from scrapy_depta.items.stated.bearings import MAX_NAME_LENGTH, Bearings
from scrapy_depta.items.statements import Statement
from scrapy_depta.items.titles import TITLE_BREAK

MAX_TAGS = 200

_VOCABULARY = re.compile(
    r"^(?:(?:og:)?(?:article|product|book|music|video|profile|place|business|event|restaurant):"
    r"|og:|twitter:|dc(?:terms)?[.:]|citation_|parsely-|sailthru\.|prism\.|eprints\.)"
)
#: For browsers and crawlers, or about the site or a picture.
_IDLE = re.compile(
    r"viewport|robots|bot$|verif|valid|generator|theme|^(?:ms|apple|fb|al|mobile|format|google)"
    r"|referrer|charset|revisit|^rating$|distribution|application|csrf|^(?:og:|parsely-)type|locale"
    r"|^twitter:(?!title|description|image$)|^og:(?:image|video|audio):|^og:url|^article:publisher"
    r"|^citation_reference|^next-|^turbo|^shopify|^content-|^copyright|^bv|banner|^name$"
)
#: Any other name outside the vocabularies counts only if the page shows its value.
_PLAIN = re.compile(r"author|(?:news_)?keywords|description|title|.*(?:date|published|price|sku).*")
_DATE_IN_PATH = re.compile(r"/((?:19|20)\d\d)[/-](0[1-9]|1[0-2])[/-]([0-3]\d)(?!\d)")


def in_meta_tags(page: Bearings) -> Iterator[Statement]:
    tags: dict[str, list[str]] = {}
    for meta in page.document.root.findall(".//meta[@content]")[:MAX_TAGS]:
        key = (meta.get("property") or meta.get("name") or "").strip().lower()
        if key and (text := plain_text(meta.get("content", ""))):
            tags.setdefault(key, []).append(text)
    for key, texts in tags.items():
        if key.startswith("twitter:label"):
            label, values = texts[0], tags.get(key.replace("label", "data"), [])
            yield Statement(f"meta twitter {label}", values[:1], [Name(label, "label")])
        if _IDLE.search(key) or is_secret_name(key) or is_of_the_visit(key):
            continue
        term = _VOCABULARY.sub("", key)
        is_published = term != key
        if not (
            is_published or _PLAIN.fullmatch(key) or (len(texts[0]) > 3 and page.shows(texts[0]))
        ):
            continue
        if key.endswith("title"):
            texts = [_without_site(texts[0], page)]
        elif key.endswith("description"):
            texts = [text for text in texts[:1] if page.is_about(text)]
        elif key.endswith("author"):  # or else a profile's address, or the site itself
            texts = [text for text in texts if "://" not in text and fold(text) != page.site_name]
        name = Name(term, "schema" if is_published else "key")
        yield Statement(f"meta {key}", list(dict.fromkeys(texts)), [name], {"in_meta": 1})


def _without_site(title: str, page: Bearings) -> str:
    """A heading that the title holds is the subject's name, and the rest is for search engines."""
    for found in TITLE_BREAK.finditer(title, 0, MAX_NAME_LENGTH):
        before, after = title[: found.start()], title[found.end() :]
        if fold(after) == page.site_name or fold(before) in map(fold, page.headings):
            return before
    return "" if fold(title) == page.site_name else title


def in_address(page: Bearings) -> Iterator[Statement]:
    """A number in it counts as an id only if the page repeats it."""
    url = page.document.url
    yield Statement("address", [page.own_address], [Name("url", "schema")])
    if day := _DATE_IN_PATH.search(url):
        names = [Name("datePublished", "key", 1)]
        yield Statement("address date", ["-".join(day.groups())], names, {"in_address": 1})
    if shown := list(filter(page.shows, page.ids)):
        yield Statement("address id", [max(shown, key=len)], [Name("id", "key")], {"in_address": 1})
