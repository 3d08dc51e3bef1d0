"""The warnings and errors of a run, with those that say the same thing counted together."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TYPE_CHECKING

from harvest_core.phrases import counted

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from .scrubbing import Scrubber

MAX_KINDS = 12
EXAMPLES = 5
KIND_LENGTH = 60
SUMMARY_LENGTH = 200
_VARYING = re.compile(r"(?<!\S)[^\s/]*/\S*|\d+")
_ITEM = "(an item)"


@dataclass
class Kind:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class Messages:
    count: int = 0
    kinds: dict[str, Kind] = field(default_factory=dict)

    @property
    def unlisted(self) -> int:
        return self.count - sum(kind.count for kind in self.kinds.values())

    def summary(self, noun: str) -> str:
        first = next(iter(self.kinds.values())).examples[0].partition("\n")[0]
        start = f"{counted(self.count, noun)}{', the first' if self.count > 1 else ''}"
        return f"{start}: {shorten(first, SUMMARY_LENGTH, placeholder='…')}"

    def add(self, text: str, scrubber: Scrubber) -> None:
        self.count += 1
        key = _VARYING.sub("", text)[:KIND_LENGTH]
        if key in self.kinds or len(self.kinds) < MAX_KINDS:
            kind = self.kinds.setdefault(key, Kind())
            kind.count += 1
            if len(kind.examples) < EXAMPLES:
                kind.examples.append(scrubber.clean(text))


class LogListener(logging.Handler):
    """Hears the whole log, since Scrapy tells of a failed feed or download nowhere else."""

    def __init__(self, crawler: Crawler, scrubber: Scrubber) -> None:
        super().__init__(logging.WARNING)
        self.errors, self.warnings = Messages(), Messages()
        self._crawler, self._scrubber = crawler, scrubber

    def emit(self, record: logging.LogRecord) -> None:
        spider = getattr(record, "spider", None)
        if getattr(spider, "crawler", self._crawler) is not self._crawler:
            return
        if record.levelno >= logging.ERROR:
            self.errors.add(_text_of(record), self._scrubber)
        elif spider or record.name.startswith("scrapy"):  # other libraries don't judge the data
            self.warnings.add(_text_of(record), self._scrubber)


def _text_of(record: logging.LogRecord) -> str:
    """Scrapy logs whole items, and a user's own items are none of the report's business."""
    try:
        if isinstance(record.args, dict) and "item" in record.args:
            text = str(record.msg) % {**record.args, "item": _ITEM}
        else:
            text = record.getMessage()
    except Exception:  # the log's own handler reports a malformed record
        text = str(record.msg)
    if record.exc_info and (error := record.exc_info[1]):
        text += f"\n{type(error).__name__}: {error}"
    return text
