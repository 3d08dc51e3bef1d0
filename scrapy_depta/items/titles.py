"""The title of a page's subject, which is neither the site's name nor a section's."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.folding import fold, words
from harvest_core.page.roles import Role, role_of
from harvest_core.page.text import Run, squeeze, text_of
from harvest_core.page.urls import site_of
from scrapy_depta.items.addresses import is_home

_MOST_RUNS = 12
_MOST_LENGTH = 250
_LEAST_SCORE = 0.55
_BY_TAG = {"h1": 0.7, "h2": 0.3, "h3": 0.2, "h4": 0.1, "caption": 0.1, "b": 0.05, "strong": 0.05}
TITLE_BREAK = re.compile(r"\s+(?:[-–—·•»«>/~]+|::?)\s+|\s*[|｜]\s*|(?<=\.com):\s+")
_NAMED_TITLE = re.compile(r"(?i)title|headline|(?<!user)name|heading")
_OF_THE_SITE = re.compile(r"(?i)logo|site[-_]?(?:title|name|brand)|blog[-_]?(?:name)|navbar|crumb")


def page_title(document: Document) -> str:
    """The `<title>`, without the site's name."""
    site = _foreign_names(document)
    parts = [part for part in TITLE_BREAK.split(_window_title(document)) if part]
    own = [part for part in parts if not is_site(part, site)] or parts
    return max(own[:2], key=lambda part: len(part) * (2 if part is own[0] else 1), default="")


def title_among(
    document: Document, runs: Sequence[Run], spans: Mapping[HtmlElement, tuple[int, int]]
) -> tuple[HtmlElement | None, tuple[int, int]]:
    """The element that shows it, if any, and its runs. Headings are held against `<title>`."""
    site, plain = _foreign_names(document), page_title(document)
    stated = stated_titles(document)
    parts = [p for one in stated for p in TITLE_BREAK.split(one) if not is_site(p, site)]
    titles = [one for text in (*stated, *parts[:6]) if (one := set(words(text)))]
    known, likeliest = set().union(*titles), set(words(plain))
    wholes = [likeliest, *(set(words(text)) for text in stated[1:])]
    best, most = None, _LEAST_SCORE
    for element, (start, end) in spans.items():
        if end - start > _MOST_RUNS or len(runs[start].text) > _MOST_LENGTH:
            continue
        score = _BY_TAG.get(str(element.tag), 0.0)
        if element.tag == "font" and element.get("size") in ("4", "5", "6", "+1", "+2"):
            score = _BY_TAG["h2"]
        if not score and known.isdisjoint(words(runs[start].text)[:1]):
            continue
        text = " ".join(run.text for run in runs[start:end])
        if len(text) > _MOST_LENGTH or not (own := set(words(text))):
            continue
        heading = next(element.iterancestors("h1", "h2"), None)
        if heading is not None and own in wholes:  # the rest is a badge, a label or a number
            score = _BY_TAG[str(heading.tag)]
        score += 0.25 * (len(text) > 6 and fold(plain).startswith(fold(text)))
        score += 0.7 * max((_likeness(own, title) for title in titles), default=0.0)
        score += 0.3 * _likeness(own, likeliest)
        score += 0.15 * bool(_NAMED_TITLE.search(element.get("class") or element.get("id") or ""))
        if score > most and (score := score - _doubt(element, text, site, document)) > most:
            best, most = element, score
    return (None, (0, 0)) if best is None else (best, _trimmed(spans[best], runs, known))


def _trimmed(span: tuple[int, int], runs: Sequence[Run], known: set[str]) -> tuple[int, int]:
    """Without a label, a badge or a code at either end, if `<title>` has just the rest."""
    inside = [n for n in range(*span) if known.issuperset(words(runs[n].text))]
    kept = range(inside[0], inside[-1] + 1) if inside else range(0)
    outside = [runs[n] for n in range(*span) if n not in kept]
    length = sum(len(runs[n].text) for n in kept)
    is_apart = all(run.element.tag not in ("b", "em", "i", "strong") for run in outside)
    if is_apart and length > 1.5 * sum(len(run.text) for run in outside):
        return kept.start, kept.stop
    return span


def _likeness(own: set[str], title: set[str]) -> float:
    """A heading is often shorter than the `<title>`, and seldom longer."""
    common = len(own & title)
    return 3 * common / (2 * len(own) + len(title))


def _doubt(element: HtmlElement, text: str, site: list[str], document: Document) -> float:
    near = [element, *islice(element.iterancestors(), 4)]
    link = next((e for e in near if e.tag == "a"), element.find(".//a"))
    target = "" if link is None else document.absolute(link.get("href", "")) or ""
    leads_away = bool(target) and target.partition("#")[0].rstrip("/") not in document.url
    leads_home = bool(target) and target.rstrip("/").count("/") < 3 and target != document.url
    names = " ".join(f"{e.get('class', '')} {e.get('id', '')}" for e in near[:3] if e.tag != "body")
    is_marked = bool(_OF_THE_SITE.search(names))
    is_beside = any(role_of(e) & (Role.FURNITURE | Role.ASIDE | Role.HIDDEN) for e in near)
    is_whole = link is not None and (link in near or text_of(link) == text_of(element))
    return (
        0.8 * is_site(text, site)
        + 0.8 * (leads_home and is_whole)
        + 0.3 * (leads_away and is_whole)
        + 0.5 * (is_marked and not is_home(document.url))
        + 0.25 * is_beside
    )


def stated_titles(document: Document) -> list[str]:
    """What a browser's tab says, and what a shared link would."""
    return [_window_title(document), *_meta(document, "og:title")]


def stated_site_name(document: Document) -> str:
    return "".join(_meta(document, "og:site_name"))


def _window_title(document: Document) -> str:
    title = next(document.root.iter("title"), None)
    return "" if title is None else squeeze((title.text or "")[:500])


def _meta(document: Document, name: str) -> list[str]:
    tags = (tag for tag in document.root.iter("meta") if tag.get("property") == name)
    return [tag.get("content", "")[:500] for tag in islice(tags, 1)]


def _foreign_names(document: Document) -> list[str]:
    """A firm's home page is about the firm."""
    return [] if is_home(document.url) else site_names(document)


def site_names(document: Document) -> list[str]:
    host = site_of(document.url)
    names = [host, *host.split(".")[:-1][-2:], stated_site_name(document)]
    return [folded for name in names if len(folded := fold(name)) > 2]


def is_site(text: str, site: list[str]) -> bool:
    folded = fold(text)
    return any(name in folded and len(folded) <= len(name) * 1.5 + 3 for name in site)
