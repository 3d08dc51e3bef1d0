"""Filter links as the options of fields.

A link that keeps the list's address but for a parameter is an option of that parameter, or of two
that change together, as the ends of a price band do. Links that add or replace a step of the path
are the options of the block that they stand in. Since menus look the same, those need more signs.
So do the categories of a site's whole list, which may have an address of their own.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.roles import is_menu_name, is_site_frame
from harvest_core.page.vocabulary import ANY
from harvest_core.page.words import slug, to_words, unique_name
from harvest_core.pager.links.choice import next_link
from harvest_core.secrets import is_secret_name

from ..planning import MOST_TABS
from . import vocabulary
from .addresses import Address
from .links import Link, links_in

PATH, AND = "/", "+"
"""The start of the name of a field in the path, and what joins those of two parameters."""
_NUMBER = r"(?P<count>\d{1,3}(?:[,. ]\d{3})+|\d+)"
_BRACKETED = re.compile(rf"(?P<label>.+?)\s*[(（\[]\s*{_NUMBER}\s*[)）\]]")
_BARE = [
    re.compile(rf"(?P<label>.*[^-–\s]) {_NUMBER}(?: [^\W\d]+)?"),
    re.compile(rf"{_NUMBER} (?P<label>\D+)"),
]
_NAME = re.compile(r"(?!utm_|.*\.\.)[^/+>]+")  # what is no part of our own names of fields
_CODE = re.compile(r"(?i)[a-z]{2,3}(?:[-_]\w{2,4})?")
_LANGUAGE = re.compile(r"(?i)[a-z]{2}(?:[-_][a-z]{2})?")
_LONGEST_HEADING = 30
_MOST_PLAIN_BLOCKS = 5  # in the path and without counts; more are the site's map


@dataclass
class Facet:
    name: str
    links: dict[str, Link] = field(default_factory=dict)
    """By value. The blank one leaves the field out, or leads to this very list."""
    current: str = ""
    """The value that the page's own address has."""
    span: tuple[int, int] = (0, 0)
    """The steps of the path that a value takes the place of."""
    leads_elsewhere: bool = False
    """Whether each value is a whole path, which does not go on from the list's."""

    @property
    def is_in_path(self) -> bool:
        return self.name.startswith(PATH)

    @property
    def parameters(self) -> list[str]:
        return [] if self.is_in_path else self.name.split(AND)

    @property
    def is_evident(self) -> bool:
        """Whether it has counts or is a bar of letters, which no menu is."""
        labels, counts = self.read_labels()
        letters = sum(len(label) == 1 and label.isalpha() for label in labels.values())
        return 2 * max(len(counts), letters) > len(labels) > 1

    @property
    def is_in_menu(self) -> bool:
        if self.is_evident:
            return False
        for above in next(iter(self.links.values())).element.iterancestors():
            names = " ".join(above.get(name, "") for name in ("class", "id", "role", "aria-label"))
            if above.tag == "main" or vocabulary.FILTERS.search(to_words(names)):
                return False
            is_menu = above.tag == "nav" or is_menu_name(names)
            if is_site_frame(above) or (is_menu and not above.xpath("ancestor::main")):
                return True
        return False

    def keeps(self, parameters: Iterable[str]) -> bool:
        """Whether its links go on from the page's other choices, and do not start afresh."""
        others = set(parameters).difference(self.parameters)
        return all(others <= link.address.values.keys() for link in self.links.values())

    def read_labels(self) -> tuple[dict[str, str], dict[str, int]]:
        """The label and the count of each value."""
        texts = {value: link.label for value, link in self.links.items()}
        found = {v: match for v, text in texts.items() if (match := _BRACKETED.fullmatch(text))}
        for pattern in _BARE:
            bare = {v: match for v, text in texts.items() if (match := pattern.fullmatch(text))}
            # Not "Size 38" and "Size 40", nor a number that the value has too.
            names = {to_words(match["label"]).rstrip("s") for match in bare.values()}
            is_own = any(match["count"] not in value for value, match in bare.items())
            if not found and is_own and len(names) == len(bare) >= max(2, len(texts) - 1):
                found = bare
        counts = {value: int(re.sub(r"\D", "", match["count"])) for value, match in found.items()}
        return texts | {value: match["label"] for value, match in found.items()}, counts


def values_of(name: str, value: str) -> dict[str, str]:
    """The parameters that an option stands for."""
    names = name.split(AND)
    values = map(unquote, value.split(",")) if len(names) > 1 else [value]
    return dict.fromkeys(names, "") | dict(zip(names, values, strict=False))


