"""Data whose parts refer to each other, or stand in strings, made plain."""

from __future__ import annotations

import re
from contextlib import suppress

from harvest_core.data.json_text import json_at
from harvest_core.data.packing import from_table, is_table
from harvest_core.data.sharing import bounded
from harvest_core.data.values import Json, containers, objects_in, parts_of
from harvest_core.page.limits import PageError

_CACHE_ROOTS = ("ROOT_QUERY", "client:root")
_HOLDS_A_LIST = re.compile(r"\[\s*[{\]]")
_QUOTED = ("{\\", "'{", "'[", '"[]')
_OPENING = re.compile(r"\s*(?=[\[{])")
_MAX_QUOTINGS = 3


def plain(value: Json, text: str, *, in_arrays: bool, quotings: int = 0) -> Json:
    """`text` is what the value was decoded from, and tells what is worth looking for.

    A string that holds a list is opened. Without `in_arrays`, those of records stay text.
    """
    holder = [value]
    if is_table(value):
        holder = [from_table(value, text)]
    elif isinstance(value, dict) and value.get("type") == "data":  # SvelteKit
        for node in objects_in(value.get("nodes")):
            if is_table(node.get("data")):
                node["data"] = from_table(node["data"])
    is_changed = False
    if any(mark in text for mark in (*_CACHE_ROOTS, '"included"')):
        for _, whole in list(containers(holder)):
            if isinstance(whole, dict):
                is_changed |= _link_cache(whole) or _link_included(whole)
    if quotings < _MAX_QUOTINGS and (not in_arrays or any(mark in text for mark in _QUOTED)):
        quoted = [
            (whole, key, part.strip())
            for _, whole in containers(holder, (dict, list) if in_arrays else (dict,))
            for key, part in parts_of(whole)
            if isinstance(part, str) and _OPENING.match(part) and _HOLDS_A_LIST.search(part)
        ]
        for whole, key, part in quoted:
            with suppress(PageError):
                inner, end = json_at(part)
                if end == len(part):
                    whole[key] = plain(inner, part, in_arrays=in_arrays, quotings=quotings + 1)
                    is_changed = True
    return bounded(holder[0]) if is_changed else holder[0]


def _link_cache(cache: dict[str, Json]) -> bool:
    """Turn a cache of Apollo or Relay into the answers that it was made from."""
    root = next((cache[key] for key in _CACHE_ROOTS if isinstance(cache.get(key), dict)), None)
    if root is None:
        return False
    unused = dict(cache)

    def entity(key: Json) -> Json:
        if not isinstance(key, str):
            return None
        unused.pop(key, None)
        return cache.get(key)

    for whole in [whole for _, whole in containers(cache) if whole is not cache]:
        for key, part in parts_of(whole):
            if not isinstance(part, dict) or part is cache:
                continue
            if "__ref" in part or (part.get("type") == "id" and "generated" in part):
                whole[key] = entity(part.get("__ref") or part.get("id"))
            elif isinstance(part.get("__refs"), list):
                whole[key] = [entity(one) for one in part["__refs"]]
            elif part.get("type") == "json" and "json" in part:
                whole[key] = part["json"]
        if isinstance(whole, dict) and "(" in "".join(whole):
            _drop_arguments(whole)
    cache.clear()
    for part in objects_in(list(unused.values())):
        if part is not root:
            cache.setdefault(_name(part.get("__typename")), []).append(part)
    cache.update(root)
    return True


def _name(value: Json) -> str:
    return value if isinstance(value, str) else ""


def _drop_arguments(entity: dict[str, Json]) -> None:
    """`search({"page":2})` is `search`, as on the other pages. A second one is `search 2`."""
    fields, times = list(entity.items()), dict[str, int]()
    entity.clear()
    for key, part in fields:
        name = key.partition("(")[0].partition(":{")[0]
        times[name] = times.get(name, 0) + 1
        entity[name if times[name] == 1 else f"{name} {times[name]}"] = part


def _link_included(answer: dict[str, Json]) -> bool:
    """Give the relationships of JSON:API the fields of the resources that they name."""
    included = [one for one in objects_in(answer.get("included")) if "type" in one and "id" in one]
    by_id = {_identity(one): one for one in included}
    is_linked = False
    for resource in (*objects_in(answer.get("data")), *included) if included else ():
        for relationships in objects_in(resource.get("relationships")):
            for relationship in objects_in(list(relationships.values())):
                for link in objects_in(relationship.get("data")):
                    if len(other := by_id.get(_identity(link), {})) in range(1, 10):
                        link.update(other)
                        is_linked = True
    if is_linked and isinstance(answer.get("data"), list):
        del answer["included"]
    return is_linked


def _identity(resource: dict[str, Json]) -> tuple[str, str]:
    key = resource.get("id")
    return _name(resource.get("type")), str(key) if isinstance(key, int) else _name(key)


def linked_things(value: Json) -> list[dict[str, Json]]:
    """The things of JSON-LD, out of their graph, and with those that they name by `@id`."""
    things = [one for top in objects_in(value) for one in objects_in(top.get("@graph", top))]
    by_id = {_name(thing.get("@id")): thing for thing in things if len(thing) > 2}
    by_id.pop("", None)
    for _, whole in list(containers(things)) if by_id else ():
        for key, part in parts_of(whole):
            if isinstance(part, dict) and part.keys() <= {"@id", "@type"}:
                whole[key] = by_id.get(_name(part.get("@id")), part)
    return objects_in(bounded(things) if by_id else things)
