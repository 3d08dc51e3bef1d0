"""Finding the files that a project is deployed with."""

from __future__ import annotations

import os
from importlib import resources
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


def find_in_project(name: str, settings: BaseSettings) -> Any:
    """Return the file of that name in the project's package, which may be a zipped egg, or None."""
    modules = [*settings.getlist("SPIDER_MODULES"), os.environ.get("SCRAPY_SETTINGS_MODULE", "")]
    for package in dict.fromkeys(module.partition(".")[0] for module in modules if "." in module):
        inner = resources.files(package).joinpath(name.removeprefix(f"{package}/"))
        if inner.is_file():
            return inner
    return None
