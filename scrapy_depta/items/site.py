"""Reading a site's pages of one kind in the same way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.meanings import meaning_of
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.items.aliases import Page
from scrapy_depta.items.comparing import Comparison
from scrapy_depta.items.defaults import default_mapping
from scrapy_depta.items.examples import Example, given, is_shown, picks_by_examples
from scrapy_depta.items.fallbacks import Fallbacks, Picks, found_on, without_brackets
from scrapy_depta.items.sheet import Sheet
from scrapy_depta.items.weights import WEIGHTS

#: So many pages, studied together, settle a mapping.
SAMPLE_PAGES = 10
MAX_SAMPLE = 30

_SURE = 1.5  # the score that lets one page add to a settled mapping
_OF_ANY_PAGE = frozenset({"title", "link", "image", "description", "summary", "text"})


class Item(NamedTuple):
    values: dict[str, Any]  # as text, not yet converted
    sources: dict[str, str]  # of the fields that have a value
    #: False for a page that is about no record, such as an error page. Its values are all None.
    fits: bool = True


class SiteItems:
    """`mapping` is what an earlier run, or another worker, has learnt.

    With no schema, the fields are those that the pages have, and the mapping holds their names.
    """

    def __init__(self, schema: Schema | None, mapping: FieldMap | None = None) -> None:
        self.mapping = mapping
        self._given = mapping or FieldMap({})
        self._schema = schema or Schema(tuple(map(Wanted, self._given.picks)))
        self._leading = set(self._given.picks) - set(self._given.missing)
        self._sample: list[Page] = []
        self._site: Comparison | None = None
        self._seen: set[str] = set()

    def study(self, sheets: Sequence[Sheet], examples: Sequence[Example] = ()) -> list[str]:
        """Learn from these pages, and give the examples' fields whose values no page has.

        `examples` has, for each sheet, the values that it is known to have, if any.
        """
        if not sheets:
            return []
        pages = list(map(Page, sheets))
        known = [*map(given, examples), *[{}] * len(pages)][: len(pages)]
        pairs = [(p, e) for p, e in zip(pages, known, strict=True) if e or not p.sheet.obstacle]
        pairs = sorted(pairs or zip(pages, known, strict=True), key=lambda pair: not pair[1])
        pairs = [*pairs, *((page, {}) for page in self._sample)][:MAX_SAMPLE]
        site = self._remember([page for page, _ in pairs])
        self._settle(site, [example for _, example in pairs])
        picks = self._picks()
        return [
            name
            for name in dict.fromkeys(name for example in known for name in example)
            if name not in self._given.fixed
            and not any(
                is_shown(example[name], found[1])
                for page, example in pairs
                if name in example and (found := found_on(page, picks.get(name, ())))
            )
        ]

    def read(self, sheet: Sheet) -> Item:
        """What a page has that the others had not is matched afresh, and may extend `mapping`."""
        if self.mapping is None:
            self.study([sheet])
        page, picks = Page(sheet), self._picks()
        if not any(sheet is one.sheet for one in self._sample):
            self._extend(page, picks)
        found = {name: one for name, its in picks.items() if (one := found_on(page, its))}
        if not self._fits(page, list(found)):
            return Item(dict.fromkeys(picks), {}, fits=False)
        self._keep(picks)
        if len(self._sample) < SAMPLE_PAGES and all(sheet is not p.sheet for p in self._sample):
            self._remember([*self._sample, page])
        values = {name: found[name][1] if name in found else None for name in picks}
        return Item(values, {name: pick.source for name, (pick, _) in found.items()})

    def _picks(self) -> Picks:
        known = self.mapping.picks if self.mapping else {}
        return {name: list(known.get(name, ())) for name in self._schema.names}

    def _keep(self, picks: Picks, fixed: Sequence[str] = (), nearest: Any = None) -> None:
        old = self.mapping or self._given
        nearest = {n: its for n, its in (nearest or old.nearest).items() if not picks.get(n)}
        kept = {**old.picks, **{name: tuple(its) for name, its in picks.items()}}
        self.mapping = FieldMap(kept, old.fixed.union(fixed), nearest)

    def _remember(self, pages: list[Page]) -> Comparison:
        self._sample, self._site = pages, Comparison(pages)
        self._seen.update(source for page in pages for source in page.own)
        return self._site

    def _settle(self, site: Comparison, examples: Sequence[Example]) -> None:
        if not self._schema.fields:
            self.mapping = self._given = default_mapping(site)
            self._schema = Schema(tuple(map(Wanted, self.mapping.picks)))
        picks = self._picks()
        shown = picks_by_examples(self._schema, site.candidates, examples)
        for name in shown.keys() - self._given.fixed:
            picks[name] = list(dict.fromkeys([shown[name], *picks[name]]))
            self._leading.add(name)
        known = FieldMap({name: tuple(its) for name, its in picks.items()}, self._given.fixed)
        matched = match(self._schema, site.candidates, WEIGHTS, known)
        picks = {name: its or list(matched.picks[name]) for name, its in picks.items()}
        if len(site.pages) > 1:
            least = {name: 0.0 for name in picks if picks[name] and name not in self._given.fixed}
            Fallbacks(self._schema, site, picks).add(site.candidates, least, self._leading)
        for wanted in self._schema.fields:
            if meaning_of(wanted).name == "title" and wanted.name not in self._leading:
                picks[wanted.name] = without_brackets(site, picks[wanted.name])
        # One record is the user's word. Many are a list's rows, which settle nothing for good.
        fixed = [name for name in shown if sum(name in example for example in examples) == 1]
        self._keep(picks, fixed, matched.nearest)

    def _extend(self, page: Page, picks: Picks) -> None:
        """Sources that no earlier page had can be added, and change nothing there."""
        filled = [name for name, its in picks.items() if found_on(page, its)]
        is_like = self._is_like_the_others(page)
        if is_like is None:
            is_like = 2 * len(filled) > sum(map(bool, picks.values()))
        least = {
            name: _SURE if is_like else 0.0
            for name in picks.keys() - self._given.fixed
            if not (name in self._leading and name in filled)
            # With no other pages, nothing shows that a second source is not another thing.
            and (self._sample or not is_like or not picks[name])
        }
        new = [source for source in page.own if source not in self._seen]
        if least and new:
            site = Comparison([page])
            candidates = [site.joined(source, [0]) for source in new]
            leading = self._leading.union(() if self._sample else picks)
            Fallbacks(self._schema, site, picks).add(candidates, least, leading)

    def _is_like_the_others(self, page: Page) -> bool | None:
        """None until there are enough of them."""
        if not self._site or len(self._sample) < 3 or not (usual := self._site.layout):
            return None
        return 2 * sum(page.get(source) is not None for source in usual) > len(usual)

    def _fits(self, page: Page, filled: Sequence[str]) -> bool:
        """An error page has a title too."""
        telling = [w.name for w in self._schema.fields if meaning_of(w).name not in _OF_ANY_PAGE]
        count = sum(name in filled for name in telling)
        is_like = self._is_like_the_others(page)
        if page.sheet.obstacle:
            is_usual = is_like and all(one.sheet.obstacle for one in self._sample)
            return count > 0 or bool(is_usual)
        if is_like is not False or not filled:
            return bool(filled or is_like)
        picks = self._picks()
        counts = [sum(bool(found_on(p, picks[name])) for name in telling) for p in self._sample]
        return 2 * count >= sorted(counts)[len(counts) // 2]
