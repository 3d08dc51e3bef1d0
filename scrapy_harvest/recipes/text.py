"""The text of a recipe file."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from harvest_core.errors import HarvestError
from harvest_core.plain import Serialiser
from scrapy_depta.tables import TemplateError
from scrapy_depta.tables.catalogue import read_edited
from scrapy_harvest.recipes.recipe import Recipe

FORMAT = "scrapy-harvest recipe"
#: Raise this when the layout changes, also that of the templates within it.
VERSION = 1
_ON_ONE_LINE = ("learnt", "marks")
_WIDTH = 80


class RecipeError(HarvestError):
    pass


PLAIN = Serialiser(RecipeError)


def write_recipes(recipes: Iterable[Recipe]) -> bytes:
    data = {"format": FORMAT, "version": VERSION, "sites": list(map(PLAIN.dump, recipes))}
    return f"{_written(data, '')}\n".encode(errors="backslashreplace")


def read_recipes(content: bytes) -> list[Recipe]:
    """An empty file has none. Raises `RecipeError`."""
    try:
        data = read_edited(content)
    except TemplateError as error:
        raise RecipeError(str(error)) from None
    if data is ...:
        return []
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise RecipeError(f'it is not a recipe, which has "format": "{FORMAT}"')
    if data.get("version") != VERSION:
        raise RecipeError(f"it has version {data.get('version')!r}; this release reads {VERSION}")
    if unknown := data.keys() - {"format", "version", "sites"}:
        raise RecipeError(f'"{min(unknown)}" has no meaning outside a site')
    if not isinstance(sites := data.get("sites"), list):
        raise RecipeError('it has no list of "sites"')
    return [PLAIN.load(Recipe, site, f"sites[{n}]") for n, site in enumerate(sites)]


def _written(value: Any, indent: str, name: str = "") -> str:
    """What users may edit has a line of its own, and the machinery takes one."""
    text, inner = json.dumps(value, ensure_ascii=False), f"{indent}  "
    if name in _ON_ONE_LINE or len(text) <= _WIDTH or not isinstance(value, dict | list):
        return text
    if isinstance(value, list):
        lines = [inner + _written(member, inner) for member in value]
    else:
        keys = {key: json.dumps(key, ensure_ascii=False) for key in value}
        lines = [f"{inner}{keys[key]}: {_written(value[key], inner, key)}" for key in value]
    return "\n".join([text[0], ",\n".join(lines), indent + text[-1]])
