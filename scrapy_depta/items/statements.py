"""A value that a response states for machines, and whether it is one or only holds its place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from harvest_core.details.marked import TITLES
from harvest_core.page.words import to_words
from scrapy_depta.fields.candidates import Name

_BLANK = re.compile(
    r"(?i)[\W_]*|n/?a|null|none|nil|undefined|nan|unknown|not (?:set|specified|applicable)"
    r"|does not apply|\[object \w+\]|array|0{4}[-0: T]*|0001-01-01.*|1970-01-01T00:00.*"
    r"|PT?0+[MS]|\{\{.*\}\}|\$\{.*\}|%%?\w+%%?|<%.*%>|\$[a-z_]{3,}|https?:/*(?:null|undefined)?"
)
_ZERO = re.compile(r"(?:[A-Z]{3} )?0+(?:[.,]0+)?(?: per \w+)?|-1")
#: Of these, zero is what a template writes for none.
_NEVER_ZERO = re.compile(
    r"\b(?:rating(?! count)|gtin\d*|ean|isbn|upc|mpn|sku|id|salary|weight|year|latitude|longitude"
    r"|(?:list|old|compare at|was|regular) price)\b(?!.*count)"
)
_STAMP = re.compile(r"(?P<year>[12]\d{3})[-/]\d\d[-/]\d\d(?:[T ](?P<time>\d\d:\d\d))?")
_MOMENTS = {
    "time": re.compile(r"(?i)^(?:start|end)"),
    "year": re.compile(r"(?i)publi(?:shed|cation)|release"),
}


class Statement(NamedTuple):
    source: str
    values: Sequence[Any]  # several are a list
    names: Sequence[Name]
    cues: Mapping[str, float] = {}
    kind: str = ""  # if its name and value do not tell


def with_moments(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Machines get one stamp where readers get an hour to start at, or a year of release."""
    for whole in statements:
        yield whole
        name = whole.names[0]
        if len(whole.values) == 1 and (stamp := _STAMP.match(str(whole.values[0]))):
            for part, named in _MOMENTS.items():
                if (found := named.search(name.text)) and stamp[part] not in (None, "00:00"):
                    names = [name._replace(text=f"{found[0].lower()} {part}")]
                    source = f"{whole.source} {part}"
                    yield whole._replace(source=source, values=[stamp[part]], names=names)


def is_placeholder(value: Any, name: str) -> bool:
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return value is None
    text = str(value)
    if _ZERO.fullmatch(text) and _NEVER_ZERO.search(to_words(name)):
        return True
    # A film may be called "Unknown", and "££" is a range of prices.
    is_meant = (name in TITLES and text.isalpha()) or re.fullmatch("[$€£¥₹]{1,4}", text)
    return bool(_BLANK.fullmatch(text)) and not is_meant
