"""Column names: from headers and labels, then microdata, the kind of value, and telling classes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import fmean

from harvest_core.page.kinds import DATE, MEASURE, NUMBER, PRICE, PROSE, URL, WORDS
from harvest_core.page.markup import HEADINGS
from harvest_core.page.words import MAX_NAME_LENGTH, slug, unique_name, word_set, words_of
from scrapy_depta.fields.names.lexicon import LOOKS, entry_of, terms_of, without_looks
from scrapy_depta.records.fields import AS_TEXT, SECTION, as_text
from scrapy_depta.records.icons import is_rating, name_in
from scrapy_depta.records.marks import DATA
from scrapy_depta.tables.alternatives import is_struck
from scrapy_depta.tables.drafts import Draft, common_depth

# Nouns that say what a value is. Other words in a class say how it looks or where it stands.
_TELLING = word_set(
    "address agency agent area artist author availability avatar badge brand byline category "
    "city code color colour comments company condition count country date deadline description "
    "discount distance domain duration email employer excerpt format genre id isbn language level "
    "likes location logo manufacturer material message model name number organizer phone points "
    "position posts price publisher quantity rank rating replies reviews salary saving score "
    "seller shipping size sku snippet source state status stock subject subtitle summary tag tags "
    "teaser time title topic type unit user username vendor venue version views votes weight year "
    "abstract body content lat lon latitude longitude"
)
_QUALIFIERS = word_set(
    "old new sale start end first last min max total original regular list short long"
)
_ALSO_STYLING = word_set("size color type weight position content body state")  # as in size-large
_SYNONYMS = {"desc": "description", "cat": "category", "qty": "quantity", "addr": "address"}
_STYLING = word_set(
    "align block bold bottom box card cell center clearfix col column container css dark field "
    "flex float font grid gray grey green blue red black white hidden icon info inline inner item "
    "large left light line link medium muted nowrap outer primary product pull right row secondary "
    "small span text top value views wrap wrapper data details entry result label btn button "
    "normal big js is has font size xs sm md lg xl absolute relative fixed sticky static italic "
    "truncate underline uppercase lowercase capitalize rounded border shadow grow shrink group "
    "peer tabular nums transition leading tracking auto full none overflow cursor whitespace prose "
    "justify items self default"
)
_LOOKS = re.compile("|".join(word for word in LOOKS if len(word) > 6))  # also in `textoverflow`
_NAMING_ATTRIBUTES = ("data-testid", "data-test", "data-field", "slot")
_TITLE_WORDS = word_set("title name headline heading subject")
_NOT_TITLE_WORDS = word_set("author user username brand category sub subtitle seller")
_BY_KIND = {PRICE: "price", DATE: "date", NUMBER: "number", URL: "url_text", PROSE: "description"}

#: From the names that their markup gives some drafts, or "", to better ones.
Guess = Callable[[Mapping[Draft, str]], dict[Draft, str]]


def is_generic(name: str) -> bool:
    """Whether a name says nothing of what the column means."""
    return name[-1:].isdigit() or name.removesuffix("_link") in ("text", "number", "note")


def name_drafts(drafts: Sequence[Draft], taken: Collection[str], guess: Guess | None) -> None:
    """Set a distinct `name` on each draft."""
    names = set(taken)

    def give(draft: Draft | None, name: str) -> None:
        if draft and name and not draft.name:
            draft.name = unique_name(name, names)
            names.add(draft.name)

    texts = [draft for draft in drafts if draft.field.aspect == AS_TEXT]
    give(next((draft for draft in drafts if draft.field == SECTION), None), "section")
    asides = _asides(texts)
    title = _best_title([draft for draft in texts if draft not in asides])
    for draft in texts:
        if label := draft.label or _icon_name(draft):
            give(draft, slug(label))
    for cell in dict.fromkeys(draft.cell for draft in texts if draft.header):
        in_cell = [draft for draft in texts if draft.cell is cell and not draft.name]
        in_cell = [draft for draft in in_cell if draft not in asides]
        if main := title if title in in_cell else max(in_cell, key=_fill, default=None):
            give(main, slug(main.header))
    for draft in asides:
        give(draft, f"{slug(draft.header)}_{'note' if draft.is_footnote else 'hidden'}")
    if "title" not in names:
        give(title, "title")
    for holds in (PRICE, DATE):
        rivals = [d for d in texts if d.holds == holds and not d.name]
        rivals = [d for d in rivals if not is_struck(d)] or [d for d in rivals if d.fill > 0.9]
        if holds not in names:
            give(max(rivals, key=_fill, default=None), holds)
    wishes = {draft: _wish(draft) for draft in _unnamed(texts)}
    if guess := guess if "link" not in names and _has_own_links(drafts) else None:
        give(_best_link([draft for draft in drafts if draft.kind == "link"], title), "link")
        marked = {draft: _unless_looks(wish) for draft, wish in wishes.items()}
        wishes = guess(marked)
        for draft in sorted(wishes, key=lambda draft: wishes[draft] != marked[draft]):
            give(draft, wishes[draft])
    for draft, name in wishes.items():
        give(draft, name or _BY_KIND.get(draft.holds, "text"))
    for kind in ("link", "image"):
        of_kind = [draft for draft in drafts if draft.kind == kind]
        if kind not in names:
            give(_best_link(of_kind, title) if kind == "link" else _best_image(of_kind), kind)
        for draft in _unnamed(of_kind):
            owner = _owner(draft, texts) if kind == "link" else ""
            owner = owner or slug(draft.label or draft.header)
            owner = owner or (_about(draft, drafts) if guess else _from_markup(draft))
            give(draft, f"{owner}_{kind}" if owner else kind)
    for draft in _unnamed(drafts):
        give(draft, _attribute_name(draft, drafts))


def is_known(name: str) -> bool:
    """Whether it is a word for a common field."""
    entry = entry_of(terms_of(without_looks(tuple(name.split("_"))))) if name else None
    return entry is not None and entry.name != "count"


def _unless_looks(name: str) -> str:
    is_look = _LOOKS.search(name) or not LOOKS.isdisjoint(name.split("_"))
    return "" if is_look and not is_known(name) else name


def _about(draft: Draft, drafts: Sequence[Draft]) -> str:
    """What a further link or image belongs to."""
    name = _unless_looks(_from_markup(draft))
    if name and not re.search("image|img", name):
        return name
    images = (other for other in drafts if other.kind == "image" != draft.kind)
    return "image" if any(draft.path[-1] in image.path for image in images) else ""


def _wish(draft: Draft) -> str:
    if draft.holds == PRICE and is_struck(draft):
        return "old_price"
    marked = _from_markup(draft)
    if draft.holds in (PRICE, DATE) and not marked.endswith((_BY_KIND[draft.holds], "time")):
        return marked and f"{marked}_{_BY_KIND[draft.holds]}"
    is_note = marked == "price" and draft.holds not in (PRICE, NUMBER, MEASURE)
    return "price_note" if is_note else marked


def _has_own_links(drafts: Sequence[Draft]) -> bool:
    """A row without a link has a digest of its names and texts for an id, so its names are set."""
    links = (draft for draft in drafts if draft.kind == "link" and not draft.has_lists)
    return any(len(link.distinct) == len(link.values) > 1 for link in links)


def _asides(texts: Sequence[Draft]) -> list[Draft]:
    """Those that share a headed cell with the text that a reader takes for its value."""
    sizes = Counter(draft.cell for draft in texts if draft.header)
    shared = [draft for draft in texts if sizes[draft.cell] > 1]
    shown = {draft.cell for draft in shared if not draft.is_aside}
    return [draft for draft in shared if draft.is_aside and draft.cell in shown]


def _mark_name(draft: Draft, drafts: Sequence[Draft]) -> str:
    mark = draft.field.aspect
    if mark.startswith(DATA):
        return slug(mark.removeprefix(DATA)) or "data"
    if draft.header and not any(other.cell is draft.cell and other.name for other in drafts):
        return slug(draft.header) or "icon"
    if is_rating(mark) or is_rating(" ".join(draft.examples[-1].classes)):
        return "rating"
    # An icon before a text that never changes says whether that holds.
    texts = [other for other in drafts if other.field.aspect == AS_TEXT]
    beside = [t for t in texts if common_depth(t, draft) == len(draft.path)]
    if len(beside) == 1 and len(beside[0].distinct) == 1:
        return slug(beside[0].texts[0]) or "icon"
    return name_in(mark) or f"{slug(draft.header) or _from_markup(draft)}_icon".lstrip("_")


def _icon_name(draft: Draft) -> str:
    if draft.header or draft.holds in (PRICE, DATE):
        return ""
    return next((s.symbol.label for s in draft.path[-2:] if s.symbol.label.islower()), "")


def _unnamed(drafts: Sequence[Draft]) -> list[Draft]:
    return [draft for draft in drafts if not draft.name]


def _fill(draft: Draft) -> float:
    return draft.fill


def _best_title(texts: Sequence[Draft]) -> Draft | None:
    def merit(draft: Draft) -> float:
        values = draft.texts[:20]
        length = fmean(map(len, values))
        words = {w for node in draft.elements[-3:] for c in node.classes for w in words_of(c)}
        tags = {node.tag for node in draft.elements}
        return (
            3 * draft.fill
            + 3 * len(set(values)) / len(values)
            + 1.5 * bool(tags & HEADINGS or "dt" in tags)
            + ("a" in tags)
            + 0.5 * bool(tags & {"b", "strong", "cite"})
            + 1.5 * bool(words & _TITLE_WORDS)
            - 2.5 * bool(words & _NOT_TITLE_WORDS)
            + min(length, 30) / 20
            - 2 * (length > 150)
            - 2 * draft.has_lists
            - draft.is_hidden
            - 0.05 * texts.index(draft)
        )

    merits = {
        d: merit(d)
        for d in texts
        if d.fill > 0.5 and d.holds in (WORDS, PROSE, MEASURE) and not d.label
    }
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best and merits[best] > 6 else None


def _best_link(links: Sequence[Draft], title: Draft | None) -> Draft | None:
    def merit(link: Draft) -> float:
        is_titles = title is not None and link.path[-1] in title.path
        return 2 * link.fill + 2 * len(link.distinct) / len(link.values) * link.fill + is_titles

    single = [link for link in links if not link.has_lists]
    return max(single or links, key=merit, default=None)


def _best_image(images: Sequence[Draft]) -> Draft | None:
    return max(images, key=lambda d: min(len(d.distinct), len(d.texts)), default=None)


def _owner(draft: Draft, texts: Sequence[Draft]) -> str:
    """The name of the text that a link or an attribute belongs to."""
    return next((t.name for t in texts if common_depth(t, draft) == len(draft.path)), "")


def _completes(full: Draft, shown: Draft) -> bool:
    return any(
        isinstance(cut, str)
        and len(cut) > 8
        and cut.endswith(("...", "…"))
        and as_text(whole).startswith(cut[:-4])
        for cut, whole in zip(shown.values[:20], full.values, strict=False)
    )


def _attribute_name(draft: Draft, drafts: Sequence[Draft]) -> str:
    aspect = draft.field.aspect
    if draft.field.is_mark:
        return _mark_name(draft, drafts)
    if aspect == "datetime":
        return "datetime"
    for other in drafts:
        if other.name and other.has_cut_values and _completes(draft, other):
            return f"{other.name}_full"
    owner = _owner(draft, [other for other in drafts if other.name])
    if aspect == "content" or not owner:
        return _from_markup(draft) or _BY_KIND.get(draft.holds, "note")
    return f"{owner}_{'alt' if aspect == 'alt' else 'full'}"


def _is_styling(name: str) -> bool:
    return name.lower().endswith(("font", "text", "cell")) or not re.search("[aeiouy]", name)


def _from_markup(draft: Draft) -> str:
    """A name from microdata or classes, on the elements that hold only this value."""
    leaf = draft.examples[-1]
    around = [
        n for n in reversed(draft.elements[1:]) if n.end - n.start <= leaf.end - leaf.start + 2
    ]
    names = []
    for node in around[:4]:
        if (itemprop := node.element.get("itemprop")) and itemprop not in ("name", "url"):
            return "_".join(words_of(itemprop))[:MAX_NAME_LENGTH]
        names += [*filter(None, map(node.element.get, _NAMING_ATTRIBUTES)), *node.classes]
        names += [node.tag] * ("-" in node.tag)  # a custom element
    word_lists = [[_SYNONYMS.get(w, w) for w in words_of(name)] for name in names]
    for words in word_lists:
        telling = [i for i, word in enumerate(words) if word in _TELLING]
        if telling and words[telling[-1]] in _ALSO_STYLING and len(words) > telling[-1] + 1:
            continue
        if telling and words[0] not in ("text", "font", "views", "bg", "justify"):
            last = telling[-1]
            is_qualified = last and (words[last - 1] in _QUALIFIERS or last - 1 in telling)
            return "_".join(words[last - bool(is_qualified) : last + 1])
    for name, words in zip(names, word_lists, strict=True):
        is_plain = 0 < len(words) <= 2 and name.replace("-", "").replace("_", "").isalpha()
        if (
            is_plain
            and _STYLING.isdisjoint(words)
            and min(map(len, words)) > 2
            and not _is_styling(name)
        ):
            return "_".join(words)
    return ""
