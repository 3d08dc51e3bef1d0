"""Column names from the keys of data: as short as they can be without misleading."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from harvest_core.page.words import (
    MAX_NAME_LENGTH,
    mentions,
    slug,
    to_words,
    unique_name,
    word_set,
    words_of,
)
from scrapy_depta.data.fields import EACH, WRAPPERS, Leaf
from scrapy_depta.data.kinds import IMAGE_WORDS, LINK_WORDS, VARIANT_WORDS
from scrapy_depta.fields.names.lexicon import entry_of, terms_of

#: Keys for what an object is called, or is worth, the likeliest first.
LABELS = ("name", "display_name", "title", "label", "text", "plain_text", "simple_text", "value")
_ITSELF = frozenset([*LABELS, "rendered", "amount", "url", "href", "src", "uri", "content"])
#: Keys that mean little without the key above them.
_VAGUE = _ITSELF | word_set(
    "id type kind link count total min max average code start end from to x y key slug status "
    "description display default full line number date time day month year seconds unit values "
    "raw formatted numeric primary short long size width height length plus minus"
)
_PADDING = re.compile(r"(?:_(?:simple_text|text|string|for_display|display|formatted|list))+$")
_ACRONYM = re.compile(r"(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[A-Z][A-Za-z])")


@lru_cache(maxsize=4096)
def snake(key: str) -> str:
    key = {"+": "plus ", "-": "minus "}.get(key[:1], "") + key if key[1:].isdigit() else key
    return slug(to_words(_ACRONYM.sub(" ", key))) or "value"


def path_of(leaf: Leaf) -> tuple[str, ...]:
    """The keys that mean something, in snake case."""
    *above, last = [key for key in leaf.keys if key != EACH] or ["value"]
    kept = [key for key in above if key.lower() not in WRAPPERS]
    if not kept and last in ("rendered", "value"):
        kept = above[-1:]
    return tuple(map(snake, (*kept, last)))


def name_leaves(new: Sequence[Leaf], every: Collection[Leaf], taken: Collection[str]) -> list[str]:
    """Where two would share a name, the one that lies deeper gives way."""
    # An object with an id or a name is another thing: the seller's rating is not the record's.
    things = {path[:-1] for path in map(path_of, every) if path[-1] in ("id", "name", "login")}
    sizes = Counter(path_of(leaf)[:-1] for leaf in new)
    options = {leaf.field: _names(leaf, things, sizes) for leaf in new}
    wishes = Counter(its[0] for its in options.values())
    names, used = {}, set(taken)
    for leaf in sorted(new, key=lambda leaf: (len(path_of(leaf)), len(leaf.keys))):
        its = options[leaf.field]
        is_disputed = wishes[its[0]] > 1 and len(path_of(leaf)) > 1
        free = [name for name in its[is_disputed:] if name not in used]
        names[leaf.field] = free[0] if free else unique_name(its[-1], used)
        used.add(names[leaf.field])
    return [names[leaf.field] for leaf in new]


def without_padding(names: Sequence[str]) -> list[str]:
    """`title` for `title_text`, and `labels` for `labels_list_list`, where those are free."""
    used, plain = set(names), []
    for name in names:
        short = "_".join(dict.fromkeys(_PADDING.sub("", name).split("_")))
        entry = entry_of(terms_of(tuple(short.split("_"))))
        # The text of a link, an image or an id is not the thing.
        is_same = entry is not None and entry.name not in ("link", "image", "id")
        plain.append(short if is_same and short not in used else name)
        used.add(plain[-1])
    return plain


def _names(
    leaf: Leaf, things: Collection[tuple[str, ...]], sizes: Counter[tuple[str, ...]]
) -> list[str]:
    """Shortest first."""
    whole = path = path_of(leaf)
    is_named = path[-1] in ("name", "title") and EACH not in leaf.keys and sizes[path[:-1]] > 1
    while len(path) > 1 and _adds_nothing(path, is_alone=sizes[path[:-1]] < 2) and not is_named:
        path = path[:-1]
    is_vague = path[-1] in _VAGUE or all(w in _VAGUE or len(w) < 3 for w in path[-1].split("_"))
    owner = next((n for n in range(len(path) - 1, 0, -1) if path[:n] in things), 0)
    start = len(path) - 1 - (is_vague or EACH in leaf.keys[-2:])
    if path[-1] == "price" and EACH in leaf.keys:  # the first offer's is the record's
        start, owner = len(path) - 1, 0
    start = max(min(start, owner - 1) if owner else start, 0)
    paths = [path[n:] for n in range(start, -1, -1)]
    every_key = tuple(snake(key) for key in leaf.keys if key != EACH)
    return [_joined(one) for one in (*paths, whole, every_key[-2:], every_key)]


def _adds_nothing(path: tuple[str, ...], *, is_alone: bool) -> bool:
    """Whether the last key can go: `brand/name`, `tags/tag`, `image/large/url`."""
    if VARIANT_WORDS.issuperset(words_of(path[-1])) and mentions(path[:-1], IMAGE_WORDS):
        return True
    is_itself = path[-1] in _ITSELF and (is_alone or path[-1] not in LINK_WORDS)
    return is_itself or path[-2] == f"{path[-1]}s"


def _joined(path: Sequence[str]) -> str:
    words = [word for key in path for word in key.split("_")]
    words = list(dict.fromkeys(words)) if len(path) > 1 else words
    while len(words) > 1 and len("_".join(words)) > MAX_NAME_LENGTH:
        del words[0]
    return "_".join(words) or "value"
