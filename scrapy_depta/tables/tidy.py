"""From raw fields to the columns that a person would keep.

A label names its neighbour and goes. Buttons, icons and copies go. Fields that stand for one
another in different records become one column. A value that is merely the same in every record
stays: on a filtered page, that is data.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from scrapy_depta.page.kinds import (
    DATE,
    MAX_LABEL_LENGTH,
    NUMBER,
    PRICE,
    PROSE,
    PUNCTUATION,
    WORDS,
    fold,
    split_label,
)  # fmt: skip
from scrapy_depta.page.words import mentions, word_set
from scrapy_depta.records.labels import LABEL_TAGS
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.columns import Omission, is_copy, without_label
from scrapy_depta.tables.drafts import Draft, common_depth
from scrapy_depta.tables.fields import AS_LINK, AS_TEXT, SECTION, Field, Value, as_text

_LABEL_WORDS = word_set("label lbl key caption")
_CONTROL_WORDS = word_set("btn button")
_CONNECTIVE = re.compile(
    r"(?:^|\s)(?:by|on|at|in|from|via|posted|published|von|am|par|le|por|el|door|di)$",
    re.IGNORECASE,
)
_BYLINE = re.compile(r"(?:posted |written )?\b(?:by|par|por|door)$", re.IGNORECASE)
_STRUCK_TAGS = frozenset(("del", "s", "strike"))
_STRUCK_WORDS = word_set(
    "old was strike crossed crossout compare rrp msrp original previous regular normalprice"
)


def tidy(
    drafts: list[Draft], settled: Sequence[Draft] = ()
) -> tuple[list[Draft], dict[Field, Omission]]:
    """The drafts that become columns, and the rest. `settled` are columns already."""
    omitted: dict[Field, Omission] = {}
    drafts = _without_wording(drafts, omitted)
    drafts = _without_copies(drafts, settled, omitted)
    drafts = _merge_alternatives(drafts, settled)
    return drafts, omitted


def _without_wording(drafts: list[Draft], omitted: dict[Field, Omission]) -> list[Draft]:
    """Drop what the site's template wrote, after taking names from it."""
    texts = [d for d in drafts if d.field.aspect == AS_TEXT]
    links = {d.path[-1]: d for d in drafts if d.field.aspect == AS_LINK}
    for before, draft, behind in zip([None, *texts], texts, [*texts[1:], None], strict=False):
        if len(draft.distinct) == 1 and _is_wording(draft, before, behind, links):
            omitted[draft.field] = Omission(text=next(iter(draft.distinct)))
        else:
            _take_prefix(draft)
    for draft in drafts:
        is_fixed = draft.field.aspect != AS_TEXT and len(draft.distinct) == 1
        # An icon's description that only some records have is their badge.
        if is_fixed and len(draft.texts) > 1 and (draft.kind != "text" or draft.fill == 1):
            omitted[draft.field] = Omission(text=next(iter(draft.distinct)))
    return [draft for draft in drafts if draft.field not in omitted and any(draft.values)]


def _is_wording(
    draft: Draft, before: Draft | None, behind: Draft | None, links: dict[Slot, Draft]
) -> bool:
    """Whether a text that never varies is wording. If it names a neighbour, that is noted."""
    text = next(iter(draft.distinct))
    if draft.holds == PUNCTUATION:
        return draft.fill == 1
    label, rest = split_label(text)
    if label and not rest:
        _name(behind, label, draft)
        return True
    if label or len(text) > 2 * MAX_LABEL_LENGTH:
        return False
    if behind and _is_marked_label(draft, text) and _is_near(draft, behind):
        _name(behind, text, draft)
        return True
    if len(draft.texts) < 2 or draft.holds != WORDS:
        return False
    link = next((links[slot] for slot in reversed(draft.path[2:]) if slot in links), None)
    if link and len(link.distinct) > 1 and _is_only_text(draft, link):
        link.label = link.label or text
        return True
    if _is_control(draft) and not link:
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


def _is_control(draft: Draft) -> bool:
    return any(
        node.tag in ("a", "button", "label") or mentions(node.classes, _CONTROL_WORDS)
        for node in draft.elements[1:]
    )


def _take_prefix(draft: Draft) -> None:
    """Move a label that every value starts with into the column's name."""
    values = [value for value in draft.values if value]
    label = split_label(values[0])[0] if isinstance(values[0], str) else ""
    if not label or not (len(values) > 1 or any(s.symbol.label == label for s in draft.path)):
        return
    if all(isinstance(value, str) and split_label(value)[0] == label for value in values):
        draft.label = draft.prefix = label
        draft.set_values([without_label(value, label) for value in draft.values])


def _without_copies(
    drafts: list[Draft], settled: Sequence[Draft], omitted: dict[Field, Omission]
) -> list[Draft]:
    kept: dict[str, list[Draft]] = {"text": [], "link": [], "image": []}
    for draft in settled:
        kept[draft.kind].append(draft)
    for draft in sorted(drafts, key=lambda d: (d.is_attribute, -d.fill, d.is_hidden)):
        row = len(draft.values) - draft.filled.bit_length()  # the first with a value
        beside = [other for other in kept[draft.kind] if other.values[row]]
        original = next((other for other in beside if _copies(draft, other, row)), None)
        if original:
            is_wrapped = len(draft.texts[0]) > len(as_text(original.values[row])) + 3
            omitted[draft.field] = Omission(copy_of=original.field, is_unwanted=is_wrapped)
            original.label = original.label or (draft.label if draft.kind == "text" else "")
        else:
            kept[draft.kind].append(draft)
    return [draft for draft in drafts if draft.field not in omitted]


