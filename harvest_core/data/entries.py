"""From the entries of a list to its records: wrappers opened, and other kinds left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from harvest_core.data.spots import Steps, spread
from harvest_core.data.values import Json
from harvest_core.page.words import word_set, words_of

Record = dict[str, Json]
MAX_KINDS, MAX_WRAPPERS, MAX_LEAVES, MAX_KEYS = 6, 4, 60, 40

_WRAPPERS = word_set("node item _source attributes properties fields data document resource")
# These tell where an entry stands in one answer, and nothing of the record.
_BOOKKEEPING = word_set("cursor position index _score _index sort highlight highlights")
_KIND_KEYS = ("__typename", "@type", "type", "kind", "_type", "itemType", "item_type", "cardType")
_AD_WORDS = word_set("ad ads advert advertisement advertising banner placeholder")
_WITH_AD_WORDS = _AD_WORDS | word_set("is native display slot unit item card tile sponsored promo")


def leaves(record: Record) -> dict[Steps, Json]:
    """Its first values by place. Lists of objects are records in their own right, and left out."""
    found: dict[Steps, Json] = {}
    parts: list[tuple[Steps, Record]] = [((), record)]
    for steps, whole in islice(parts, MAX_LEAVES // 2):
        for key, part in islice(whole.items(), 4 * MAX_LEAVES):
            if type(part) is list:
                if _are_pairs(part):
                    parts.append(((*steps, key), dict(map(_pair, part[:MAX_LEAVES]))))
                    continue
                part = part[0] if part and (len(part) == 1 or type(part[0]) is str) else None
            if type(part) is dict:
                parts.append(((*steps, key), part))
            elif part and part is not True and type(part) is not list:
                found[(*steps, key)] = part
        if len(found) > MAX_LEAVES:
            break
    return found


def varying(records: Sequence[Record]) -> dict[Steps, list[Json]]:
    """The columns that tell the records apart; of a lone record, all."""
    columns: dict[Steps, list[Json]] = {}
    for record in records:
        for steps, value in leaves(record).items():
            columns.setdefault(steps, []).append(value)
    return {
        steps: values
        for steps, values in columns.items()
        if len(records) == 1 or (len(values) * 2 >= len(records) and len(set(values)) > 1)
    }


def kinds_among(entries: list[Json]) -> Iterator[tuple[Steps, Steps]]:
    """For each kind of record, the keys through its wrappers and the keys that most have."""
    rest = [one for one in spread(entries, 400) if isinstance(one, dict) and one]
    earlier: list[Record] = []
    for _ in range(MAX_KINDS):
        if not rest:
            return
        shapes = Counter(map(tuple, rest))
        usual = set(max(shapes, key=lambda keys: shapes[keys] * min(len(keys), 8) ** 0.5))
        alike = [one for one in rest if len(usual & one.keys()) * 2 > min(len(usual), len(one))]
        if 4 * len(alike) < len(rest) and not earlier and not any(map(_label, rest)):
            # Each has fields of its own, and what they have in common is the kind.
            alike = rest if usual.intersection(*rest) else alike
        inner: Steps = ()
        while len(inner) < MAX_WRAPPERS and (wrapper := _wrapper(spread(alike, 6))):
            alike = [one[wrapper] for one in alike if isinstance(one.get(wrapper), dict)]
            inner += (wrapper,)
        counts = Counter(key for one in spread(alike, 40) for key in one)
        least = len(spread(alike, 40)) / 2
        keys = tuple(key for key, count in counts.items() if count >= least)[:MAX_KEYS]
        taken = set(of_kind([*rest, *earlier], inner, keys))
        if taken and max(taken) < len(rest):  # or it is no kind of its own
            yield inner, keys
            earlier.append(rest[min(taken)])
        rest = [one for n, one in enumerate(rest) if n not in taken and not one.keys() <= usual]


def of_kind(entries: Sequence[Json], inner: Steps, keys: Steps) -> list[int]:
    """The positions of the entries that are such records, however few fields they fill."""
    cores = {n: core for n, one in enumerate(entries) if (core := _core(one, inner))}
    usual = set(keys)
    typical = {
        n for n, core in cores.items() if len(usual & core.keys()) * 2 > max(len(usual), len(core))
    }
    if len(typical) < len(cores):
        known = usual.union(*(cores[n] for n in typical))
        labels = {_label(entries[n]) for n in typical}
        for n in cores.keys() - typical:
            shared, foreign = len(cores[n].keys() & known), len(cores[n].keys() - known)
            if labels and _label(entries[n]) not in {*labels, ""}:
                is_record = shared > max(2, foreign)
            else:
                is_record = shared > foreign or shared * 2 > len(usual)
            if not is_record:
                del cores[n]
    # Where most are called advertisements, they are what the site lists.
    real = [n for n in cores if not _is_advertisement(entries[n])]
    return real if len(real) * 2 >= len(cores) else list(cores)


def opened(entry: Record, inner: Steps) -> Record:
    """The record, with what its wrappers say beside it."""
    if not inner:
        return dict(entry)
    for wrapper in inner:
        outer, entry = entry, dict(entry[wrapper])
        for key, value in outer.items():
            if key == wrapper or key in _BOOKKEEPING:
                continue
            if key not in entry:
                entry[key] = value
            elif key not in _KIND_KEYS and isinstance(value, str | int) and entry[key] != value:
                entry.setdefault(f"entry_{key}", value)
    return entry


def _are_pairs(array: list[Json]) -> bool:
    return len(array) > 1 and all(
        type(one) is dict and len(one) == 2 and ("value" in one or "values" in one) for one in array
    )


def _pair(pair: Record) -> tuple[str, Json]:
    name, value = sorted(pair, key=lambda key: key in ("value", "values"))
    return str(pair[name])[:40], pair[value]


def _core(entry: Json, inner: Steps) -> Record | None:
    for wrapper in inner:
        entry = entry.get(wrapper) if isinstance(entry, dict) else None
    return entry if isinstance(entry, dict) else None


def _wrapper(entries: Sequence[Record]) -> str | None:
    """The key that holds the record, if the rest of an entry says next to nothing."""
    if not entries or len(entries[0]) > 12 or dict not in map(type, entries[0].values()):
        return None
    columns = varying(entries)
    inside = Counter(steps[0] for steps in columns if len(steps) > 1)
    inside = Counter({key: n for key, n in inside.items() if type(entries[0].get(key)) is dict})
    named = [key for key in inside if key in _WRAPPERS]
    if not inside:
        return None
    key = max(named or inside, key=inside.__getitem__)
    outside = [steps for steps in columns if steps[0] != key and steps[0] not in _BOOKKEEPING]
    if not named:
        is_in_all = all(type(one.get(key)) is dict for one in entries)
        return key if not outside or (len(outside) == 1 and inside[key] > 3 and is_in_all) else None
    has_own_name = any(steps in (("name",), ("title",)) for steps in outside)
    return None if has_own_name or sum(len(steps) == 1 for steps in outside) > 4 else key


def _label(entry: Record) -> str:
    for key in _KIND_KEYS:
        if key in entry and type(entry[key]) is str:
            return str(entry[key])
    return ""


def _is_advertisement(entry: Record) -> bool:
    if entry.get("isAd") is True or entry.get("is_ad") is True or entry.get("ad") is True:
        return True
    words = words_of(_label(entry)[:40])
    return bool(words) and not _AD_WORDS.isdisjoint(words) and _WITH_AD_WORDS.issuperset(words)
