"""Giving each record an id that is the same in every query and every run.

The id is the record's own link, less the parameters that only echo the visit or the search. With no
such link it is a digest of the content, numbered when one list holds the same content again.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit
from zlib import crc32

from ..planning import Cells

_SECRET = re.compile(r"(?i).*(sess(ion)?_?id|token|[cx]srf.*|nonce)|sid|cfid|__.*")
_TRACKING = re.compile(r"(?i)utm_.*|ref|referr?er|qid|page|offset|start")
_PATH_SESSION = re.compile(r"(?i);jsessionid=[^/?]*")
MIN_DISTINCT_LINKS = 0.9


@dataclass(frozen=True)
class Identity:
    link: str | None
    """The column with each record's own link."""
    echoes: frozenset[str]
    """Parameters of that link that say nothing about the record."""
    counters: frozenset[str]
    """Columns that only number the rows."""

    @classmethod
    def learn(
        cls, rows: Sequence[Cells], kinds: Mapping[str, str], form_names: Collection[str]
    ) -> Identity:
        counters = frozenset(c for c in kinds if _counts_up([row.get(c) for row in rows]))
        best, most = cls(None, frozenset(), counters), MIN_DISTINCT_LINKS * len(rows)
        for column in (column for column, kind in kinds.items() if kind == "link"):
            links = [link for row in rows if isinstance(link := row.get(column), str)]
            candidate = cls(column, _echoes(links, form_names), counters)
            distinct = len({candidate.key(row) for row in rows} - {None})
            if distinct > most:
                best, most = candidate, distinct
        return best

    def key(self, row: Cells) -> str | None:
        link = row.get(self.link) if self.link else None
        if not isinstance(link, str):
            return None
        parts = urlsplit(_PATH_SESSION.sub("", link))
        pairs = parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
        kept = sorted(pair for pair in pairs if pair[0] not in self.echoes)
        return parts._replace(query=urlencode(kept, errors="surrogateescape")).geturl()

    def texts(self, row: Cells, kinds: Mapping[str, str]) -> list[tuple[str, object]]:
        return [(c, row[c]) for c in row if kinds.get(c) == "text" and c not in self.counters]

    def digest(self, row: Cells, kinds: Mapping[str, str]) -> str:
        """Of the row's text. Blanks are left out, so a column added later changes no digest."""
        cells = sorted((column, value) for column, value in self.texts(row, kinds) if value)
        return hashlib.blake2b(json.dumps(cells).encode(), digest_size=12).hexdigest()


class Keys:
    """Hands out keys, and watches for a link that turns out to be shared by different records."""

    def __init__(self, identity: Identity) -> None:
        self.keyed = True
        """Whether every row so far had a link."""
        self.conflicting = False
        self._identity = identity
        self._first_seen: dict[str, bytes] = {}

    def key(self, row: Cells, kinds: Mapping[str, str]) -> str:
        link = self._identity.key(row)
        if link is None:
            self.keyed = False
            return self._identity.digest(row, kinds)
        # A byte a cell is enough to count the cells that differ.
        cells = bytes(
            crc32(ascii(cell).encode()) % 256 for _, cell in self._identity.texts(row, kinds)
        )
        first = self._first_seen.setdefault(link, cells)
        changed = sum(a != b for a, b in zip(first, cells, strict=False))
        self.conflicting |= changed > 0
        # One cell may change between visits, as "5 minutes ago" does. More is another record.
        return link if changed < 2 else f"{link}~{self._identity.digest(row, kinds)}"


def without_secrets(url: str) -> str:
    """A result page's URL without the visit's tokens, fit to be exported."""
    parts = urlsplit(_PATH_SESSION.sub("", url))
    kept = (pair for pair in parts.query.split("&") if not _SECRET.fullmatch(pair.split("=")[0]))
    return parts._replace(query="&".join(kept)).geturl()


def _echoes(links: Sequence[str], form_names: Collection[str]) -> frozenset[str]:
    queries = [dict(parse_qsl(urlsplit(link).query, keep_blank_values=True)) for link in links]
    names = {name for query in queries for name in query}
    varying = {name for name in names if len({query.get(name) for query in queries}) > 1}
    paths_differ = len({urlsplit(link).path for link in links}) == len(links)
    echoes = {
        name
        for name in names - varying
        if name in form_names or _SECRET.fullmatch(name) or _TRACKING.fullmatch(name)
    }
    positions = {name for name in varying if _counts_up([query.get(name) for query in queries])}
    if paths_differ or varying - positions:
        echoes |= positions
    return frozenset(echoes)


def _counts_up(values: Sequence[object]) -> bool:
    numbers = [str(value).strip("#.) ") for value in values]
    return len(values) > 2 and any(
        numbers == [str(first + i) for i in range(len(values))] for first in (0, 1)
    )
