"""Leaving out the fields that only repeat another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress

from harvest_core.page.folding import fold, strict_fold
from harvest_core.page.kinds import PRICE
from harvest_core.page.words import to_words
from scrapy_depta.records.columns import Omission, is_copy
from scrapy_depta.records.fields import Field, Value, as_folded, as_text
from scrapy_depta.records.marks import DATA
from scrapy_depta.tables.drafts import Draft


def without_copies(
    drafts: list[Draft], settled: Sequence[Draft], omitted: dict[Field, Omission]
) -> list[Draft]:
    kept: dict[str, list[Draft]] = {"text": [], "link": [], "image": []}
    folded = cache(strict_fold)
    for draft in settled:
        kept[draft.kind].append(draft)
    for draft in sorted(
        drafts,
        key=lambda d: (d.field.is_mark, d.is_attribute, -d.fill, d.kind == "text" and d.is_hidden),
    ):
        row = len(draft.values) - draft.filled.bit_length()  # the first with a value
        links = kept["link"] if draft.field.is_mark and draft.field.aspect.endswith("id") else []
        beside = _beside(draft, kept[draft.kind] + links, row, folded)
        original = next((other for other in beside if _copies(draft, other, row)), None)
        if original:
            is_wrapped = len(draft.texts[0]) > len(as_text(original.values[row])) + 3
            omitted[draft.field] = Omission(copy_of=original.field, is_unwanted=is_wrapped)
            original.label = original.label or (draft.label if draft.kind == "text" else "")
        else:
            kept[draft.kind].append(draft)
    return [draft for draft in drafts if draft.field not in omitted]


def _beside(draft: Draft, kept: list[Draft], row: int, folded: Callable[[str], str]) -> list[Draft]:
    """Those that it may copy. Each pair of fields gets this look, so it is a short one."""
    if draft.kind == "text" and draft.is_attribute:
        return [other for other in kept if other.values[row]]
    values = [(other, as_text(value)) for other in kept if (value := other.values[row])]
    first = as_text(draft.values[row])
    if draft.kind != "text":
        return [other for other, text in values if text == first]
    own = folded(first) if values else ""
    return [other for other, text in values if text in first or own in folded(text)]


def _copies(draft: Draft, other: Draft, row: int) -> bool:
    first, beside = as_text(draft.values[row]), as_text(other.values[row])
    if draft.kind != "text":
        return first == beside and all(a == b for a, b in _pairs(draft, other))
    if draft.field.is_mark:
        if draft.header and draft.column != other.column:
            return False
        if other.field.is_mark and not draft.field.aspect.startswith(DATA):
            return draft.values == other.values
        return all(a == b or _stands_in(as_text(a), as_text(b)) for a, b in _pairs(draft, other))
    if draft.is_attribute:
        if draft.values == other.values:
            return True
        pairs = _pairs(draft, other)
        sample = [(as_folded(a), as_folded(b)) for a, b in pairs[:: len(pairs) // 3 + 1]]
        alike = [bool(b) and (a in b or (len(b) > 5 and b in a)) for a, b in sample]
        return 2 * sum(alike) >= len(alike) and not _is_cut_short(other, draft)
    is_aside = draft.is_hidden or any(node.tag in ("button", "label") for node in draft.elements)
    is_no_chance = len(beside) > 8 or _reads_out_price(draft, other)
    if is_aside and is_no_chance and len(first) > len(beside) and beside in first:
        return _wraps_in_wording(draft, other)
    if len(first) > 2 * len(beside) + 4 or strict_fold(first) not in strict_fold(beside):
        return False
    if draft.column != other.column or (draft.label and other.label and draft.label != other.label):
        return False
    # Short values can agree by chance.
    is_telling = len(draft.distinct) > 2 or len(first) > 8
    if draft.is_hidden and is_telling:
        return is_copy(draft.values, other.values)
    is_equal = all(a == b or as_folded(a) == as_folded(b) for a, b in _pairs(draft, other))
    return is_equal and (is_telling or draft.is_hidden or other.is_hidden)


def _stands_in(value: str, text: str) -> bool:
    """As whole words, since a mark is often a single digit."""
    return f" {to_words(value)} " in f" {to_words(text)} " or fold(value) == fold(text)


def _is_cut_short(shown: Draft, full: Draft) -> bool:
    return shown.has_cut_values and any(
        as_text(b).endswith(("...", "…")) and len(as_text(a)) > len(as_text(b)) - 3
        for a, b in _pairs(full, shown)
    )


def _wraps_in_wording(draft: Draft, other: Draft) -> bool:
    """Whether each value is the other's inside fixed words, as in "Add … to the cart"."""
    wordings = {as_text(a).replace(as_text(b), "") for a, b in _pairs(draft, other)}
    return len(wordings) == 1 and (len(draft.distinct) > 1 or _reads_out_price(draft, other))


def _reads_out_price(draft: Draft, other: Draft) -> bool:
    """Shops repeat a price in a sentence for screen readers."""
    return draft.is_hidden and not other.is_hidden and other.holds == PRICE


def _pairs(draft: Draft, other: Draft) -> list[tuple[Value, Value]]:
    return list(compress(zip(draft.values, other.values, strict=True), draft.values))
