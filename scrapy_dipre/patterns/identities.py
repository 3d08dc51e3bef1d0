"""Telling apart items whose values differ only in signs, which `id_of_values` leaves out.

The item without the sign has the plain id. So has one with it, as long as it has no such twin.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from harvest_core.page.urls import kind_by_url, site_of
from harvest_core.rows.identity import id_of_values

from .patterns import Reading
from .store import Found, Store

_SIGN = re.compile(r"[-−+±⁺⁻♀♂♯♭](?:(?<=\w\+)\+*|(?<=\w[-−])(?!\S)|(?<![-−+]))")
"""No site leaves these out of a name. With the sign first, the expression scans far faster."""
_MARK = re.compile(r"""(?<=\d)[-/:](?=\d)|[^\w\s\u0300-\u036f.,;:'"‘’“”«»()\[\]®™©…·•|/–—-]""")
"""Sites differ in these, but the like pages of one site do not."""


def _found_by(expression: re.Pattern[str], values: Iterable[str]) -> list[str]:
    return ["".join(expression.findall(value)) for value in values]


def _derived(plain_id: str, *signs: str) -> str:
    return hashlib.blake2b("\n".join([plain_id, *signs]).encode(), digest_size=12).hexdigest()


def has_signs(values: Iterable[str]) -> bool:
    return any(map(_SIGN.search, values))


def signed_id(values: Sequence[str]) -> str:
    """What an item is known by until it is released."""
    plain_id = id_of_values(values)
    return _derived(plain_id, *_found_by(_SIGN, values)) if has_signs(values) else plain_id


def release(store: Store, found: Found, naming: int, reading: Reading | None = None) -> str | None:
    """Give an item out under the plainest id that is free. None if it has been given before."""
    reading = reading or Reading(found.cells)
    values, key = reading.values, reading.key
    item_id = id_of_values(values) if has_signs(values) else found.id
    for telling in (_SIGN, _MARK, None):
        if store.release(
            found if item_id == found.id else replace(found, id=item_id), key, key[naming]
        ):
            return item_id
        holder = store.item(item_id)
        if not (telling and holder and _are_twins(found, holder)):
            break
        item_id = _derived(item_id, *_found_by(telling, values))
    return None


def _are_twins(found: Found, other: Found) -> bool:
    ours, theirs = Reading(found.cells).values, Reading(other.cells).values
    if ours == theirs:
        return False
    return _found_by(_SIGN, ours) != _found_by(_SIGN, theirs) or (
        _found_by(_MARK, ours) != _found_by(_MARK, theirs) and _kind(found.url) == _kind(other.url)
    )


@lru_cache(maxsize=256)
def _kind(url: str) -> tuple[str, str]:
    return site_of(url), kind_by_url(url)
