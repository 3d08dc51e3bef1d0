"""The fields of data that are no columns.

Plumbing is always left out. Where a table would still be wide, so are the lesser details of the
things that a record names. What is left out for being constant or a copy returns once it is not.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from harvest_core.page.words import mentions, word_set, words_of
from harvest_core.secrets import is_secret_name, may_be_token
from scrapy_depta.data.fields import EACH, Leaf
from scrapy_depta.data.kinds import ID_WORDS, IMAGE_WORDS, SIZES, VARIANT_WORDS
from scrapy_depta.data.names import LABELS, path_of, snake
from scrapy_depta.records.columns import Omission, as_example
from scrapy_depta.records.fields import Field

WIDE = 15
_UNWANTED = Omission(is_unwanted=True)
_MIN_VARIETY, _LONG = 3, 12  # fewer values, and short ones, are equal by chance

_MACHINE_WORDS = word_set(
    "hash etag checksum signature cursor token tracking blurhash analytics beacon impression"
)
_MONEY_WORDS = word_set("price currency")
_SCORE_WORDS = word_set("score relevance relevancy")
_ENCODED = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z\d+/=%_-]{64,}|data:\w+/\S+")
_OF_AN_API = re.compile(r"//api[.-]|/(?:api|wp-json|jsonapi|graphql)/|\{[/?]")
_A_FILE = re.compile(r"(?i)download|\.(?!json)[a-z][a-z\d]{2,3}(?:\?|$)(?<!\.com)")
_COLOUR = re.compile(r"#[\da-fA-F]{3,8}")


class _Page(NamedTuple):
    leaves: Sequence[Leaf]  # those that are still in
    kept: Sequence[Leaf]
    kinds: Mapping[Field, str]
    own: Field | None


_Reasons = Iterator[tuple[Leaf, Omission]]


def left_out(
    new: Sequence[Leaf],
    kept: Sequence[Leaf],
    kinds: Mapping[Field, str],
    own: Field | None,
    returning: Collection[Field],
) -> dict[Field, Omission]:
    """Why some of the `new` fields are no columns, beside those that are `kept` already.

    Those that are `returning` were left out until this page.
    """
    page = _Page([*kept, *new], kept, kinds, own)
    omitted: dict[Field, Omission] = {}
    for step in (_plumbing, _image_variants, _pointers, _copies, *_IF_WIDE):
        if step in _IF_WIDE and len(page.leaves) <= WIDE:
            break
        spared = {own, *(leaf.field for leaf in kept), *(returning if step in _IF_WIDE else ())}
        omitted |= {leaf.field: reason for leaf, reason in step(page) if leaf.field not in spared}
        page = page._replace(leaves=[leaf for leaf in page.leaves if leaf.field not in omitted])
    return omitted


def still_holds(omission: Omission, leaf: Leaf, leaves: Mapping[Field, Leaf]) -> bool:
    if omission.copy_of:
        return omission.copy_of in leaves and leaves[omission.copy_of].texts == leaf.texts
    return omission.is_unwanted or {as_example(t) for t in leaf.texts} <= {"", omission.text}


def _constant(leaf: Leaf) -> Omission:
    return Omission(text=as_example(max(leaf.texts)))


def _plumbing(page: _Page) -> _Reasons:
    for leaf in page.leaves:
        if leaf.keys[-1].startswith(("@", "$", "_")) and leaf.variety == 1:
            yield leaf, _constant(leaf)
        elif _is_for_machines(leaf, page.kinds[leaf.field], has_id=page.own is not None):
            yield leaf, _UNWANTED


def _is_for_machines(leaf: Leaf, kind: str, *, has_id: bool) -> bool:
    """Where records have no id, a hash or an API's address may be all that tells them apart."""
    key, sample = leaf.keys[-1], leaf.values[:20]
    if not all(isinstance(value, str) for value in sample):
        is_score = mentions([key], _SCORE_WORDS) and (key[0] in "_@" or _is_relevance(leaf.values))
        return is_score or key in ("_version", "_version_")
    is_named = mentions(leaf.keys, _MACHINE_WORDS) or is_secret_name(key)
    is_spare = has_id or _is_nested(leaf)
    if kind == "link":
        is_self = mentions([key], word_set("self related")) or "_links" in leaf.keys
        is_api = all(_OF_AN_API.search(text) and not _A_FILE.search(text) for text in sample)
        return is_spare and (is_api or is_named or (is_self and "html" not in key))
    if is_named and not mentions([key], word_set("number code")):
        is_opaque = all(may_be_token(text) or text.endswith("=") for text in sample)
        return "cursor" in key.lower() or (is_opaque and (is_spare or "hash" not in key.lower()))
    return all(map(_ENCODED.fullmatch, sample))


