"""What a run says at its end when it got little."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from harvest_core.page.folding import fold
from harvest_core.phrases import counted

from ..inputs.task import Task
from ..patterns.learner import Learner
from ..patterns.seeds import Relation
from ..patterns.store import Store

MAX_SITES_NAMED = 5
FEW_ITEMS = 5
"""Up to this many items, or no more than the seeds given, is little."""


def explain(
    task: Task, learner: Learner, pages: Counter[str], items: int, joined: Collection[str]
) -> list[str]:
    """Lines for the user, given this run's pages by site. There are none if all went well."""
    if not pages:
        return []
    known = dict.fromkeys(
        [*(rule.site for rule in learner.rules()), *(x.site for x in task.routes), *joined]
    )
    barren = [site for site, _ in pages.most_common() if site not in known]
    found = counted(items, "item") if items else "No items"
    summary = f"{found} found in {counted(pages.total(), 'page')}."
    if task.expressions:
        hint = "No two fields matched on one page, or on pages that link to each other."
        return [] if items else [summary, hint]
    if not task.learning:
        if barren:
            return [summary, f"The patterns are for {_named(list(known))}, not {_named(barren)}."]
        return [] if items else [summary, "No pattern matched. If the site changed, learn anew."]
    if not barren and (joined or items > max(FEW_ITEMS, len(task.relation.seeds))):
        return []
    lines = [summary]
    if barren:
        lines.append(
            f"No pattern was learnt for {_named(barren)}. A site is learnt from known items that "
            "stand on it in the same layout, each on one page or on up to three linked pages."
        )
    if task.taught_fields and not learner.relation.seeds:
        lines.append(f"The spider yielded no item with {' and '.join(task.taught_fields)}.")
    return [*lines, *learner.diagnose().sentences()]


def doubt_header(relation: Relation, store: Store) -> str | None:
    """Field names that the crawl found as an item are likely a first row of values."""
    key = tuple(map(fold, relation.fields))
    if not relation.seeds or key not in store.keys_named(key[relation.naming_field]):
        return None
    return (
        f"The field names ({', '.join(relation.fields)}) were also found as an item. If the seeds "
        "have no header row, add one: their first row was taken for it. That item is in the output."
    )


def _named(sites: list[str]) -> str:
    more = len(sites) - MAX_SITES_NAMED
    return ", ".join(sites[:MAX_SITES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
