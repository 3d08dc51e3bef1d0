"""What an address says of its page: its shape, and a pattern for the addresses of like pages.

In a pattern, `#` is a number and `*` any other step or value: `/*/issues/#`, `/view.php?id=*`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from harvest_core.page.urls import route_of, site_of
from harvest_core.secrets import holds_the_visit

ANY, NUMBER = "*", "#"
#: Links with no more first steps than this are of as many kinds, and with more, of one.
MOST_SECTIONS = 3
_TRACKING = re.compile(r"(?i)utm_.*|[fg]b?clid|ref_|referr?er")
_NAMESPACE = re.compile(r"[^\W\d]+:(?=[^\s_/])")  # as wikis have
_SCRIPT = re.compile(r"(?i)[\w.-]+\.(?:php|aspx?|jsp|cgi|do|cfm|pl)")
_ENDING = re.compile(r"(?i)\.(?:[sx]?html?|json|xml|[ct]sv|rss|atom|txt|ics|diff|patch)$")
_WORD = re.compile(r"[^\W\d]{1,20}")
#: The last step or value is the number, or a word and the number. A title may end in one too.
_NUMBERED = re.compile(r"(.*[/=][a-z]*)([1-9]\d{0,8})(/?|\.html?)")
_INDEX = re.compile(r"(?i)(?:index|default)\.\w{2,5}")


def path_of(url: str) -> list[str]:
    """Its steps, unescaped, and without a last one such as `index.html`."""
    steps = [unquote(step) for step in route_of(url).split("/") if step]
    return steps[:-1] if steps and _INDEX.fullmatch(steps[-1]) else steps


def query_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, errors="surrogateescape"))


def name_of_page(url: str, volatile: Collection[str] = ()) -> str:
    """The same for all spellings of an address, and in each visit."""
    pairs = parse_qsl(urlsplit(url).query, keep_blank_values=True, errors="surrogateescape")
    kept = sorted(pair for pair in pairs if not is_passing(*pair, volatile))
    query = urlencode(kept, errors="surrogateescape")
    return "/".join([site_of(url), *map(quote, path_of(url))]) + (query and f"?{query}")


def is_passing(name: str, value: str, volatile: Collection[str] = ()) -> bool:
    """Whether a parameter tells of the visit, and not of the page."""
    return name in volatile or holds_the_visit(name, value) or bool(_TRACKING.fullmatch(name))


def names_in(url: str, volatile: Collection[str] = ()) -> tuple[str, ...]:
    pairs = query_of(url).items()
    return tuple(sorted(name for name, value in pairs if not is_passing(name, value, volatile)))


def is_below(url: str, other: str) -> bool:
    own, its = path_of(url), path_of(other)
    return own[: len(its)] == its and site_of(url) == site_of(other)


@lru_cache(maxsize=8192)
def shape_of_step(step: str) -> str:
    if step.isdecimal() or step == NUMBER:
        return NUMBER
    if _SCRIPT.fullmatch(step):
        return step
    start, end = _NAMESPACE.match(step), _ENDING.search(step)
    return f"{start[0] if start else ''}{ANY}{end[0] if end else ''}"


def shape_of(url: str, volatile: Collection[str] = ()) -> str:
    """With none of the site's words: `/books/emma?tab=2` is `/*/*?tab=*`."""
    query = query_of(url)
    values = {name: _shape_of_value(query[name]) for name in names_in(url, volatile)}
    return _written(map(shape_of_step, path_of(url)), values)


def by_pattern(urls: Iterable[str], volatile: Collection[str] = ()) -> dict[str, list[str]]:
    """The links at one place in a page, by their shape and the words that many of them share."""
    by_shape: defaultdict[str, list[str]] = defaultdict(list)
    for url in urls:
        by_shape[shape_of(url, volatile)].append(url)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for shape, alike in by_shape.items():
        path, mark, query = shape.partition("?")
        steps, paths = path.split("/")[1:], list(map(path_of, alike))
        telling = {0, len(steps) - 2} if steps[-1] == NUMBER else {0}
        named = [
            at
            for at in telling
            if 0 <= at < len(steps) - 1 or (at == 0 and query and paths[0])
            if len({its[at] for its in paths}) <= MOST_SECTIONS
        ]
        for url, its in zip(alike, paths, strict=True):
            own = [
                its[at] if at in named and _WORD.fullmatch(its[at]) else step
                for at, step in enumerate(steps)
            ]
            groups["/".join(["", *own]) + mark + query].append(url)
    return groups


def pattern_of(urls: Sequence[str], names: Collection[str]) -> str:
    """For addresses of one shape, with all that they share. `names` tell their pages apart."""
    paths, queries = list(map(path_of, urls)), list(map(query_of, urls))
    steps = [
        its[0] if len(set(its)) == 1 and _is_fixed(its[0]) else shape_of_step(its[0])
        for its in zip(*paths, strict=True)
    ]
    if steps and not names:  # with one address, nothing shows that its last step varies
        steps[-1] = shape_of_step(steps[-1])
    values = {}
    for name, value in sorted(queries[0].items()):
        if name in names:
            values[name] = _shape_of_value(value)
        elif _is_fixed(value) and all(query.get(name) == value for query in queries):
            values[name] = value
    return _written(steps, values)


class Pattern:
    def __init__(self, text: str) -> None:
        path, _, query = text.partition("?")
        self.steps = [unquote(step) for step in path.split("/") if step]
        pairs = (pair.partition("=") for pair in query.split("&") if pair)
        self.values = {unquote(name): unquote(value) for name, _, value in pairs}

    def fit(self, steps: Sequence[str], query: dict[str, str]) -> int:
        """2 if the address has all of it, 1 if it is another section's, and otherwise 0."""
        if len(steps) != len(self.steps) or not all(
            name in query and value in (query[name], _shape_of_value(query[name]))
            for name, value in self.values.items()
        ):
            return 0
        pairs = list(enumerate(zip(self.steps, steps, strict=True)))
        other = [(at, own, step) for at, (own, step) in pairs if not _has(own, step)]
        # The word before a number says what is numbered: issues are not pull requests.
        noun = len(steps) - 2 if self.steps[-1:] == [NUMBER] else -1
        is_akin = all(at != noun and _has(shape_of_step(own), step) for at, own, step in other)
        return 2 if not other else int(is_akin)


def _has(own: str, step: str) -> bool:
    return own in (step, shape_of_step(step)) or (own == ANY and step.isdecimal())


def _is_fixed(text: str) -> bool:
    return not any(map(str.isdigit, text))


def _shape_of_value(value: str) -> str:
    start = _NAMESPACE.match(value)
    return f"{start[0] if start else ''}{ANY}"


def _written(steps: Iterable[str], values: dict[str, str]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[%?&=]", lambda found: quote(found[0], safe=""), text)

    query = "&".join(f"{escaped(name)}={escaped(value)}" for name, value in values.items())
    path = "/".join(escaped(step).replace("/", "%2F") for step in steps)
    return f"/{path}" + (query and f"?{query}")


def series_in(urls: Iterable[str]) -> dict[tuple[str, str], set[int]]:
    """The numbers of those addresses that have one, by what stands before and after it."""
    series = defaultdict(set)
    for found in filter(None, map(_NUMBERED.fullmatch, urls)):
        series[found[1], found[3]].add(int(found[2]))
    return series