def _is_relevance(values: list[object]) -> bool:
    """It orders the list, and has more decimals than anyone would show."""
    numbers = [value for value in values if isinstance(value, float)]
    is_ordered = all(one >= other for one, other in pairwise(numbers))
    return is_ordered and 2 * sum(round(one, 4) != one for one in numbers) > len(values)


def _image_variants(page: _Page) -> _Reasons:
    """The other sizes of a picture, and its measures."""
    families: defaultdict[frozenset[str], list[Leaf]] = defaultdict(list)
    for leaf in page.leaves:
        if page.kinds[leaf.field] == "image":
            words = {word for key in path_of(leaf) for word in words_of(key)} - VARIANT_WORDS
            families[frozenset(word.removesuffix("s") for word in words)].append(leaf)
    for family in families.values():
        family.sort(key=lambda leaf: (leaf not in page.kept, -leaf.filled, _smallness(leaf)))
        yield from ((leaf, _UNWANTED) for leaf in family[1:])
    holders = {leaf.keys[:-1] for family in families.values() for leaf in family}
    for leaf in page.leaves:
        is_of_image = leaf.keys[:-1] in holders and mentions(leaf.keys[:-1], IMAGE_WORDS)
        if is_of_image and page.kinds[leaf.field] == "text" and " " not in str(leaf.values[0]):
            yield leaf, _UNWANTED


def _smallness(leaf: Leaf) -> int:
    words = {word for key in leaf.keys for word in words_of(key)}
    unsized = len(SIZES) + bool(words & {"thumbnail", "thumb", "small", "preview"})
    return next((n for n, size in enumerate(SIZES) if size in words), unsized)


def _lists_of_objects(page: _Page) -> Iterator[tuple[list[Leaf], Leaf | None]]:
    """The fields of each one's members, and that which names them."""
    lists: defaultdict[tuple[str, ...], list[Leaf]] = defaultdict(list)
    for leaf in page.leaves:
        if EACH in leaf.keys:
            lists[leaf.keys[: leaf.keys.index(EACH)]].append(leaf)
    for keys, leaves in lists.items():
        leaves.sort(key=lambda leaf: (leaf.keys.count(EACH), len(path_of(leaf))))
        texts = [leaf for leaf in leaves if isinstance(leaf.values[0], str)]
        near = [leaf for leaf in texts if len(path_of(leaf)) == len(path_of(texts[0]))]
        names = (*LABELS, snake(keys[-1]).removesuffix("s"))
        labels = (x for its in (near, texts[:3]) for n in names for x in its if path_of(x)[-1] == n)
        yield leaves, next(labels, None)


def _is_reference(leaf: Leaf, page: _Page) -> bool:
    if page.kinds[leaf.field] == "link":
        return not _A_FILE.search(str(leaf.values[0]))
    return mentions(leaf.keys[-1:], ID_WORDS - {"sku"} | {"slug"})


def _pointers(page: _Page) -> _Reasons:
    """The ids and addresses of members that have their names in a column."""
    for leaves, label in _lists_of_objects(page):
        yield from ((leaf, _UNWANTED) for leaf in leaves if label and _is_reference(leaf, page))


