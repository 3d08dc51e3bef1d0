"""What a template keeps about each column, and about each field that it leaves out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, log
from statistics import fmean

from harvest_core.page.kinds import split_label
from harvest_core.secrets import looks_random, without_secrets
from scrapy_depta.records.fields import Field, Value, Values, as_folded, as_list, as_text

EXAMPLES = 6
EXAMPLE_LENGTH = 80
CLEARLY_NEARER = 0.3  # by `Column.distance`


@dataclass(frozen=True, kw_only=True)
class Column:
    """By `examples` and `learnt_as` a relearnt template knows it, also under the user's name."""

    name: str
    examples: tuple[str, ...] = ()
    kind: str  # "text", "link" or "image"
    holds: str = ""  # the usual kind of text, from page.kinds
    is_list: bool = False
    label: str = ""  # taken off the front of each value
    learnt_as: str = ""
    sources: tuple[Field, ...]  # no record has more than one of them

    def read(self, fields: Mapping[Field, Values], size: int) -> Values:
        found = [fields[source] for source in self.sources if source in fields]
        if not found:
            return [None] * size
        values = found[0]
        for others in found[1:]:
            values = [value or other for value, other in zip(values, others, strict=True)]
        if self.label:
            values = [without_label(value, self.label) for value in values]
        if self.is_list:
            return [[value] if isinstance(value, str) else value for value in values]
        if self.kind == "text" and list in map(type, values):  # paragraphs
            return ["\n".join(value) if isinstance(value, list) else value for value in values]
        return values

    def distance(self, values: Values) -> float:
        """How unlike its examples the values are, in their lengths and their numbers of words."""
        texts = [as_example(as_text(value)) for value in values if value]
        if not texts or not self.examples:
            return inf
        if 2 * len(set(self.examples).intersection(texts)) > len(set(self.examples)):
            return 0.0
        sizes = zip(_sizes(self.examples), _sizes(texts), strict=True)
        return sum(abs(log(own / other)) for own, other in sizes)


def as_example(text: str) -> str:
    return storable(text)[:EXAMPLE_LENGTH]


def storable(text: str) -> str:
    """A template outlives the visit, so it keeps no link with what may be the visit's token."""
    is_address = text.startswith(("http://", "https://", "file://"))
    return without_secrets(text, looks_random) if is_address else text


def _sizes(texts: Sequence[str]) -> tuple[float, float]:
    return fmean(map(len, texts)), fmean([text.count(" ") + 1 for text in texts])


def without_label(value: Value, label: str) -> Value:
    if not isinstance(value, str):
        return value
    found, rest = split_label(value)
    return (rest or None) if found == label else value


@dataclass(frozen=True)
class Omission:
    """Why a field is no column. It becomes one on the first page where the reason fails."""

    is_unwanted: bool = False  # whatever its values: the user removed it, or it rewords another
    text: str = ""  # a label, a button or an icon, the same in every record
    copy_of: Field | None = None

    def holds(self, values: Values, fields: Mapping[Field, Values]) -> bool:
        if self.is_unwanted:
            return True
        if self.copy_of is None:
            text = self.text
            if values.count(text) + values.count(None) == len(values):
                return True
            first = next(filter(None, values), None)
            if isinstance(first, str) and storable(first) == text:
                text = first
            return all(
                not v or v == text or set(as_list(v)) == {text} or v in (text + "s", text[:-1])
                for v in values
            )
        original = fields.get(self.copy_of)
        return original is not None and (values == original or is_copy(values, original))


def is_copy(values: Values, original: Values) -> bool:
    """Whether each value stands in the original, give or take punctuation."""
    return all(
        not value or value == other or (other and as_folded(value) in as_folded(other))
        for value, other in zip(values, original, strict=True)
    )
