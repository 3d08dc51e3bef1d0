"""Whether a run on a project's JOBDIR broke off, so that Scrapy may have lost its place.

Scrapy counts a page as fetched once it is queued. A full disk takes no note of anything, so the
sign is a file that each run makes as it starts, and takes away if it ends well.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from harvest_core.crawl.scheduling import shares_queue

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


class JobDir:
    def __init__(self, settings: BaseSettings) -> None:
        folder = None if shares_queue(settings) else settings["JOBDIR"]
        self._sign = Path(folder, "dipre.running") if folder else None
        self.broke_off = bool(self._sign and self._sign.exists())

    def begin(self) -> None:
        if self._sign:
            with suppress(OSError):  # the state reports a full disk
                self._sign.touch()

    def ended_well(self) -> None:
        """The pages that an earlier run lost stay lost, and so does its sign stay."""
        if self._sign and not self.broke_off:
            with suppress(OSError):
                self._sign.unlink()
