"""What a page shows by other means than text: pictures, links and stars."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.folding import words
from harvest_core.page.images import image_address
from harvest_core.page.kinds import URL, has_words, kind_of
from harvest_core.page.markup import UNSEEN
from harvest_core.page.urls import site_of
from harvest_core.page.words import mentions, word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.items.shown.outline import (
    ASIDE,
    FRAME,
    OTHERS,
    Outline,
)
from scrapy_depta.items.shown.spots import Spot
from scrapy_depta.records.icons import grade_of

_MOST_IMAGES, _MOST_LINKS = 12, 60
_NO_PICTURE = re.compile(
    r"(?i)logo|icon|avatar|bu?tt?o?n|sprite|badge|banner|flag|spacer|\.svg|\.gif|\bstars?\b"
)
_MAIN_PICTURE = re.compile(r"(?i)main|hero|featured|primary|cover|poster|product|gallery|photo")
_ROW = 5
_STARRY = re.compile("(?i)star")
_STAR_WORDS = word_set("star stars rating ratings")
_STARRED = XPath("descendant::*[contains(@class, 'tar') or contains(@class, 'ating')]")
_GRADED = re.compile(r"(?i)[a-z_-]+(?:[0-5](?:[-_.]?[05])?)?[a-z_-]*")
_SAID_RATING = re.compile(r"(?i)(?<![\d.,])(\d(?:[.,]\d\d?)?)(?:$| ?(?:st|o[uf]|/|von|sur|de|é))")
_UNLIT = re.compile(r"(?i)empty|outline|\boff\b|-o\b|\bfar\b|regular|gr[ae]y|inactive|border")
_WIDTH = re.compile(r"width\s*:\s*(100|[1-9]\d?)(?:\.\d+)?%")


def images(outline: Outline) -> Iterator[Spot]:
    """The likeliest. The main one is large, close to the title, and described as it is."""
    title, found = set(words(outline.title_text)), []
    for image in islice(outline.document.root.iter("img"), 300):
        address = outline.document.absolute(image_address(image) or "")
        if not address or outline.zone(image) & (FRAME | OTHERS):
            continue
        spot, alt = Spot(image, outline.span_of(image), address, kind="image"), image.get("alt", "")
        cues = outline.cues_at(image, spot.span)
        near = " ".join(
            w for e in (image, *islice(image.iterancestors(), 3)) for w in outline.words(e)
        )
        sizes = [
            int(n)
            for n in (image.get("width"), image.get("height"))
            if n and n[:5] == n and n.isdecimal()
        ]
        described = set(words(alt[:300]))
        score = (
            cues.get("near_title", 0.5)
            + cues.get("with_title", 0.5)
            + len(described & title) / max(len(described | title), 1)
            + 0.4 * bool(_MAIN_PICTURE.search(near))
            + (0 if not sizes else 0.3 if max(sizes) >= 200 else -1 if max(sizes) < 80 else -0.2)
            - 1.5
            * bool(_NO_PICTURE.search(f"{image.get('class', '')} {address.rpartition('/')[2]}"))
            - 0.5 * bool(outline.zone(image) & ~ASIDE)
            - bool(re.search("(?i)author|byline|avatar", near))
        )
        spot.names += [Name(alt, "label", 1)] if 0 < len(described) <= 3 else []
        found.append((score, spot))
    found.sort(key=lambda one: -one[0])
    for rank, (score, spot) in enumerate(found[:_MOST_IMAGES]):
        if not rank and score > 0.6:
            spot.place, spot.cues["main_image"] = "main image", 1.0
            spot.cues["in_aside"] = 0.0  # a gallery is often a carousel
        yield spot


def links(outline: Outline, texts: dict[HtmlElement, Spot]) -> Iterator[Spot]:
    """Those that a label or their own few words name. `texts` has the text of each link."""
    site, count = site_of(outline.document.url), 0
    for link in islice(outline.document.root.iter("a"), 3000):
        text, href = texts.get(link), link.get("href", "").strip()
        scheme, _, rest = href.partition(":")
        if cue := {"tel": "to_phone", "mailto": "to_email"}.get(scheme.lower()):
            if text and sum(c.isdigit() or 9 * (c == "@") for c in text.value) > 5:
                text.cues[cue] = 1.0
            else:
                value = rest.partition("?")[0].replace("%20", " ")
                yield Spot(link, outline.span_of(link), value, f"{scheme} link", cues={cue: 1.0})
            continue
        if outline.zone(link) & ~ASIDE or href[:1] == "#":
            continue
        caption = str(text.value) if text else link.get("aria-label") or link.get("title") or ""
        if not caption or not (address := outline.document.absolute(href)):
            continue
        labels = [name for name in text.names if name.origin == "label"] if text else []
        is_away = site_of(address) != site
        caption = "website" if is_away and kind_of(caption) == URL else caption
        if (labels or len(caption.split()) <= 4) and (count := count + 1) <= _MOST_LINKS:
            spot = Spot(link, outline.span_of(link), address, kind="link", names=labels)
            spot.names.append(Name(caption[:60], "label"))
            spot.place = (
                f"link of {text.place}" if text and text.place else f'link "{caption[:40]}"'
            )
            spot.cues["to_elsewhere"] = float(is_away)
            yield spot


def stars(outline: Outline) -> Iterator[Spot]:
    """A rating that is drawn. If several are drawn alike, they are reviews' or a chart's."""
    found: defaultdict[str, list[Spot]] = defaultdict(list)
    seen: set[HtmlElement] = set()
    for element in _STARRED(outline.document.root)[:300]:
        is_named = mentions([element.get("class")], _STAR_WORDS)
        if is_named and element not in seen and (value := _rating(element)):
            seen.update(islice(element.iter("*"), 30))
            span, names = outline.span_of(element), [Name("rating", "class")]
            spot = Spot(element, span, value, "stars", names=names, cues={"stars": 1.0})
            found[outline.path_of(element)].append(spot)
    for alike in found.values():
        first, second, *_ = [
            *(outline.closeness(spot.element, spot.span) for spot in alike[:2]),
            -math.inf,
        ]
        if first > second + 0.3:
            yield alike[0]


def _rating(element: HtmlElement) -> str:
    row = [e for e in islice(element.iterchildren("*"), 2 * _ROW) if e.tag not in UNSEEN - {"svg"}]
    beside = (*islice(element.itersiblings(), 4), *islice(element.itersiblings(preceding=True), 4))
    is_one_star = sum(bool(_STARRY.search(e.get("class") or "")) for e in beside) >= _ROW - 1
    if is_one_star or next(element.iter("input", "button"), None) is not None:
        return ""
    for name in ("data-rating", "data-score", "aria-label", "title", "alt"):
        if said := _SAID_RATING.search(element.get(name, "")[:80]):
            return said[1]
    classes = element.get("class", "").split()
    if grade := grade_of(tuple(one for one in classes if _GRADED.fullmatch(one))):
        return grade
    if len(row) == 1 and (width := _WIDTH.search(row[0].get("style", ""))):
        return f"{int(width[1]) / 20:g}"
    looks = [re.sub(r"\d", "", star.get("class", "")) for star in row]
    if len(looks) != _ROW or has_words(element.text_content()) or _UNLIT.search(looks[0]):
        return ""
    if len(set(looks)) == 1 and not re.search("full|fill|active|checked|solid", looks[0]):
        return ""  # a script may light them yet
    return f"{looks.count(looks[0]) + any('half' in look for look in looks) / 2:g}"
