"""Reading a site's pages of one kind in the same way."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from statistics import median_high
from typing import Any, NamedTuple

from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.names.meanings import meaning_of, names_meaning
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.items.sheet import Sheet
from scrapy_depta.items.site.aliases import Page
from scrapy_depta.items.site.columns import MIN_PAGES
from scrapy_depta.items.site.comparing import Comparison
from scrapy_depta.items.site.defaults import default_mapping
from scrapy_depta.items.site.examples import Example, given, is_shown, picks_by_examples
from scrapy_depta.items.site.fallbacks import Fallbacks, Picks, found_on, without_brackets
from scrapy_depta.items.weights import WEIGHTS

#: So many pages, studied together, settle a mapping.
SAMPLE_PAGES = 10
MAX_SAMPLE = 30

_MAX_PICKS = 8  # further ones serve only their own page
_SURE = 1.5  # the score that lets one page add to a settled mapping
_FEW_FACTS, _NOTICE_LENGTH = 2, 300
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
        self._site = Comparison([])
        self._seen: set[str] = set()

    def study(self, sheets: Sequence[Sheet], examples: Sequence[Example] = ()) -> list[str]:
        """Learn from these pages, and give the examples' fields whose values no page has.

        `examples` has, for each sheet, the values that it is known to have, if any.
        """
        if not sheets:
            return []
        known = [*map(given, examples), *[{}] * len(sheets)]
        pairs = list(zip(map(Page, sheets), known, strict=False))
        records = [(page, its) for page, its in pairs if its or not _is_obstacle(page)] or pairs
        records.sort(key=lambda pair: not pair[1])
        records = [*records, *((page, {}) for page in self._sample)][:MAX_SAMPLE]
        self._remember([page for page, _ in records])
        self._settle([example for _, example in records])
        picks = self._picks()
        shown = {
            name
            for page, example in pairs
            for name, value in example.items()
            if (found := found_on(page, picks.get(name, ()))) and is_shown(value, found[1])
        }
        names = dict.fromkeys(name for _, example in pairs for name in example)
        return [name for name in names if name not in shown | self._given.fixed]

    def read(self, sheet: Sheet) -> Item:
        """What a page has that the others had not is matched afresh, and may extend `mapping`."""
        if self.mapping is None or not self._schema.fields:
            self.study([sheet])
        studied = next((page for page in self._sample if page.sheet is sheet), None)
        page, picks = studied or Page(sheet), self._picks()
        if not studied:
            self._extend(page, picks)
        found = {name: one for name, its in picks.items() if (one := found_on(page, its))}
        if not self._fits(page, found.keys()):
            return Item(dict.fromkeys(picks), {}, fits=False)
        self._keep({name: its for name, its in picks.items() if len(its) <= _MAX_PICKS})
        if not studied and len(self._sample) < SAMPLE_PAGES:
            self._remember([*self._sample, page])
            if len(self._sample) == MIN_PAGES:
                self._site = Comparison(self._sample)
            elif len(self._sample) == SAMPLE_PAGES:  # what is still missing gets its chance
                self._settle([])
        values = {name: found[name][1] if name in found else None for name in picks}
        return Item(values, {name: pick.source for name, (pick, _) in found.items()})

    def _picks(self) -> Picks:
        known = self.mapping.picks if self.mapping else {}
        return {name: list(known.get(name, ())) for name in self._schema.names}

    def _keep(self, picks: Picks) -> None:
        old = self.mapping or self._given
        nearest = {name: its for name, its in old.nearest.items() if not picks.get(name)}
        kept = {**old.picks, **{name: tuple(its) for name, its in picks.items()}}
        self.mapping = FieldMap(kept, old.fixed, nearest)

    def _remember(self, pages: list[Page]) -> None:
        self._sample = pages
        self._seen.update(source for page in pages for source in page.own)

    def _settle(self, examples: Sequence[Example]) -> None:
        site = self._site = Comparison(self._sample)
        if site.is_one_record and not any(examples[1:]):
            site = Comparison(self._sample[:1])
        if not self._schema.fields:
            self.mapping = self._given = default_mapping(site)
            self._schema = Schema(tuple(map(Wanted, self.mapping.picks)))
        picks, fixed = self._picks(), self._given.fixed
        shown = picks_by_examples(self._schema, site.candidates, examples)
        for name in shown.keys() - fixed:
            picks[name] = list(dict.fromkeys([shown[name], *picks[name]]))
            self._leading.add(name)
        known = FieldMap({name: tuple(its) for name, its in picks.items()}, fixed)
        matched = match(self._schema, site.candidates, WEIGHTS, known)
        picks = {name: its or list(matched.picks[name]) for name, its in picks.items()}
        if len(site.pages) > 1:
            least = {name: 0.0 for name in picks if picks[name] and name not in fixed}
            Fallbacks(self._schema, site, picks).add(site.candidates, least, self._leading)
        for name in names_meaning(self._schema, "title") - self._leading:
            picks[name] = without_brackets(site, picks[name])
        # One record is the user's word. Many are a list's rows, which settle nothing for good.
        typed = (name for name in shown if sum(name in example for example in examples) == 1)
        old = self.mapping or self._given
        self.mapping = FieldMap(old.picks, old.fixed.union(typed), matched.nearest)
        self._keep(picks)

    def _extend(self, page: Page, picks: Picks) -> None:
        """Sources that no earlier page had can be added, and change nothing there."""
        filled = {name for name, its in picks.items() if found_on(page, its)}
        closed = self._given.fixed | (self._leading & filled)
        is_like = self._is_like_the_others(page)
        if is_like is None and (is_like := 2 * len(filled) > sum(map(bool, picks.values()))):
            # Pages were compared for the given mapping, and too few have been here to know better.
            closed |= self._given.picks.keys()
        least = {name: _SURE if is_like else 0.0 for name in picks if name not in closed}
        if least and (new := [one for one in page.own.values() if one.source not in self._seen]):
            Fallbacks(self._schema, Comparison([page]), picks).add(new, least, self._leading)

    def _is_like_the_others(self, page: Page) -> bool | None:
        """None until there are enough of them."""
        if len(self._sample) < MIN_PAGES or not (layout := self._site.layout):
            return None
        return 2 * sum(page.get(source) is not None for source in layout) > len(layout)

    def _fits(self, page: Page, filled: Collection[str]) -> bool:
        """An error page has a title too, so other fields count."""
        picks, is_like = self._picks(), self._is_like_the_others(page)
        telling = telling_fields(self._schema)
        count = sum(name in filled for name in telling)
        if _is_obstacle(page) and not count:
            return bool(is_like) and all(map(_is_obstacle, self._sample))
        if is_like or not filled:
            return bool(is_like)
        if is_like is None:
            return count > 0 or sum(bool(picks[name]) for name in telling) < 2 or _says_much(page)
        counts = [sum(bool(found_on(one, picks[n])) for n in telling) for one in self._sample]
        return 2 * count >= median_high(counts)


def telling_fields(schema: Schema) -> list[str]:
    """Those that not just any page has, as it has a title."""
    return [one.name for one in schema.fields if meaning_of(one).name not in _OF_ANY_PAGE]


def _is_obstacle(page: Page) -> bool:
    """A short record may have a box to sign in, or a captcha under its comments."""
    return page.sheet.obstacle is not None and not _says_much(page)


def _says_much(page: Page) -> bool:
    own = [one.cues for one in page.own.values() if "in_frame" not in one.cues]
    facts = sum("labelled" in cues or ("stated" in cues and "shown_too" in cues) for cues in own)
    return facts > _FEW_FACTS or len(str(page.value("main text"))) > _NOTICE_LENGTH
