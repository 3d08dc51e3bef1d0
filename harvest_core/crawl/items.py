"""Turning our rows into items of the class that the user chose."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter

from harvest_core.cloud.rows import fit_row, is_cloud_job
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.settings import SettingError, read_class
from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.crawler import Crawler


class ItemError(HarvestError):
    """The user's item class refused a row, as a validating class may."""


class ItemFactory:
    """Builds items of the class that a setting names: dicts by default.

    Only declared fields are set. A field `url` takes the row's `_url` when the row has no `url`,
    and so for all our additions, since pydantic allows no leading underscore. A required field
    that the row lacks is None.
    """

    def __init__(self, crawler: Crawler, setting: str) -> None:
        self._crawler = crawler
        self._is_on_cloud = is_cloud_job()
        self._setting = setting
        self._class = read_class(crawler.settings, setting, dict)
        if not ItemAdapter.is_item_class(self._class):
            raise SettingError(
                f"{setting} must be a dict, Item, dataclass, attrs or pydantic class, "
                f"not {self._class.__name__}"
            )
        #: The declared fields, or None for a class that takes any.
        self.fields = ItemAdapter.get_field_names_from_class(self._class)
        self._parameters = {} if self.fields is None else inspect.signature(self._class).parameters

    def build(self, row: Mapping[str, Any]) -> Any:
        """Raises `ItemError`."""
        if self._is_on_cloud:
            row = fit_row(self._crawler, row, self.fields, report_error)
        if self.fields is None:
            return self._class(row)
        values = {
            field: row[key] for field in self.fields for key in (f"_{field}", field) if key in row
        }
        try:
            return self._construct(values)
        except (TypeError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise ItemError(f"{self._setting} refused a row: {cause}") from error

    def _construct(self, values: dict[str, Any]) -> Any:
        arguments = {
            name: None
            for name, parameter in self._parameters.items()
            if parameter.default is parameter.empty
            and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }
        assigned_later = {}
        for field, value in values.items():
            if name := self._parameter_for(field):
                arguments[name] = value
            else:
                assigned_later[field] = value
        item = self._class(**arguments)
        ItemAdapter(item).update(assigned_later)
        return item

    def _parameter_for(self, field: str) -> str | None:
        """Name a field as the constructor does: pydantic has aliases, attrs strips underscores."""
        alias = ItemAdapter.get_field_meta_from_class(self._class, field).get("alias")
        names = (alias, field, field.lstrip("_"))
        return next((name for name in names if name in self._parameters), None)
