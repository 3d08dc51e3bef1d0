"""One site of a run: from its recipe, which may first be learnt, to its verdict."""

from __future__ import annotations

import json
import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from harvest_core.crawl.errors import report_error
from harvest_core.rows.coverage import Coverage, Doubt, Verdict
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.fields.schema import schema_of
from scrapy_harvest.crawl.web import SiteWeb
from scrapy_harvest.recipes.reading import Reader
from scrapy_harvest.recipes.recipe import Recipe
from scrapy_harvest.recipes.text import PLAIN
from scrapy_harvest.scouting.revisit import Revisit
from scrapy_harvest.scouting.scout import Scout, Scouted, ScoutError
from scrapy_harvest.walking.accounts import Account, accounts_of
from scrapy_harvest.walking.example_check import ExampleCheck
from scrapy_harvest.walking.judging import judge
from scrapy_harvest.walking.rounds import Rounds
from scrapy_harvest.walking.walk import Found, Walk

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.crawler import Crawler

    from scrapy_harvest.crawl.delivery import Delivery
    from scrapy_harvest.crawl.recipe_file import RecipeFile
    from scrapy_harvest.walking.book import Shelf

logger = logging.getLogger(__name__)


class SiteJob:
    def __init__(
        self,
        crawler: Crawler,
        url: str,
        shelf: Shelf,
        delivery: Delivery,
        example: Mapping[str, object],
    ) -> None:
        self.url, self.shelf, self.web = url, shelf, SiteWeb(crawler, url)
        self.name = self.web.clean(url)
        self._crawler, self._delivery, self._example = crawler, delivery, example
        self._fields = CrawlFields.of(crawler)
        self._rounds: Rounds | None = None
        self._check: ExampleCheck | None = None

    @property
    def rounds(self) -> Rounds | None:
        """None until some worker has the site's recipe."""
        if self._rounds is None and (stored := self.shelf.get("scout", "recipe")):
            recipe = PLAIN.load(Recipe, stored)
            schema = self._fields.schema = self._fields.schema or schema_of(list(recipe.fields))
            self._check = ExampleCheck(self._example, self.shelf)
            self._rounds = Rounds(Walk(self.web, self.shelf, Reader(recipe, schema), self._emit))
        return self._rounds

    async def scout(self, recipes: RecipeFile, *, hunts: bool, is_plan: bool) -> Scouted | None:
        """Learn the recipe, unless a stored one still fits. `hunts` is as for `Scout`."""
        self.web.keeps_pages = True
        try:
            scouted = await self._scouted(recipes, hunts=hunts)
        except ScoutError as error:
            self.shelf.put("scout", "doubts", [str(error)])
            if error.is_of_the_start or is_plan:
                report_error(self._crawler, str(error))
            return None
        finally:
            self.web.keeps_pages = False
        notes = {"recipe": PLAIN.dump(scouted.recipe), "doubts": scouted.doubts}
        self.shelf.put_all("scout", notes | {"has_example": scouted.has_example})
        return scouted

    async def _scouted(self, recipes: RecipeFile, *, hunts: bool) -> Scouted:
        schema, change = self._fields.schema, ""
        if stored := recipes.recipe_of(self.name):
            if schema and set(schema.names) != set(stored.fields):
                change = "it has other fields"
            elif self._example and stored.example not in ("", example_text(self._example)):
                change = "it was learnt from another example"
            else:
                change = await Revisit(
                    self.web, Reader(stored, schema or schema_of(list(stored.fields)))
                ).misfit()
            if not change:
                return Scouted(stored, has_example=True)
            logger.warning(
                "The recipe for %s no longer fits, and is learnt again: %s",
                self.name,
                self.web.clean(change),
            )
            schema = schema or schema_of(list(stored.fields))
        scouted = await Scout(self.web, self.url, schema, self._example).scout(hunts=hunts)
        scouted = replace(
            scouted, recipe=replace(scouted.recipe, example=example_text(self._example))
        )
        if change:
            assert self._crawler.stats
            self._crawler.stats.inc_value("harvest/recipes_relearnt")
            self.shelf.put("scout", "change", self.web.clean(change))
        if not scouted.doubts:  # or the next run would take it on trust
            recipes.save(scouted.recipe)
        return scouted

    def _emit(self, found: Found) -> None:
        if self._check:
            self._check.see(found.values, found.url)
        self._delivery.take(self.shelf, found)

    def judge(self, stop: Doubt | None) -> tuple[Coverage, list[Account]]:
        coverage, accounts = self._judged(stop)
        reasons = tuple(map(self.web.clean, coverage.reasons))
        assumptions = tuple(map(self.web.clean, coverage.assumptions))
        return replace(coverage, reasons=reasons, assumptions=assumptions), accounts

    def _judged(self, stop: Doubt | None) -> tuple[Coverage, list[Account]]:
        shelf, doubts = self.shelf, [stop] if stop else []
        doubts += map(Doubt, shelf.get("scout", "doubts") or ())
        if block := shelf.get("scout", "block"):
            doubts.insert(0, Doubt(block))
        if (rounds := self.rounds) is None:
            return Coverage(Verdict.UNKNOWN, tuple(doubt.text for doubt in doubts)), []
        if refused := shelf.count("refused"):
            text = f"The item class refused {refused:,} of the rows. The log says why."
            doubts.append(Doubt(text, Verdict.INCOMPLETE))
        if differs := shelf.get("scout", "example differs"):
            doubts += [] if shelf.get("scout", "has_example") else [Doubt(differs)]
        accounts = accounts_of(rounds.walk, stop.text if stop else "", bool(stop and stop.is_limit))
        coverage = judge(rounds.walk, accounts, doubts, is_stopped=bool(stop or block))
        if change := shelf.get("scout", "change"):
            note = f"The recipe no longer fitted, and was learnt again: {change}."
            coverage = replace(coverage, reasons=(*coverage.reasons, note))
        return replace(coverage, rows=coverage.rows - refused), accounts


def example_text(example: Mapping[str, object]) -> str:
    return json.dumps(example, ensure_ascii=False, default=str, sort_keys=True) if example else ""
