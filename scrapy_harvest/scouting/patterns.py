"""The patterns of the records' addresses, from the links that are known to lead to records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from harvest_core.rows.identity import counts_up
from scrapy_harvest.site.addresses import names_in, path_of, pattern_of, query_of, shape_of

MOST_COMPARED = 500
_NEARLY_ALL = 0.9


def patterns_of(groups: Iterable[Sequence[str]], volatile: tuple[str, ...]) -> list[str]:
    """The surest group comes first, and settles which parameters tell records apart."""
    by_shape: defaultdict[str, list[str]] = defaultdict(list)
    telling: dict[str, tuple[str, ...]] = {}
    for urls in groups:
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for url in urls:
            alike[shape_of(url, volatile).partition("?")[0]].append(url)
        for shape, its in alike.items():
            if shape not in telling:
                telling[shape] = _telling(its[:MOST_COMPARED], volatile)
            by_shape[shape] += (url for url in its if query_of(url).keys() >= set(telling[shape]))
    return [
        pattern_of([*urls[:MOST_COMPARED], *urls[-MOST_COMPARED:]], telling[shape])
        for shape, urls in by_shape.items()
        if urls
    ]


def _telling(urls: list[str], volatile: tuple[str, ...]) -> tuple[str, ...]:
    """The fewest parameters that tell the pages apart, together with their paths."""
    queries, paths = list(map(query_of, urls)), [tuple(path_of(url)) for url in urls]
    names = {name for url in urls for name in names_in(url, volatile)}
    if len(urls) == 1:
        return tuple(sorted(names))
    names = {n for n in names if sum(n in query for query in queries) >= _NEARLY_ALL * len(urls)}
    chosen: list[str] = []

    def distinct(*more: str) -> int:
        pages = zip(paths, queries, strict=True)
        return len({(path, *map(query.get, (*chosen, *more))) for path, query in pages})

    def worth(name: str) -> tuple[int, bool, float]:
        values = [query.get(name, "") for query in queries]
        return distinct(name), not counts_up(values), -fmean(map(len, values))

    # One record may be linked in several ways, as with and without its comments.
    while names and distinct(best := max(sorted(names), key=worth)) >= 1.5 * distinct():
        chosen.append(best)
        names.remove(best)
    return tuple(sorted(chosen))
