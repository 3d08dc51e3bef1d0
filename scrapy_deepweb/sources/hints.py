"""What a user can say about a form, to overrule what is guessed from its markup."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from harvest_core.errors import HintError, check_names
from scrapy_depta.tables.hints import Hint

KINDS = ("choice", "text", "sort", "page_size", "ignore")
RANGE_KINDS = ("range", "dates")
AS_GIVEN = "+"
"""Before a name in `fixed`: send it unchecked, even if the form has no such input or option."""
PAIR = ".."
_NEXT_PAIR = re.compile(r"\n|&(?=[^&=\s]+=)")


@dataclass(frozen=True)
class Hints:
    """Build it with `read`, which checks each part. Controls go by their inputs' names."""

    form: str = ""
    button: str = ""
    fixed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    any_values: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    cap: int | None = None
    key: str = ""
    containing: str = ""
    example: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, **given: object) -> Hints:
        """From typed values or their string forms. None is the same as leaving a hint out."""
        check_names("hints", given, HINT_NAMES, "hint")
        hints = cls(
            form=_text("form", given.get("form")),
            button=_text("button", given.get("button")),
            fixed=_several("fixed", given.get("fixed")),
            kinds={n: _kind(n, kind) for n, kind in _single("kinds", given.get("kinds")).items()},
            any_values=_single("any_values", given.get("any_values")),
            options=_several("options", given.get("options"), separator=","),
            cap=_cap(given.get("cap")),
            key=_text("key", given.get("key")),
            containing=_text("containing", given.get("containing")),
            example=_single("example", given.get("example")),
        )
        Hint(hints.containing, hints.example)  # which checks them
        return hints

    def to_dict(self) -> dict[str, Any]:
        """The hints that are set, as data for JSON that `read` takes back."""
        data: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return {name: value for name, value in data.items() if value}

    @property
    def named(self) -> set[str]:
        """The controls that any hint is about."""
        return {*self.fixed, *self.kinds, *self.any_values, *self.options}

    def check_controls(self, names: Collection[str], hidden: Collection[str] = ()) -> None:
        """Refuse a hint about a control that is not among `names`."""
        checked = [name for name in self.fixed if not name.startswith(AS_GIVEN)]
        check_names("fixed", checked, [*names, *hidden], "field")
        ends = [end for n in self.kinds for end in ([n] if n in names else n.split(PAIR))]
        check_names("kinds", ends, names, "field")
        check_names("any_values", self.any_values, names, "field")
        check_names("options", self.options, names, "field")


HINT_NAMES = tuple(part.name for part in fields(Hints))


def _text(hint: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Collection) and not isinstance(value, str):
        raise HintError(f"{hint} must be one piece of text, not {value!r}")
    return str(value).strip()


def _cap(value: object) -> int | None:
    text = _text("cap", value)
    if text and not (text.isdecimal() and int(text)):
        raise HintError(f"cap must be a whole number, 1 or more, not {value!r}")
    return int(text) if text else None


def _kind(name: str, text: str) -> str:
    kind, _, date_format = text.partition(" ")
    kind = kind.lower()
    if PAIR not in name and kind in RANGE_KINDS:
        raise HintError(f"kinds: name both inputs of a range, as in min{PAIR}max={kind}")
    check_names("kinds", [kind], (*RANGE_KINDS, "ignore") if PAIR in name else KINDS, "kind")
    if date_format and (kind != "dates" or "%" not in date_format):
        raise HintError(f"kinds: only dates take a format, as in 'dates %d.%m.%Y', not {text!r}")
    return f"{kind} {date_format}".strip()


def _single(hint: str, value: object) -> dict[str, str]:
    found = _several(hint, value)
    for name, values in found.items():
        if len(values) != 1:
            raise HintError(f"{hint}: give {name!r} one value, not {len(values)}")
    return {name: values[0] for name, values in found.items()}


def _several(hint: str, value: object, separator: str = "") -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for name, given in _pairs(hint, value):
        if isinstance(given, str) and separator:
            given = given.split(separator)
        values = given if isinstance(given, list | tuple | range) else [given]
        texts = (_text(f"{hint}: {name}", one) for one in values)
        found[name] = tuple(dict.fromkeys((*found.get(name, ()), *texts)))
    return found


def _pairs(hint: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        yield from ((str(name), given) for name, given in value.items())
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _pairs(hint, part)
    elif isinstance(value, str) and value.lstrip().startswith(("{", '["')):
        try:
            data = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise HintError(f"{hint} is not valid JSON: {error}") from None
        yield from _pairs(hint, data)
    elif value is not None:
        for pair in filter(str.strip, _NEXT_PAIR.split(str(value))):
            name, equals, given = pair.partition("=")
            if not equals or not name.strip():
                raise HintError(f"{hint} must be NAME=VALUE or a JSON object, not {pair!r}")
            yield name.strip(), given
