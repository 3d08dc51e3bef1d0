"""The pages that are kept, within a budget of bytes.

Each has an entry and a body under its address. The entry is written first and removed last, and
has the body's checksum, so a kill leaves neither a stray body nor one under the wrong marks.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from harvest_core.notes import Notes
from harvest_core.unchanged.marks import Mark

#: A page is fetched in full at least once in so many times that it is wanted.
TURNS = 50
#: A page is dropped if it was last wanted so long before the last run.
IDLE_SECONDS = 35 * 24 * 3600
_ENTRIES, _BODIES, _ROOM = "unchanged pages 1", "unchanged bodies 1", "unchanged room"
_ENTRY_BYTES = 500


class Entry(NamedTuple):
    kind: str
    #: A digest of the request's headers, on which the page may depend.
    variant: str
    content_type: str
    marks: dict[Mark, str]
    is_record: bool
    #: Whether it serves only as a record's page, from which nothing leads on.
    is_dead_end: bool
    #: It counts up to `TURNS`, and at 0 the page is due for a spot check.
    turn: int = 0
    wanted_at: float = 0
    size: int = 0
    checksum: int = 0


class Pages:
    """`keep` outlives the crawl, and `scratch` does not. The caller commits."""

    def __init__(self, keep: Notes, scratch: Notes, budget: int) -> None:
        self._keep, self._scratch, self._new = keep, scratch, 0
        #: The addresses that earlier runs have kept.
        self.by_kind: defaultdict[str, list[str]] = defaultdict(list)
        self._room = budget - self._prune(budget)

    def entry(self, url: str) -> Entry | None:
        return _entry_in(self._keep.text(_ENTRIES, url))

    def body(self, url: str, entry: Entry) -> bytes | None:
        with suppress(ValueError, zlib.error):
            body = zlib.decompress(b64decode(self._keep.text(_BODIES, url) or ""))
            return body if zlib.crc32(body) == entry.checksum else None
        return None

    def put(self, url: str, entry: Entry, body: bytes) -> bool:
        """False if there is no room. A new page pushes out no other, or none would last a run."""
        old, text = self.entry(url), b64encode(zlib.compress(body)).decode()
        size = len(text) + 2 * len(url) + _ENTRY_BYTES
        more = size - (old.size if old else 0)
        if self._scratch.count(_ROOM, "taken", more) > self._room:
            self._scratch.count(_ROOM, "taken", -more)
            self.remove(url)
            return False
        self._new += not old
        turn = old.turn if old else self._new % TURNS  # each run has an even share of the checks
        self._write(url, entry._replace(turn=turn, size=size, checksum=zlib.crc32(body)))
        self._keep.put(_BODIES, {url: text})
        return True

    def note_wanted(self, url: str, now: float) -> None:
        if entry := self.entry(url):
            self._write(url, entry._replace(turn=(entry.turn + 1) % TURNS, wanted_at=int(now)))

    def remove(self, url: str) -> None:
        if entry := self.entry(url):
            self._scratch.count(_ROOM, "taken", -entry.size)
            self._remove([url])

    def _write(self, url: str, entry: Entry) -> None:
        self._keep.put(_ENTRIES, {url: json.dumps(entry)})

    def _remove(self, urls: Sequence[str]) -> None:
        for topic in (_BODIES, _ENTRIES):
            self._keep.remove(topic, urls)

    def _prune(self, budget: int) -> int:
        """Returns the bytes that stay."""
        found, unwanted, used = [], [], 0
        kinds: dict[str, str] = {}
        for url, text in self._keep.items(_ENTRIES):
            if entry := _entry_in(text):
                kind = kinds.setdefault(entry.kind, entry.kind)
                found.append((entry.wanted_at, url, entry.size, kind))
            else:
                unwanted.append(url)
        found.sort(key=lambda one: -one[0])
        for wanted_at, url, size, kind in found:
            if wanted_at < found[0][0] - IDLE_SECONDS or used + size > budget:
                unwanted.append(url)
            else:
                used += size
                self.by_kind[kind].append(url)
        self._remove(unwanted)
        return used


def _entry_in(text: str | None) -> Entry | None:
    with suppress(TypeError, ValueError, AttributeError):
        entry = Entry(*json.loads(text or ""))
        return entry._replace(marks={Mark(name): value for name, value in entry.marks.items()})
    return None
