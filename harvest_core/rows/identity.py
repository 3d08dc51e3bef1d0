"""Giving each record an id that is the same in every query and every run.

The id is the column that the user names; else the id that data gives the record; else its own link,
less the parameters that only echo the visit or the search; else an id column. With none of these it
is a digest of the content.
An item that several sites write in their own ways has a digest of its folded values.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from harvest_core.errors import check_names
from harvest_core.page import vocabulary
from harvest_core.page.folding import fold
from harvest_core.page.words import to_words
from harvest_core.rows.records import Cells
from harvest_core.secrets import is_secret_name, without_path_session

_TRACKING = re.compile(
    r"(?i)utm_.*|ref_?|referr?er|qid|page|offset|start|pos|position|rank|highlight|hl"
    r"|(back|return|next)_?(to|url)?|.*filters|search_?id"
)
_QUERY_WITHIN = re.compile(r"(?:^|[?&])[\w.\[\]-]+=[^=]")
# What folding drops and yet tells two values apart: C++ and C#, 1.5 and 15, -4 and 4.
_TELLING = re.compile(r"(?<=[^\W\d])[+#]+|\d+\.\d{1,2}(?!\d)|^[-−](?=\d)")
#: Stands among the parameters for what follows a link's "#".
FRAGMENT = "#"
MIN_DISTINCT_LINKS = 0.9
MIN_ROWS_TO_COMPARE = 3


@dataclass(frozen=True)
class Identity:
    column: str | None
    """The column with each record's own link or id."""
    is_link: bool
    is_given: bool
    counters: tuple[str, ...]
    """Columns that only number the rows."""
    parameters: Mapping[str, bool]
    """For each parameter seen in the links, whether it is part of the id."""
    steps: tuple[tuple[int, int], ...] = ()
    """Steps of a path that are no part of the id: how many the path has, and which one."""
    changing: tuple[str, ...] = ()
    """Columns whose numbers were seen to change, as a count of views does."""

    @classmethod
    def learn(
        cls,
        rows: Sequence[Cells],
        kinds: Mapping[str, str],
        form_names: Collection[str],
        key: str = "",
    ) -> Identity:
        ids = [column for column, kind in kinds.items() if kind == "text" and _is_id(column)]
        counters = tuple(c for c in kinds if c not in ids and counts_up([r.get(c) for r in rows]))
        if key:
            check_names("key", [key], kinds, "column")
            return cls(key, kinds[key] == "link", True, counters, {}).seeing(rows, form_names)
        if own := next((column for column, kind in kinds.items() if kind == "id"), None):
            return cls(own, False, False, counters, {})
        best, most = cls(None, False, False, counters, {}), MIN_DISTINCT_LINKS * len(rows)
        # Of equals, the column named "link" is the record's main one.
        links = sorted((c for c in kinds if kinds[c] == "link"), key=lambda c: c != "link")
        for column in [*links, *ids]:
            candidate = cls(column, column not in ids, False, counters, {}).seeing(rows, form_names)
            distinct = len({candidate.key(row) for row in rows} - {None})
            if distinct > most and (candidate.is_link or distinct == len(rows)):
                best, most = candidate, distinct
        return best

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Identity:
        """From `asdict`, by way of JSON."""
        steps = tuple((length, at) for length, at in data.get("steps", ()))
        names = {name: tuple(data.get(name, ())) for name in ("counters", "changing")}
        return cls(**{**data, **names, "steps": steps})

    def seeing(self, rows: Sequence[Cells], form_names: Collection[str]) -> Identity:
        """With a ruling on each new parameter. It is never revised, so that ids stay the same."""
        links = [link for row in rows if self.is_link and (link := self.cell(row)) and "?" in link]
        queries = [
            dict(parse_qsl(urlsplit(link).query, keep_blank_values=True, errors="surrogateescape"))
            for link in links
        ]
        new = sorted({name for query in queries for name in query} - set(self.parameters))
        if not new:
            return self
        paths = [urlsplit(link).path for link in links]
        parameters = dict(self.parameters)
        for name in new:
            values = [query.get(name, "") for query in queries]
            echoes = is_secret_name(name) or bool(_TRACKING.fullmatch(name))
            echoes |= any(_QUERY_WITHIN.search(unquote(value)) for value in values)
            if len(set(values)) == 1:
                appeared = any(self.parameters.values()) or len(set(paths)) == len(paths)
                echoes |= name in form_names or (appeared and len(links) >= MIN_ROWS_TO_COMPARE)
                if len(links) == 1 and not self.parameters and _is_id(name):
                    echoes = not values[0]  # even if the form has a box for it
            elif echoes or counts_up(values):
                others = [n for n in {*new, *parameters} - {name} if parameters.get(n, True)]
                rest = {(p, *map(q.get, others)) for p, q in zip(paths, queries, strict=True)}
                echoes = len(rest) == len(set(links))
            parameters[name] = not echoes
        return replace(self, parameters=parameters)

    def key(self, row: Cells) -> str | None:
        return self.key_of(self.cell(row))

    def key_of(self, cell: str | None) -> str | None:
        if not cell or not self.is_link:
            return cell
        parts = urlsplit(without_path_session(cell))
        if self.steps:
            steps = parts.path.split("/")
            own = (step for at, step in enumerate(steps) if (len(steps), at) not in self.steps)
            parts = parts._replace(path="/".join(own))
        if not self.parameters.get(FRAGMENT, True):
            parts = parts._replace(fragment="")
        pairs = parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
        kept = sorted(pair for pair in pairs if self.parameters.get(pair[0], True))
        return parts._replace(query=urlencode(kept, errors="surrogateescape")).geturl()

    def texts(self, row: Cells, kinds: Mapping[str, str]) -> list[tuple[str, object]]:
        return [(c, row[c]) for c in row if kinds.get(c) == "text" and c not in self.counters]

    def digest(self, row: Cells, kinds: Mapping[str, str]) -> str:
        """Of the row's text. Blanks are left out, so a column added later changes no digest."""
        texts = self.texts(row, kinds)
        cells = sorted((column, value) for column, value in texts if value not in (None, "", []))
        data = json.dumps(cells, default=str).encode()
        return hashlib.blake2b(data, digest_size=12).hexdigest()

    def cell(self, row: Cells) -> str | None:
        cell = row.get(self.column) if self.column else None
        return str(cell) if isinstance(cell, str | int) and cell != "" else None


def id_of_values(values: Iterable[str]) -> str:
    """A stable id, shared by the ways of writing one item."""
    parts = (" ".join([fold(value), *_TELLING.findall(value)]) for value in values)
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=12).hexdigest()


def _is_id(name: str) -> bool:
    return bool(vocabulary.ID_COLUMN.fullmatch(to_words(name))) and not is_secret_name(name)


def counts_up(values: Sequence[object]) -> bool:
    numbers = [str(value).strip("#.) ") for value in values]
    return len(values) >= MIN_ROWS_TO_COMPARE and any(
        numbers == [str(first + i) for i in range(len(values))] for first in (0, 1)
    )
