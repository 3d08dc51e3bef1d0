"""Every record of a site, in the user's columns, from its home page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.lazy import lazy_names

if TYPE_CHECKING:
    from harvest_core.rows.coverage import Coverage, Verdict

    from .addon import Addon
    from .crawl.spider import HarvestSpider

__all__ = ["Addon", "Coverage", "HarvestSpider", "Verdict"]

_MODULES = {
    "Addon": ".addon",
    "Coverage": "harvest_core.rows.coverage",
    "HarvestSpider": ".crawl.spider",
    "Verdict": "harvest_core.rows.coverage",
}
__getattr__ = lazy_names(__name__, _MODULES)
