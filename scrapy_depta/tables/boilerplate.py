"""Telling what a site's template wrote from its data.

A label names its neighbour and goes; so do buttons, joining words and icons. A value that is merely
the same in every record stays: on a filtered page, that is data.
"""

from __future__ import annotations

import re

from harvest_core.page.kinds import (
    MAX_LABEL_LENGTH,
    NUMBER,
    PUNCTUATION,
    WORDS,
    split_label,
)
from harvest_core.page.markup import HEADINGS
from harvest_core.page.words import mentions, word_set
from scrapy_depta.records.columns import Omission, storable, without_label
from scrapy_depta.records.fields import AS_LINK, AS_TEXT, Field
from scrapy_depta.records.labels import LABEL_TAGS
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.drafts import Draft, common_depth

_LABEL_WORDS = word_set("label lbl key caption")
_BUTTON_WORDS = word_set("btn button")
_CONTROLS = ("a", "label")
_ACTION = re.compile(
    r"\b(?:read|more|view|see|show|details?|download|pdf|buy|add|cart|compare|open|edit|delete"
    r"|reply|quote|share|like|report|save|cached|similar|summary|link|permalink|apply|click|go|map"
    r"|visit|order|select|mehr|weiter\w*|ver|leer|voir|lire|leggi|lees|подробнее|далее)\b|[>»›→…]$",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(
    r"(?:^|\s)(?:by|on|at|in|from|via|posted|published|von|am|par|le|por|el|door|di)$",
    re.IGNORECASE,
)
_ICON_FONT = re.compile(r"(?:^|-)(?:icons?|symbols)(?:-|$)")
_ICON_NAME = re.compile(r"[a-z_]+")
_BYLINE = re.compile(r"(?:posted |written )?\b(?:by|par|por|door)$", re.IGNORECASE)


def without_wording(drafts: list[Draft], omitted: dict[Field, Omission]) -> list[Draft]:
    """Drop what the site's template wrote, after taking names from it."""
    texts = [d for d in drafts if d.field.aspect == AS_TEXT]
    links = {d.path[-1]: d for d in drafts if d.field.aspect == AS_LINK}
    for before, draft, behind in zip([None, *texts], texts, [*texts[1:], None], strict=False):
        if (
            len(draft.distinct) == 1
            and not draft.has_varied
            and _is_wording(draft, before, behind, links)
        ):
            omitted[draft.field] = Omission(text=storable(next(iter(draft.distinct))))
        else:
            _take_prefix(draft)
    for draft in drafts:
        is_fixed = draft.field.aspect != AS_TEXT and len(draft.distinct) == 1
        # A tick in a column, or an icon's description, says something of the records that have it.
        is_mark = draft.fill < 1 and (draft.kind == "text" or _fills_cell(draft, texts))
        if is_fixed and len(draft.texts) > 1 and not is_mark and not draft.has_varied:
            omitted[draft.field] = Omission(text=storable(next(iter(draft.distinct))))
    return [draft for draft in drafts if draft.field not in omitted and any(draft.values)]


def _is_wording(
    draft: Draft, before: Draft | None, behind: Draft | None, links: dict[Slot, Draft]
) -> bool:
    """Whether a text that never varies is wording. If it names a neighbour, that is noted."""
    text = next(iter(draft.distinct))
    if draft.holds == PUNCTUATION:
        return draft.fill == 1 and not draft.header
    label, rest = split_label(text)
    if label and not rest:
        _name(behind, label, draft)
        return True
    if label or len(text) > 2 * MAX_LABEL_LENGTH or (draft.header and draft.is_footnote):
        return False
    if (
        behind
        and _is_marked_label(draft, text)
        and _is_near(draft, behind)
        and _with(behind, draft)
    ):
        _name(behind, text, draft)
        return True
    if len(draft.texts) < 2 or draft.holds != WORDS:
        return False
    if draft.fill == 1 and _is_unread(draft, behind):
        return True
    link = next((links[slot] for slot in reversed(draft.path[2:]) if slot in links), None)
    is_action = (
        _is_button(draft) or bool(_ACTION.search(text)) or _leads_nowhere_new(draft, link, links)
    )
    if link and len(link.distinct) > 1 and _is_only_text(draft, link) and is_action:
        link.label = link.label or text
        return True
    if _is_button(draft) or (is_action and any(node.tag in _CONTROLS for node in draft.elements)):
        return True
    if before and before.holds == NUMBER and _is_unit(draft, before):
        _name(before, text, draft)
        return True
    is_connective = draft.is_bare_text or _CONNECTIVE.search(text) is not None
    if not (is_connective and behind and _is_near(draft, behind) and _leads(draft, behind)):
        return False
    if _BYLINE.search(text) and behind.holds == WORDS:
        _name(behind, "author" if _BYLINE.fullmatch(text) else text, draft)
    return True


def _is_unread(draft: Draft, behind: Draft | None) -> bool:
    """Whether the text is the name of an icon in its font, or a label for screen readers."""
    holder = draft.elements[-1] if draft.elements else draft.examples[-1]
    if any(map(_ICON_FONT.search, [holder.tag, *holder.classes])):
        return _ICON_NAME.fullmatch(draft.texts[0]) is not None
    return (
        draft.is_hidden and behind is not None and not behind.is_hidden and _is_near(draft, behind)
    )


def _is_unit(wording: Draft, number: Draft) -> bool:
    """Whether a word such as "comments" counts the number before it, with nothing else beside."""
    depth = min(common_depth(wording, number), len(wording.examples))
    holder = wording.examples[depth - 1]
    is_pair = depth > 2 and holder.end - holder.start == 2
    is_word = (
        wording.is_bare_text
        or wording.texts[0].islower()
        or (is_pair and wording.fill == 1 and not wording.path[-1].symbol.class_name)
    )
    return is_word and _is_near(wording, number) and _with(wording, number)


def _name(draft: Draft | None, label: str, wording: Draft) -> None:
    if draft and _is_near(wording, draft) and not draft.label:
        draft.label = label


def _is_near(wording: Draft, other: Draft) -> bool:
    depth = common_depth(wording, other)
    is_other_cell = wording.column is not None and wording.column != other.column
    return len(wording.path) - depth <= 3 and not is_other_cell


def _with(one: Draft, other: Draft) -> bool:
    return not one.filled & ~other.filled


def _leads(wording: Draft, behind: Draft) -> bool:
    """Whether a few words, such as "by", run on into the next value on the same line."""
    next_node = behind.examples[min(common_depth(wording, behind), len(behind.examples) - 1)]
    return not next_node.after and _with(wording, behind) and len(wording.texts[0].split()) <= 3


def _is_only_text(draft: Draft, link: Draft) -> bool:
    return link.examples[-1].text == draft.texts[0]


def _is_marked_label(draft: Draft, text: str) -> bool:
    if any(slot.symbol.label == text for slot in draft.path):
        return True
    if draft.column is not None and len(draft.path) == 3:
        return False
    return draft.holds == WORDS and any(
        node.tag in LABEL_TAGS
        or (len(draft.texts) > 1 and draft.fill > 0.9 and mentions(node.classes, _LABEL_WORDS))
        for node in draft.elements[-2:]
    )


def _leads_nowhere_new(draft: Draft, link: Draft | None, links: dict[Slot, Draft]) -> bool:
    """In any language, an action is a link to a script, or to where the record leads anyway."""
    if draft.header or not any(node.tag == "a" for node in draft.elements[1:]):
        return False
    targets = [other.texts[0].partition("#")[0] for other in links.values()]
    return link is None or targets.count(link.texts[0].partition("#")[0]) > 1


def _is_button(draft: Draft) -> bool:
    return any(n.tag == "button" or mentions(n.classes, _BUTTON_WORDS) for n in draft.elements[1:])


def _fills_cell(draft: Draft, texts: list[Draft]) -> bool:
    return (
        draft.kind == "image"
        and bool(draft.header)
        and all(t.column != draft.column for t in texts)
    )


def _take_prefix(draft: Draft) -> None:
    """Move a label that every value starts with into the column's name."""
    if (draft.header and len(draft.path) == 3) or any(
        n.tag == "a" or n.tag in HEADINGS for n in draft.elements[1:]
    ):
        return  # "Re: …" and "Star Wars: …" are part of a title
    values = [value for value in draft.values if value]
    label = split_label(values[0])[0] if isinstance(values[0], str) else ""
    if not label or not (len(values) > 1 or any(s.symbol.label == label for s in draft.path)):
        return
    if all(isinstance(value, str) and split_label(value)[0] == label for value in values):
        draft.label = draft.prefix = label
        draft.set_values([without_label(value, label) for value in draft.values])
