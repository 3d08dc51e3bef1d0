"""The file, or the record in a Scrapy Cloud collection, behind HARVEST_RECIPE."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from harvest_core.cloud.documents import Document
from harvest_core.cluster import team_of
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.files import File, check_writable, is_a_feed, replace_file
from harvest_core.crawl.runs.documents import KeptDocument
from harvest_core.crawl.settings import SettingError
from scrapy_depta.fields.schema import FieldsError, schema_of
from scrapy_harvest.recipes.reading import Reader
from scrapy_harvest.recipes.text import RecipeError, read_recipes, write_recipes
from scrapy_harvest.site.addresses import name_of_page

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from scrapy_harvest.recipes.recipe import Recipe

logger = logging.getLogger(__name__)

MAX_BYTES = 64 * 2**20
SETTING = "HARVEST_RECIPE"


class RecipeFile:
    """Without the setting they are kept with the state, if there is one, for the same `job`."""

    def __init__(self, crawler: Crawler, job: object) -> None:
        self._crawler = crawler
        self._recipes: list[Recipe] = []
        self._place = place = _place_of(crawler, job)
        if place is None:
            return
        try:
            if isinstance(place, File) and is_a_feed(place.path, crawler.settings):
                raise RecipeError("the items go there")
            self._recipes = read_recipes(place.read(MAX_BYTES) or b"")
            for recipe in self._recipes:
                Reader(recipe, schema_of(list(recipe.fields)))
        except (OSError, RecipeError, FieldsError) as error:
            raise SettingError(f"Cannot use the recipe {place}: {_cause(error)}") from None
        if isinstance(place, File) and not self._recipes and not place.archive:
            check_writable(str(place.path))

    def recipe_of(self, url: str) -> Recipe | None:
        return next((one for one in self._recipes if _is_for(one, url)), None)

    def save(self, recipe: Recipe) -> None:
        """The recipes of other sites stay. A file that loses a recipe is first copied."""
        if (place := self._place) is None:
            return
        if isinstance(place, File) and place.archive:
            logger.warning("%s is in an archive, so what is learnt is not saved", place)
            return
        try:
            recipes = read_recipes(content := place.read(MAX_BYTES) or b"")
            others = [one for one in recipes if not _is_for(one, recipe.url)]
            if isinstance(place, File) and len(others) < len(recipes):
                replace_file(place.path.with_name(f"{place.path.name}.old"), content)
            place.write(write_recipes([*others, recipe]))
        except (OSError, RecipeError) as error:
            report_error(self._crawler, f"Cannot save the recipe to {place}: {_cause(error)}")


def _place_of(crawler: Crawler, job: object) -> File | Document | KeptDocument | None:
    if name := crawler.settings[SETTING]:
        return Document.named(SETTING, name, "recipe") or File.named(str(name), crawler.settings)
    team = team_of(crawler)
    return KeptDocument(team, "recipe", ascii(job)) if team.has_keep else None


def _is_for(recipe: Recipe, url: str) -> bool:
    return name_of_page(recipe.url) == name_of_page(url)


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", None) or error
