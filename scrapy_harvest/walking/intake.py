"""Taking in the rows and links that a pass shows, so that each record comes once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from harvest_core.page.words import to_words
from harvest_core.rows.repeats import digest
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.items.joining import Listed, listed_in
from scrapy_harvest.walking.book import Task
from scrapy_harvest.walking.walk import AT_ONCE, BARE_LINKS, RECORD, Found, Pass, Walk

#: These may depend on the way by which a record was reached.
_OF_THE_WAY = ("link", "category", "breadcrumbs")
_SHORT_NUMBER = 4


class Rows(NamedTuple):
    """Some rows of one list, in its own columns."""

    rows: Sequence[dict[str, Any]]
    ids: Sequence[str]  # that tell them apart in the pass
    mapping: FieldMap
    layout: int
    url: str
    language: str = ""


class Intake:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._shelf, self._reader = walk, walk.shelf, walk.reader
        fields = walk.reader.schema.fields
        self._own = [one.name for one in fields if meaning_of(one).name not in _OF_THE_WAY]

    def take_rows(self, its: Pass, task: Task, shown: Rows) -> tuple[int, set[str]]:
        """Returns how many are new to the pass, and their links."""
        walk, addresses = self._walk, self._reader.addresses
        links = self._reader.links_in(shown.rows)
        listed, kept = listed_in(shown.rows, shown.mapping), dict[str, tuple[int, str]]()
        for number, (row, link) in enumerate(zip(listed, links, strict=True)):
            if link and walk.web.is_filtered(link):
                self._shelf.count("filtered", 1)
                continue
            if link and not (walk.web.allows(link) and walk.may_open(link)):
                link = ""
            if not (walk.recipe.pages and link):
                if not walk.recipe.pages or (_is_filled(row) and 2 * links.count("") < len(links)):
                    kept[self._key_by_values(its, row, shown.ids[number])] = number, link
                continue
            key = addresses.key(link)
            # Other lists may have a row for each comment on a record.
            is_main = its is walk.passes[0] and not shown.layout
            if is_main and key in kept and listed[kept[key][0]].values != row.values:
                key = f"{key} {digest(row.values).hex()}"  # a variant that shares the page
            kept.setdefault(key, (number, link))
        new = self.note_seen(its, kept)
        for key, (number, link) in kept.items():
            self._take_row(its, task, key, link, listed[number], shown, number)
        return new, {link.partition("#")[0] for link in links}

    def take_links(
        self, its: Pass, lanes: Mapping[str, Iterable[str]], *, is_listed: bool, **data: Any
    ) -> int:
        """Links that may lead to records, by lane. Returns how many are new to the pass."""
        walk, addresses, new = self._walk, self._reader.addresses, 0
        rank = AT_ONCE if all(one.is_bare for one in walk.recipe.lists) else BARE_LINKS
        for lane, urls in lanes.items():
            links = {addresses.key(url): url for url in urls if walk.may_open(url)}
            new += self.note_seen(its, links)
            ids = self._shelf.get_all("record", list(links))
            if any(ids):
                self._shelf.put("fertile", lane)
            self._shelf.book.add(
                walk.task(
                    RECORD,
                    f"{key} {its.name}",
                    rank,
                    its,
                    key=key,
                    url=url,
                    lane=lane,
                    is_listed=is_listed,
                    **data,
                )
                for (key, url), known in zip(links.items(), ids, strict=True)
                if known is None
            )
        return new

    def note_seen(self, its: Pass, keys: Iterable[str]) -> int:
        topic, keys = f"seen {its.name}", list(keys)
        new = [
            key for key, was in zip(keys, self._shelf.get_all(topic, keys), strict=True) if not was
        ]
        self._shelf.put_all(topic, dict.fromkeys(new, 1))
        return len(new)

    def claim(self, key: str, task: Task) -> bool:
        """Whether the record is this task's to give."""
        return bool(self._shelf.first("owner", key, task.key) == task.key)

    def give(self, its: Pass, key: str, found: Found, names: Iterable[object] = ()) -> None:
        """Emit a record, unless another key has given it under one of these names."""
        shelf = self._shelf
        for name in names:
            owner, other = shelf.first("name", digest(name).hex(), [key, found.id])
            if owner != key:
                shelf.put("record", key, other)
                return
        owner = shelf.first("name", digest(found.id).hex(), [key])[0]
        if owner != key:
            found = found._replace(id=f"{found.id}~{digest(key).hex()[:12]}")
        if not shelf.get("record", key):
            shelf.count(f"new {its.name}", 1)
            shelf.count("records", 1)
        shelf.put("record", key, found.id)
        self._walk.emit(found)

    def names_of(self, url: str, values: Mapping[str, Any], address: str = "") -> list[object]:
        """What the record's other addresses would have too. `address` is the one that it states."""
        own = [(name, values[name]) for name in self._own if values[name] is not None]
        addresses = self._reader.addresses
        tail = addresses.tail(url)
        names: list[object] = [("tail", tail, own)] if len(own) >= _values_needed(tail) else []
        # Some sites state their home page as every page's address.
        if address and (addresses.fit(address) > 0 or len(own) > 1):
            names.append(("address", addresses.key(address), own))
        return names

    def _take_row(
        self, its: Pass, task: Task, key: str, link: str, row: Listed, shown: Rows, number: int
    ) -> None:
        walk, addresses = self._walk, self._reader.addresses
        is_a_page = bool(walk.recipe.pages and link)
        is_sure = not is_a_page or (addresses.fit(link) > 0 and _is_filled(row))
        record_id = walk.web.clean(addresses.bare(link)) if is_a_page else shown.ids[number]
        sources = shown.mapping.sources_in(shown.rows[number])
        needs_page = bool(link) and (
            not is_sure or bool(self._reader.joins[shown.layout].sought(row))
        )
        own = walk.task(
            RECORD,
            key,
            AT_ONCE,
            its,
            key=key,
            url=link,
            id=record_id,
            is_sure=is_sure,
            is_listed=True,
            row=[
                row.values,
                sorted(row.cut),
                sorted(row.mapping.settled),
                [n for n, p in row.mapping.picks.items() if p],
                sources,
                shown.layout,
                shown.language,
            ],
        )
        if (
            is_sure
            and not self.claim(key, own if needs_page else task)
            and self._shelf.get("record", key) != ""
        ):
            return
        if needs_page:
            self._shelf.book.add([own])
            return
        url = link if is_a_page else shown.url
        found = Found(row.values, record_id, url, shown.language, [(shown.mapping, sources, False)])
        self.give(its, key, found, self.names_of(link, row.values) if is_a_page else ())

    def _key_by_values(self, its: Pass, row: Listed, row_id: str) -> str:
        """Passes share no ids, so the first look-alike of one is the first of another."""
        values = digest([row.values[name] for name in self._own or row.values]).hex()
        return f"{values} {self.number(f'{its.name} {values}', row_id)}"

    def number(self, group: str, member: str) -> int:
        """The member's place among those of its group, in the order in which they came."""
        key = digest(group, member).hex()
        known = self._shelf.get("place", key)
        return int(known or self._shelf.first("place", key, self._shelf.count(f"of {group}", 1)))


def row_in(task: Task) -> tuple[Listed, dict[str, str], int, str] | None:
    """The list's row that a task has, with its sources, its layout and its language."""
    if "row" not in task.data:
        return None
    values, cut, settled, mapped, sources, layout, language = task.data["row"]
    picks = {name: (Pick(sources.get(name, name)),) * (name in mapped) for name in values}
    row = Listed(values, frozenset(cut), frozenset(), FieldMap(picks, frozenset(settled)))
    return row, sources, layout, language


def _values_needed(tail: str) -> int:
    """To show that two addresses are one record's. Two states may each have a Springfield."""
    if tail.isdecimal():
        return 1 if len(tail) >= _SHORT_NUMBER else 3
    return 1 if any(map(str.isdigit, tail)) or len(to_words(tail).split()) > 2 else 2


def _is_filled(row: Listed) -> bool:
    """A card for a category, or an advert, may have the markup of a record and little in it."""
    mapped = [name for name, picks in row.mapping.picks.items() if picks]
    return 2 * sum(row.values[name] is not None for name in mapped) >= len(mapped)