class Facets:
    """Those of one page. `rows` are its records' elements."""

    def __init__(self, document: Document, rows: Collection[HtmlElement]) -> None:
        here = self.here = Address.of(document.url)
        links = links_in(document, here, rows)
        same = [link for link in links if link.address.steps == here.steps]
        self.carried = _carried(same, here)
        """What most links add to the page's address: its defaults, spelt out."""
        following = next_link(document)
        self._following = Address.of(following) if following else here
        self._records = [
            Address.of(url).steps
            for row in rows
            for href in row.xpath("descendant-or-self::a/@href")
            if (url := document.absolute(href))
        ]
        self.found = [*self._in_query(same), *self._in_path(links)]
        if self._is_whole_list():
            self.found += self._categories(links)

    def _changes(self, there: Address) -> set[str]:
        usual = {**self.here.values, **self.carried}
        changed = {name for name, values in there.values.items() if usual.get(name) != values}
        return {name for name in changed if _NAME.fullmatch(name) and not is_secret_name(name)}

    def _in_query(self, links: Sequence[Link]) -> Iterator[Facet]:
        here, paging = self.here, self._changes(self._following)
        changes = {link: self._changes(link.address) - paging for link in links}
        blocks = _blocks(links)
        pairs = {(blocks[link], n): ns for link, ns in changes.items() if len(ns) == 2 for n in ns}
        facets: dict[str, Facet] = {}
        in_block: dict[HtmlElement, list[Facet]] = defaultdict(list)
        for link, changed in changes.items():
            if len(changed) in (1, 2):
                names = sorted(pairs.get((blocks[link], min(changed)), changed))
                name = AND.join(names)
                facet = facets.setdefault(name, Facet(name, current=_value(here, names)))
                facet.links.setdefault(_value(link.address, names), link)
                in_block[blocks[link]].append(facet)
        for link in (link for link, changed in changes.items() if not changed):
            removed = here.values.keys() - link.address.values.keys()
            cleared = [facet for facet in facets.values() if removed & set(facet.parameters)]
            beside = in_block[blocks[link]]
            if len(cleared) == 1 or (not cleared and beside and beside[0] is beside[-1]):
                facet = (cleared or beside)[0]
                facet.links.setdefault(_value(link.address, facet.parameters), link)
        for facet in facets.values():
            # As in `index.php?page=news`, a parameter may say which page of the site this is.
            if not (facet.current and "" not in facet.links and facet.is_in_menu):
                yield facet

    def _in_path(self, links: Sequence[Link]) -> list[Facet]:
        here, paths = self.here.steps, {link.address.steps for link in links}
        spans = {link: span for link in links if (span := self._span(link.address.steps, paths))}
        own = [link for link in links if link.address.steps == here]
        blocks, groups = _blocks([*spans, *own]), dict[object, Facet]()
        for link, (start, end) in spans.items():
            there = link.address.steps
            added = there[start : end + len(there) - len(here)]
            key = unquote(added[0]) if len(added) > 1 else ""
            facet = Facet(key, current="/".join(here[start:end]), span=(start, end))
            facet = groups.setdefault((key or blocks[link], start, end), facet)
            facet.links.setdefault("/".join(added), link)
        found: list[Facet] = []
        for facet in groups.values():
            first, words = next(iter(facet.links.values())), set(to_words(facet.current).split())
            if all(words < set(to_words(value).split()) for value in facet.links):
                facet.current = ""  # /red_oak narrows /red, as a further step would
            for link in own:
                if blocks[link] is blocks[first] and link.address.values == first.address.values:
                    facet.links.setdefault(facet.current, link)
            is_copy = any(facet.links.keys() <= other.links.keys() for other in found)
            is_rival = facet.current and any(facet.span == other.span for other in found)
            if not (is_copy or is_rival) and self._may_filter(facet, blocks[first]):
                word = slug(facet.name or _heading(first.element)) or "path"
                facet.name = unique_name(PATH + word, [other.name for other in found])
                found.append(facet)
        are_menus = sum(not facet.is_evident for facet in found) > _MOST_PLAIN_BLOCKS
        return [facet for facet in found if facet.is_evident or not are_menus]

    def _is_whole_list(self) -> bool:
        """As /shop is, or /films with records at /film/7. Of /sale, a category would be no part."""
        name = to_words(unquote("".join(self.here.steps[-1:])))
        kinds = {to_words(step).removesuffix("s") for r in self._records for step in r[-2:-1]}
        is_named = vocabulary.WHOLE_LIST.match(name) and " " not in name.removeprefix("all ")
        is_near_top = all(map(_LANGUAGE.fullmatch, self.here.steps[:-1]))
        return bool(is_near_top and name and (is_named or name.removesuffix("s") in kinds))

    def _categories(self, links: Sequence[Link]) -> list[Facet]:
        """The likeliest block of links such as /category/desks, if there is one."""
        here = self.here.steps
        beside = [
            link
            for link in links
            if (there := link.address.steps)[: len(here) - 1] == here[:-1]
            and there[: len(here)] != here
            and len(there) - len(here) in (0, 1)
            and there not in self._records
        ]
        blocks, groups = _blocks(beside), dict[object, Facet]()
        for link in beside:
            address = link.address
            folder = address.steps[len(here) - 1 : -1]
            word = slug(unquote("".join(folder)) or _heading(link.element)) or "path"
            facet = Facet(unique_name(PATH + word, [f.name for f in self.found]))
            facet = groups.setdefault(folder or blocks[link], replace(facet, leads_elsewhere=True))
            facet.links.setdefault(address.path(address.steps), link)

        def signs(facet: Facet) -> tuple[bool, bool]:
            return facet.is_evident, bool(vocabulary.CATEGORY.search(to_words(facet.name)))

        likely = [facet for facet in groups.values() if len(facet.links) > 1 and any(signs(facet))]
        return sorted(likely, key=signs, reverse=True)[:1]

    def _may_filter(self, facet: Facet, block: HtmlElement) -> bool:
        others = [
            link.address.steps for value, link in facet.links.items() if value != facet.current
        ]
        if self._following.steps in others or facet.is_in_menu:
            return False
        if not facet.current:  # from a home page, every link adds a step
            is_named = facet.name and len(others) > 1
            return len(facet.links) > 1 and bool(self.here.steps or is_named or facet.is_evident)
        # Another step leads to another list, unless the block has this one among its options.
        current = to_words(unquote(facet.current))
        names = to_words(" ".join(block.xpath("@class | @role | ../@class")))
        is_said = current in to_words(" ".join(block.itertext()))
        is_among = facet.current in facet.links or (is_said and vocabulary.FILTERS.search(names))
        are_tabs = len(others) <= MOST_TABS and facet.span[1] == len(self.here.steps)
        is_bar = len(current) == 1 and facet.is_evident
        return bool(
            ANY.fullmatch(current) or is_bar or (is_among and (are_tabs or facet.is_evident))
        )

    def _span(
        self, there: tuple[str, ...], paths: Collection[tuple[str, ...]]
    ) -> tuple[int, int] | None:
        """Where the path has one or two more steps than this page's, or one other step."""
        here, more = self.here.steps, len(there) - len(self.here.steps)
        start = next((n for n, step in enumerate(here) if there[n : n + 1] != (step,)), len(here))
        if more in (1, 2) and there[start + more :] == here[start:]:
            is_below_option = more == 2 and there[:-1] in paths
            is_record = there[-1].isdecimal() and any(r[:-1] == there[:-1] for r in self._records)
            return (
                None if is_below_option or is_record or there in self._records else (start, start)
            )
        if more or there == here or there[start + 1 :] != here[start + 1 :]:
            return None
        # Where records lie below the step, as issues do below /issues, it says what they are.
        is_kind = any(
            record[: start + 1] == here[: start + 1] != record for record in self._records
        )
        is_letter = len(unquote(here[start])) == 1 == len(unquote(there[start]))
        return (start, start + 1) if is_letter or (start and not is_kind) else None


