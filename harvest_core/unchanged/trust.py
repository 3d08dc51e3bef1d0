"""When a mark is believed: for one kind of page on one site, and for one crawl.

1. Some pages whose mark had not moved were fetched in full, and had not changed.
2. The mark has moved on a page that did change. Spot checks alone would seldom catch a mark that
   never moves, where few pages change. A hash of the body needs no such witness.
3. It has not lied of late, which is to stay as it was on a page that changed.
"""

from __future__ import annotations

from urllib.parse import urlsplit

from harvest_core.notes import Notes
from harvest_core.page.urls import kind_by_url
from harvest_core.unchanged.marks import Mark

FIRST_CHECKS = 3
#: After so many full answers that a mark should have spared, it is not worth asking by.
MAX_IDLE = 3
LIE_SECONDS = 183 * 24 * 3600
_EVIDENCE, _LIES, _USED = "unchanged evidence", "unchanged lies", "unchanged used"
_BROKEN = "broken"


def kind_of(url: str, *, is_record: bool) -> str:
    """The pages that one piece of a site's code is likely to serve. Its origin comes first."""
    parts, (path, mark, names) = urlsplit(url), kind_by_url(url).partition("?")
    first, *rest = path[1:].split("/")
    shape = f"/{first}{'/*' * len(rest)}{mark}{names}"
    return f"{parts.scheme}://{parts.netloc} {shape}{' record' * is_record}"


class Trust:
    """`keep` outlives the crawl, and `scratch` does not."""

    def __init__(self, keep: Notes, scratch: Notes, now: float) -> None:
        self._keep, self._scratch, self._now = keep, scratch, now

    def believes(self, kind: str, mark: Mark) -> bool:
        return (
            self._count(kind, mark, "held") >= FIRST_CHECKS
            and self.has_witness(kind, mark)
            and self.may_believe(kind, mark)
        )

    def may_believe(self, kind: str, mark: Mark) -> bool:
        lied_at = self._keep.text(_LIES, _claim(kind, mark))
        has_lied = lied_at is not None and self._now - float(lied_at) < LIE_SECONDS
        return not has_lied and self._count(kind, mark, "ignored") < MAX_IDLE

    def has_witness(self, kind: str, mark: Mark) -> bool:
        return mark is Mark.HASH or bool(self._count(kind, mark, "moved"))

    def weigh(self, kind: str, mark: Mark, *, has_moved: bool, has_changed: bool) -> None:
        """For a kept page that has come in full."""
        if has_moved == has_changed:
            self._count(kind, mark, "moved" if has_moved else "held", 1)
        elif has_changed:
            self.note_lie(kind, mark)

    def note_ignored(self, kind: str, mark: Mark) -> None:
        """The site has sent a page in full, although the mark that we named had not moved."""
        self._count(kind, mark, "ignored", 1)

    def note_lie(self, kind: str, mark: Mark) -> None:
        claim = _claim(kind, mark)
        self._keep.put(_LIES, {claim: str(int(self._now))})
        if self._keep.text(_USED, claim) is not None:
            self._keep.put(_USED, {claim: _BROKEN})

    def note_used(self, kind: str, mark: Mark) -> None:
        """It is kept until `end`, since a resumed crawl has the rows of the one that stopped."""
        self._keep.put(_USED, {_claim(kind, mark): ""}, keeps_first=True)

    def doubts(self) -> dict[str, str]:
        """A sentence for each mark that has lied after it was believed."""
        broken = (claim for claim, state in self._keep.items(_USED) if state == _BROKEN)
        return {claim: _doubt(claim) for claim in broken}

    def end(self) -> None:
        self._keep.drop(_USED)

    def _count(self, kind: str, mark: Mark, event: str, more: int = 0) -> int:
        key = f"{_claim(kind, mark)} {event}"
        if more:
            return self._scratch.count(_EVIDENCE, key, more)
        return int(self._scratch.text(_EVIDENCE, key) or 0)


def _claim(kind: str, mark: Mark) -> str:
    """What hashes bodies does so for the whole site."""
    origin, shape, *role = kind.split(" ")
    if mark is Mark.HASH:
        return f"{Mark.ETAG.value} of the pages of {origin}"
    return f"{mark.value} of the {'record ' * bool(role)}pages like {origin}{shape}"


def _doubt(claim: str) -> str:
    return (
        f"The {claim} proved untrue after some were skipped by it, so changes may be missing. "
        "Run it again: they will be fetched in full."
    )
