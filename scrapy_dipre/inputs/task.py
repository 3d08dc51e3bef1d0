"""What the settings ask for: learning from seeds or the spider's items, or applying patterns."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harvest_core.crawl.settings import SettingError, read_strings

from ..patterns.rules import Rule
from ..patterns.seeds import MIN_VALUES, Relation
from ..routes.routes import SiteRoute
from .patterns_file import is_carried, read_rulebook
from .seeds import MAX_FIELDS, read_seeds

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


@dataclass(frozen=True)
class Task:
    relation: Relation
    pages: tuple[str, ...] = ()
    """The pages that seeds name."""
    taught_fields: tuple[str, ...] = ()
    """The fields by which the spider's own items are seeds."""
    rules: tuple[Rule, ...] = ()
    routes: tuple[SiteRoute, ...] = ()
    learning: bool = True
    expressions: tuple[re.Pattern[str], ...] = ()
    """One for each field, in place of seeds."""


def is_wanted(settings: BaseSettings) -> bool:
    others = settings["DIPRE_SEED_FIELDS"] or settings["DIPRE_PATTERNS"] or settings["DIPRE_FIELDS"]
    return settings["DIPRE_SEEDS"] is not None or bool(others)


def read_task(settings: BaseSettings) -> Task:
    if settings["DIPRE_FIELDS"]:
        return _read_expressions(settings)
    if not (saved := read_rulebook(settings)):
        return _read_examples(settings)
    book, routes = saved
    if not is_carried(settings):
        return Task(Relation(book.fields, ()), rules=book.rules, routes=routes, learning=False)
    task = _read_examples(settings)
    if task.relation.fields != book.fields:
        raise SettingError(
            f"The patterns in {settings['DIPRE_PATTERNS']} are for other fields than the seeds: "
            + ", ".join(book.fields)
        )
    return replace(task, rules=book.rules, routes=routes)


def _read_examples(settings: BaseSettings) -> Task:
    taught = tuple(read_strings(settings, "DIPRE_SEED_FIELDS"))
    if taught and not MIN_VALUES <= len(taught) <= MAX_FIELDS:
        raise SettingError(f"DIPRE_SEED_FIELDS must name {MIN_VALUES} to {MAX_FIELDS} fields")
    if taught and settings["DIPRE_SEEDS"] is None:
        return Task(Relation(taught, ()), taught_fields=taught)
    given = read_seeds(settings)
    if taught and set(taught) != set(given.relation.fields):
        fields = ", ".join(given.relation.fields)
        raise SettingError(f"DIPRE_SEED_FIELDS must name the fields of DIPRE_SEEDS ({fields})")
    return Task(given.relation, given.pages, taught)


def _read_expressions(settings: BaseSettings) -> Task:
    for other in ("DIPRE_SEEDS", "DIPRE_SEED_FIELDS", "DIPRE_PATTERNS", "DIPRE_SAVE_PATTERNS"):
        if settings[other]:
            raise SettingError(f"Set DIPRE_FIELDS or {other}, not both")
    try:
        fields = {name: re.compile(x) for name, x in settings.getdict("DIPRE_FIELDS").items()}
    except re.error as error:
        raise SettingError(
            f"DIPRE_FIELDS: {error.pattern!r} is not a regular expression: {error}"
        ) from None
    except (TypeError, ValueError):
        raise SettingError("DIPRE_FIELDS must map field names to regular expressions") from None
    if not MIN_VALUES <= len(fields) <= MAX_FIELDS:
        raise SettingError(f"DIPRE_FIELDS must name {MIN_VALUES} to {MAX_FIELDS} fields")
    return Task(Relation(tuple(fields), ()), expressions=tuple(fields.values()))