def _copies(draft: Draft, other: Draft, row: int) -> bool:
    first, beside = as_text(draft.values[row]), as_text(other.values[row])
    if draft.kind != "text":
        return first == beside and all(a == b for a, b in _pairs(draft, other))
    if draft.is_attribute:
        pairs = _pairs(draft, other)
        sample = [(fold(as_text(a)), fold(as_text(b))) for a, b in pairs[:: len(pairs) // 3 + 1]]
        alike = [bool(b) and (a in b or (len(b) > 5 and b in a)) for a, b in sample]
        return 2 * sum(alike) >= len(alike) and not _is_cut_short(other, draft)
    if len(first) > len(beside) > 8 and beside in first and (draft.is_hidden or _is_control(draft)):
        return _wraps_in_wording(draft, other)
    if len(first) > 2 * len(beside) + 4 or fold(first) not in fold(beside):
        return False
    if draft.column != other.column or (draft.label and other.label and draft.label != other.label):
        return False
    # Short values can agree by chance.
    is_telling = len(draft.distinct) > 2 or len(first) > 8
    if draft.is_hidden and is_telling:
        return is_copy(draft.values, other.values)
    is_equal = all(a == b or fold(as_text(a)) == fold(as_text(b)) for a, b in _pairs(draft, other))
    return is_equal and (is_telling or draft.is_hidden or other.is_hidden)


def _is_cut_short(shown: Draft, full: Draft) -> bool:
    return not shown.is_attribute and any(
        as_text(b).endswith(("...", "…")) and len(as_text(a)) > len(as_text(b)) - 3
        for a, b in _pairs(full, shown)
    )


def _wraps_in_wording(draft: Draft, other: Draft) -> bool:
    """Whether each value is the other's inside fixed words, as in "Add … to the cart"."""
    wordings = {as_text(a).replace(as_text(b), "") for a, b in _pairs(draft, other)}
    return len(wordings) == 1 < len(draft.distinct)


def _pairs(draft: Draft, other: Draft) -> list[tuple[Value, Value]]:
    return [pair for pair in zip(draft.values, other.values, strict=True) if pair[0]]


def _merge_alternatives(drafts: list[Draft], settled: Sequence[Draft]) -> list[Draft]:
    hosts = [draft for draft in settled if draft.fill < 1]
    gone = set()
    texts = [draft for draft in [*settled, *drafts] if draft.field.aspect == AS_TEXT]
    for draft in sorted([d for d in drafts if d.fill < 1], key=lambda d: -d.fill):
        fitting = [
            host
            for host in hosts
            if not host.filled & draft.filled and _stand_for_each_other(host, draft, texts)
        ]
        if not fitting:
            hosts.append(draft)
            continue
        host = max(fitting, key=lambda host: common_depth(host, draft))
        host.set_values([a or b for a, b in zip(host.values, draft.values, strict=True)])
        host.merged += (draft.field,)
        gone.add(draft)
    return [draft for draft in drafts if draft not in gone]


def _stand_for_each_other(host: Draft, draft: Draft, texts: list[Draft]) -> bool:
    if host.field.aspect != draft.field.aspect or host.is_attribute or host.field == SECTION:
        return False
    if host.column != draft.column or host.prefix != draft.prefix:
        return False
    covers = host.fill + draft.fill
    depth = common_depth(host, draft)
    if host.kind != "text":
        return covers > 0.9 or (depth > 2 and _same_ending(host, draft))
    if host.holds == PRICE == draft.holds:
        return is_struck(host) == is_struck(draft) and (covers > 0.8 or _same_ending(host, draft))
    if host.label != draft.label or _family(host.holds) != _family(draft.holds):
        return False
    if _same_ending(host, draft) and host.path[-1].symbol.class_name:
        return True
    if host.holds == DATE and covers > 0.9:
        return True
    # Alone in one wrapper, they are one value marked up in two ways.
    are_classed_siblings = (
        host.path[-1].symbol.class_name
        and draft.path[-1].symbol.class_name
        and depth >= max(len(host.path), len(draft.path)) - 1
    )
    if are_classed_siblings or len(host.distinct) == len(draft.distinct) == 1:
        return False
    wrapper = host.path[depth - 1]
    return not any(wrapper in d.path for d in texts if d is not host and d is not draft)


def _family(holds: str) -> str:
    return WORDS if holds == PROSE else holds


def _same_ending(one: Draft, other: Draft) -> bool:
    return one.path[-1].symbol == other.path[-1].symbol


def is_struck(draft: Draft) -> bool:
    """Whether a price is shown as the former one."""
    return any(
        node.tag in _STRUCK_TAGS or mentions(node.classes, _STRUCK_WORDS)
        for node in draft.elements[-2:]
    )
