"""Known items, and finding them on a page at a cost that does not grow with their number."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from harvest_core.page.folding import fold

from .page import Page
from .text import Key
from .wording import Folded

MIN_VALUES = 2
"""One value alone relates to nothing."""
PREFIX_STEP = 4
MAX_FILED_LENGTH = 32
CHARACTERS_PER_SEED = 300
"""A longer seed counts as several in the size of the index."""


@dataclass(frozen=True)
class Seed:
    values: tuple[str, ...]
    """Empty where a field's value is not known."""
    trust: float = 1.0
    given: bool = True
    """Given by the user, as opposed to learnt."""

    @cached_property
    def key(self) -> Key:
        return tuple(map(fold, self.values))


@dataclass(frozen=True)
class Relation:
    """What the user asks for: the fields, and examples."""

    fields: tuple[str, ...]
    seeds: tuple[Seed, ...]

    @cached_property
    def naming_field(self) -> int:
        """The field that best names an item: never blank, in words, varied, and early."""

        def rank(field: int) -> tuple[bool, bool, int]:
            values = [seed.key[field] for seed in self.seeds]
            text = "".join(values)
            return all(values), 2 * sum(map(str.isalpha, text)) > len(text), len(set(values) - {""})

        return max(range(len(self.fields)), key=rank, default=0)


@dataclass(frozen=True)
class Lesson:
    """A page on which every value of a seed stands."""

    page: Page
    seed: Seed
    subject: bool
    """Whether the page's headline names the seed."""


def stands_on(page: Page | Folded, key: Sequence[str]) -> bool:
    return all(page.has(value) for value in key if value)


class SeedIndex:
    """Files each seed under the start of its rarest value, in a trie that is kept as a set.

    From each word of a page the search goes on only while some value starts that way.
    """

    def __init__(self) -> None:
        self.size = 0
        self._filed: dict[str, list[Key]] = {}
        self._prefixes: set[str] = set()
        self._unfiled: list[Key] = []

    def add(self, key: Key) -> None:
        """It is filed when next a page is searched, by when its own page has freed its memory."""
        self.size += 1 + sum(map(len, key)) // CHARACTERS_PER_SEED
        self._unfiled.append(key)

    def _file(self, key: Key) -> None:
        # A short value, such as a year, stands on many pages by chance.
        starts = (value[:MAX_FILED_LENGTH] for value in key if value)
        value = min(starts, key=lambda v: (len(self._filed.get(v, ())) + 1) / len(v) ** 2)
        self._filed.setdefault(value, []).append(key)
        self._prefixes.update(value[:end] for end in range(0, len(value) + 1, PREFIX_STEP))

    def on(self, page: Folded, read: Iterable[str]) -> list[Key]:
        """The seeds on a page, but for those filed under a value that has been read there."""
        for key in self._unfiled:
            self._file(key)
        self._unfiled.clear()
        done = {value[:MAX_FILED_LENGTH] for value in read}
        values = dict.fromkeys(value for value in self._values_on(page) if value not in done)
        return [key for value in values for key in self._filed[value] if stands_on(page, key)]

    def _values_on(self, page: Folded) -> Iterator[str]:
        folded, boundaries = page.text, page.boundaries
        for first, start in enumerate(boundaries):
            for last in range(first + 1, len(boundaries)):
                text = folded[start : boundaries[last]][:MAX_FILED_LENGTH]
                if text[: len(text) - len(text) % PREFIX_STEP] not in self._prefixes:
                    break
                if text in self._filed:
                    yield text
                if len(text) == MAX_FILED_LENGTH:
                    break
