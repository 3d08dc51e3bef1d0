"""Filters that a page's request has from the start, and that no learnt control takes off."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from harvest_core.data.lists import RecordList
from harvest_core.data.totals import total_of
from harvest_core.data.values import Json, Path, containers
from harvest_core.page.vocabulary import ANY
from harvest_core.page.words import to_words

from .. import vocabulary
from .calls import leaves
from .controls import Control
from .merging import replaced
from .search import ScriptedSearch
from .unfolding import PAIRS

_FLAGS = {"true", "false", "1", "0"}
_SHORTEST_WORD = 3


@dataclass(frozen=True)
class Default:
    name: str
    value: Json
    without: Json
    """The request that lacks it."""

    def is_in_all(self, listed: RecordList) -> bool:
        """Whether it names what every record has in some column."""
        said = f" {to_words(str(self.value))} "
        columns = ({str(one.get(key)) for one in listed.records} for key in listed.records[0])
        same = (to_words(column.pop()) for column in columns if len(column) == 1)
        return any(f" {words} " in said and words not in _FLAGS for words in same)

    def hides(self, usual: RecordList, other: RecordList) -> bool:
        """`other` is the list without it."""
        is_mixed = bool(other.records) and self.is_in_all(usual) and not self.is_in_all(other)
        return is_mixed or (total_of(other) or 0) > (total_of(usual) or float("inf"))


def defaults_of(search: ScriptedSearch, controls: Sequence[Control], url: str) -> Iterator[Default]:
    """Those that a control names. What the page's own address names is the list that is wanted."""
    base = search.base.request
    shown = {word for control in controls for word in control.words.split()}
    shown -= set(to_words(unquote(url)).split())
    written = [
        dict(leaves(r)) for w in search.writings for r in (w.blank, *w.requests.values()) if r
    ]
    for path, value in leaves(base):
        keys = [step for step in path[1:] if isinstance(step, str) and step.isprintable()]
        if path[0] not in ("query", "body") or not keys or _is_no_filter(keys[-1], value):
            continue
        text = keys[-1] if str(value).lower() in _FLAGS else str(value)
        words = {word for word in to_words(text).split() if len(word) >= _SHORTEST_WORD}
        if words & shown and all(str(value) in str(one.get(path)) for one in written):
            yield Default(keys[-1], value, _without(base, path))


def _is_no_filter(key: str, value: Json) -> bool:
    words, text = to_words(key), str(value)
    others = (vocabulary.SORT, vocabulary.MAYBE_SORT, vocabulary.LOCAL)
    is_graphql = key == "operationName" or "{" in text
    return (
        is_graphql
        or "page" in words
        or any(one.search(words) for one in others)
        or bool(ANY.match(to_words(text)))
    )


def _without(request: Json, path: Path) -> Json:
    parts = dict(containers(request))
    if path[-3:-2] == (PAIRS,) and len(parts[path[:-1]]) == 1:
        path = path[:-1]
    rest = parts[path[:-1]].copy()
    del rest[path[-1]]
    return replaced(request, path[:-1], rest)