def is_for_looks(facet: Facet) -> bool:
    """Whether it sets a view, a language or a currency. Only filters have counts."""
    labels, counts = facet.read_labels()
    values = [unquote(value).rpartition("/")[2] for value in labels if value]
    views = sum(bool(vocabulary.VIEW.fullmatch(to_words(value))) for value in values)
    are_codes = any(all(map(_CODE.fullmatch, texts)) for texts in (values, labels.values()))
    is_local = are_codes and vocabulary.LOCAL.search(to_words(facet.name))
    is_flag = values in (["1"], ["true"], ["yes"]) and vocabulary.VIEW.fullmatch(
        to_words(facet.name)
    )
    return not counts and bool(2 * views > len(values) or is_local or is_flag)


def _carried(links: Sequence[Link], here: Address) -> Mapping[str, tuple[str, ...]]:
    queries = {frozenset(link.address.values.items()) for link in links} - {frozenset()}
    counts = Counter(pair for query in queries for pair in query if pair[0] not in here.values)
    return dict(sorted(pair for pair, n in counts.items() if n > max(1, len(queries) / 2)))


def _value(address: Address, names: Sequence[str]) -> str:
    values = [address.values.get(name, ("",))[-1] for name in names]
    if len(names) == 1 or not any(values):
        return values[0]
    return ",".join(quote(value, safe="") for value in values)


def _blocks(links: Sequence[Link]) -> dict[Link, HtmlElement]:
    """For each link, the list that it is an item of, or else the least that holds another."""
    held = Counter(above for link in links for above in link.element.iterancestors())
    blocks = {}
    for link in links:
        ancestors = list(link.element.iterancestors())
        lists = (above for above in ancestors[:3] if above.tag in ("ul", "ol", "select"))
        shared = (above for above in ancestors if held[above] > 1)
        blocks[link] = next(lists, next(shared, ancestors[-1]))
    return blocks


def _heading(element: HtmlElement) -> str:
    text = element.xpath("string(preceding::text()[normalize-space()][not(ancestor::a)][1])")
    return str(text) if len(text.strip()) <= _LONGEST_HEADING else ""
