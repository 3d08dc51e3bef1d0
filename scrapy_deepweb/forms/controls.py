"""What each widget of a search form is for, as far as its markup tells.

Guesses lean to the side that loses nothing. An "any" that is taken for an ordinary option merely
costs requests, and the planner notices the opposite mistake. Whatever the form opens with is
cleared, since defaults hide records, and a choice that cannot be cleared is asked with each option.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from typing import TypeAlias

from ..planning import Choice, Field, Option, Order, Range, Switch, Text
from . import vocabulary
from .widgets import Widget, to_words

ISO_DATE = "%Y-%m-%d"
_ANY_VALUES = frozenset({"*", "%", "all", "any"})
_SENTINELS = frozenset({"0", "-1", "none", "null"})
_DATE_PARTS = (("yyyy|jjjj|aaaa", "%Y"), ("mm", "%m"), ("dd|tt|jj", "%d"))

Values: TypeAlias = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class RangeInputs:
    low: str
    high: str
    date_format: str | None


@dataclass
class Controls:
    fields: list[Field] = field(default_factory=list)
    unfiltered: Values = field(default_factory=dict)
    """What to submit, by input name, for the broadest search."""
    ranges: dict[str, RangeInputs] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    """Inputs that are left blank and never used to narrow a search."""


def read_controls(widgets: Sequence[Widget]) -> Controls:
    controls = Controls()
    named = [widget for widget in widgets if widget.name]
    groups: dict[str, list[Widget]] = {}
    for widget in named:
        if widget.kind in ("select", "radio", "checkbox"):
            groups.setdefault(widget.name, []).append(widget)
    for group in groups.values():
        _read_group(group, controls)

    boxes = [widget for widget in named if widget.is_box]
    paired: set[str] = set()
    for low, high in pairwise(boxes):
        if low.name not in paired and _is_range(low, high):
            paired |= {low.name, high.name}
            _read_range(low, high, controls)
    for box in boxes:
        if box.name not in paired and box.element.get("readonly") is None:
            controls.unfiltered[box.name] = ("",)
            if box.kind in ("text", "search"):
                controls.fields.append(Text(box.name))
            else:
                controls.unused.append(box.name)
            paired.add(box.name)
    return controls


def _read_group(group: list[Widget], controls: Controls) -> None:
    first, name = group[0], group[0].name
    if first.kind == "checkbox" and len(group) == 1:
        controls.unfiltered[name] = ()
        controls.fields.append(Switch(name, first.value, bool(first.selected)))
        return
    is_select = first.kind == "select"
    options = first.options if is_select else tuple(Option(w.value, w.label) for w in group)
    options = tuple({option.value: option for option in options}.values())
    selected = tuple(value for widget in group for value in widget.selected)
    multiple = first.kind == "checkbox" or first.element.get("multiple") is not None
    words = first.words if is_select else to_words(name)

    if not multiple and _is_page_size(words, options):
        controls.unfiltered[name] = (max(options, key=lambda option: int(option.value)).value,)
        return
    if not multiple and _is_order(words, options):
        others = tuple(option.value for option in options if option.value not in selected)
        controls.fields.append(Order(name, others))
        return

    anything = _any_option(options, first.label if is_select else "")
    listed = tuple(_without_count(option) for option in options if option != anything)
    can_be_blank = anything is not None or multiple or not selected
    if anything is not None:
        controls.unfiltered[name] = (anything.value,)
    elif can_be_blank:
        controls.unfiltered[name] = ()
    if listed:
        controls.fields.append(Choice(name, listed, multiple, required=not can_be_blank))
    else:
        controls.unused.append(name)


def _is_page_size(words: str, options: Sequence[Option]) -> bool:
    sizes = bool(options) and all(option.value.isdecimal() for option in options)
    return sizes and bool(vocabulary.PAGE_SIZE.search(words))


def _is_order(words: str, options: Sequence[Option]) -> bool:
    # "Order" or "direction" alone may be a filter, as in zoology or on a railway.
    said = to_words(" ".join(f"{option.value} {option.label}" for option in options))
    return bool(
        vocabulary.SORT.search(words)
        or (vocabulary.MAYBE_SORT.search(words) and vocabulary.SORT_OPTION.search(said))
    )


def _any_option(options: Sequence[Option], caption: str) -> Option | None:
    for option in options:
        if not option.value.strip():
            return option
    for option in (*options[:1], *options[-1:]):
        label = to_words(_without_count(option).label)
        if vocabulary.ANY.fullmatch(label) or option.value.casefold() in _ANY_VALUES:
            return option
        prompts = not label or label == to_words(caption) or vocabulary.ANY.match(label)
        if prompts and (option is options[0] or option.value.casefold() in _SENTINELS):
            return option
    return None


def _without_count(option: Option) -> Option:
    return Option(option.value, re.sub(r"\s+\(\d[\d,. ]*\)$", "", option.label))


def _is_range(low: Widget, high: Widget) -> bool:
    if low.kind != high.kind or low.name == high.name:
        return False
    ends = [_ends(widget) for widget in (low, high)]
    if ends[0][0] and ends[1][1]:
        return True
    # Two typed boxes with only a dash between them, or names that differ in one place.
    unlabelled = not to_words(high.label) or high.label == low.label
    numbered = re.sub(r"\d", "", low.name) == re.sub(r"\d", "", high.name)
    return low.kind in ("number", "date", "range") and (unlabelled or numbered)


def _ends(widget: Widget) -> tuple[bool, bool]:
    suffixed = re.sub(r"(min|max|from|to)$", r" \1", widget.name)
    words = f"{widget.words} {to_words(suffixed)}"
    return bool(vocabulary.MINIMUM.search(words)), bool(vocabulary.MAXIMUM.search(words))


def _read_range(low: Widget, high: Widget, controls: Controls) -> None:
    name = f"{low.name}..{high.name}"
    dates = low.kind == "date" or (low.kind != "number" and bool(vocabulary.DATE.search(low.words)))
    controls.ranges[name] = RangeInputs(low.name, high.name, _date_format(low) if dates else None)
    controls.fields.append(Range(name, Decimal(1) if dates else _step(low), dates))
    sliders = low.kind == "range"  # which cannot be left blank
    controls.unfiltered[low.name] = (low.element.get("min", "0") if sliders else "",)
    controls.unfiltered[high.name] = (high.element.get("max", "100") if sliders else "",)


def _step(widget: Widget) -> Decimal:
    """The place of the step's last digit: values often lie between steps of 5 or 1,000."""
    try:
        exponent = Decimal(widget.element.get("step", "1")).normalize().as_tuple().exponent
    except InvalidOperation:
        return Decimal(1)
    return Decimal(1).scaleb(min(exponent, 0)) if isinstance(exponent, int) else Decimal(1)


def _date_format(widget: Widget) -> str:
    hint = f"{widget.element.get('placeholder', '')} {widget.label}".casefold()
    shown = re.search(r"[a-z]{2,4}([-./])[a-z]{2}\1[a-z]{2,4}", hint)
    if widget.kind == "date" or not shown:
        return ISO_DATE
    pattern = shown[0]
    for letters, code in _DATE_PARTS:
        pattern = re.sub(letters, code, pattern)
    return pattern if pattern.count("%") == len(_DATE_PARTS) else ISO_DATE
