"""Making one column of fields that stand for one another in different records."""

from __future__ import annotations

from collections.abc import Sequence

from harvest_core.page.kinds import DATE, PRICE, broad_kind
from harvest_core.page.markup import HEADINGS
from harvest_core.page.prices import MAYBE_FORMER_WORDS, STRUCK_TAGS
from harvest_core.page.words import mentions
from scrapy_depta.records.fields import AS_TEXT, SECTION
from scrapy_depta.tables.drafts import Draft, common_depth

_MOST_HOSTS = 100  # the fullest; to try all would take the square of their number


def merge_alternatives(drafts: list[Draft], settled: Sequence[Draft]) -> list[Draft]:
    hosts = [draft for draft in settled if draft.fill < 1]
    gone = set()
    texts = [draft for draft in [*settled, *drafts] if draft.field.aspect == AS_TEXT]
    for draft in sorted([d for d in drafts if d.fill < 1 or settled], key=lambda d: -d.fill):
        fitting = [
            host
            for host in hosts[:_MOST_HOSTS]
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
    if host.path[-1] in draft.path:  # its element held plain text on earlier pages
        return broad_kind(host.holds) == broad_kind(draft.holds) and (
            draft.is_bare_text or (host.holds == PRICE and not is_struck(draft))
        )
    if host.holds == PRICE == draft.holds:
        return is_struck(host) == is_struck(draft) and (covers > 0.8 or _same_ending(host, draft))
    if host.label != draft.label or broad_kind(host.holds) != broad_kind(draft.holds):
        return False
    if _same_ending(host, draft) and host.path[-1].symbol.class_name:
        return True
    if (host.holds == DATE or (_is_heading(host) and _is_heading(draft))) and covers > 0.9:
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


def _is_heading(draft: Draft) -> bool:
    return any(node.tag in HEADINGS for node in draft.elements)


def _same_ending(one: Draft, other: Draft) -> bool:
    return one.path[-1].symbol == other.path[-1].symbol


def is_struck(draft: Draft) -> bool:
    """Whether a price is shown as the former one."""
    return any(node.tag in STRUCK_TAGS for node in draft.elements) or any(
        mentions(node.classes, MAYBE_FORMER_WORDS) for node in draft.elements[-2:]
    )