def _copies(page: _Page) -> _Reasons:
    def distance(leaf: Leaf) -> tuple[object, ...]:
        path, is_text = path_of(leaf), isinstance(leaf.values[0], str)
        is_odd = path[-1] not in ("title", "name", "price", "url")
        return leaf not in page.kept, leaf.field != page.own, len(path), is_text, is_odd

    originals: dict[tuple[str, ...], Leaf] = {}
    for leaf in sorted(page.leaves, key=distance):
        original = originals.setdefault(leaf.texts, leaf)
        is_sure = leaf.variety >= _MIN_VARIETY or len(max(leaf.texts)) > _LONG
        if original is not leaf and is_sure:
            yield leaf, Omission(copy_of=original.field)


def _is_nested(leaf: Leaf) -> bool:
    return len(path_of(leaf)) > 1


def _is_chief(leaf: Leaf, page: _Page) -> bool:
    return page.kinds[leaf.field] == "image" or mentions(leaf.keys[-1:], _MONEY_WORDS)


def _idle(page: _Page) -> _Reasons:
    """A flag that is never set, or a nested value that is always the same."""
    for leaf in page.leaves:
        path = path_of(leaf)
        is_minor = len(path) > 1 + (_is_chief(leaf, page) or path[-1] in LABELS)
        is_constant = leaf.variety == 1 and len(leaf.cells) >= _MIN_VARIETY
        if is_constant and (is_minor or not any(leaf.values)):
            yield leaf, _constant(leaf)


def _details(page: _Page) -> _Reasons:
    """What a list's members have besides a name, a price and a picture."""
    for leaves, label in _lists_of_objects(page):
        named = [label] if label else [x for x in leaves if not _is_reference(x, page)][:3]
        for leaf in leaves:
            if leaf not in named and (leaf.keys.count(EACH) > 1 or not _is_chief(leaf, page)):
                yield leaf, _UNWANTED


def _remote(page: _Page) -> _Reasons:
    """The ids and addresses of other things than the record, and the colours to draw it in."""
    for leaf in page.leaves:
        is_its_own = leaf.variety == len(leaf.cells) and EACH not in leaf.keys
        is_remote = _is_nested(leaf) and _is_reference(leaf, page) and not is_its_own
        if is_remote or (_is_nested(leaf) and _COLOUR.fullmatch(str(leaf.values[0]))):
            yield leaf, _UNWANTED


def _rewordings(page: _Page) -> _Reasons:
    """What is said of a picture, and nested text that only dresses up another field."""
    telling = [x for x in page.leaves if x.variety >= _MIN_VARIETY and len(x.texts[0]) > _LONG]
    for leaf in page.leaves:
        if _is_nested(leaf) and page.kinds[leaf.field] == "text":
            is_caption = mentions(leaf.keys[:-1], IMAGE_WORDS)
            if is_caption or any(_dresses_up(leaf, other) for other in telling):
                yield leaf, _UNWANTED


def _dresses_up(leaf: Leaf, other: Leaf) -> bool:
    pairs = zip(leaf.texts, other.texts, strict=True)
    is_above = len(other.keys) < len(leaf.keys)
    return is_above and all(
        its and its in own and len(own) < 4 * len(its) + 80 for own, its in pairs
    )


def _far(page: _Page) -> _Reasons:
    """Fields of the things that other things name, unless most records have them."""
    for leaf in page.leaves:
        path = path_of(leaf)
        depth = len([key for key in path if key not in LABELS])
        is_far = depth > 2 and 2 * leaf.filled < len(leaf.cells)
        is_far |= depth > 3 and page.kinds[leaf.field] == "text" and path[-1] not in LABELS
        if is_far and not mentions(path, _MONEY_WORDS):
            yield leaf, _UNWANTED


def _further_images(page: _Page) -> _Reasons:
    images = [leaf for leaf in page.leaves if page.kinds[leaf.field] == "image"]
    images.sort(key=lambda leaf: (-leaf.variety, len(path_of(leaf))))
    yield from ((leaf, _UNWANTED) for leaf in images[1:] if _is_nested(leaf))


_IF_WIDE = (_idle, _details, _remote, _rewordings, _far, _further_images)
