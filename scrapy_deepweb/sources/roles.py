"""Telling filters from the controls that only look like them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from harvest_core.forms.widgets import CHOICES, Widget
from harvest_core.page.vocabulary import ANY, PAGE_SIZE
from harvest_core.page.words import to_words

from ..planning import Option
from . import vocabulary

_ANY_VALUES = frozenset({"*", "%", "all", "any"})
_SENTINELS = frozenset({"0", "-1", "none", "null"})
_OPERATORS = (vocabulary.EQUALS, vocabulary.STARTS, vocabulary.CONTAINS, vocabulary.OTHER_OPERATOR)


@dataclass(frozen=True)
class Control:
    """The widgets that share a name: a box, a select, or a group of radios or checkboxes."""

    first: Widget
    options: tuple[Option, ...]
    selected: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def multiple(self) -> bool:
        return self.first.kind == "checkbox" or self.first.element.get("multiple") is not None

    @property
    def is_lone_checkbox(self) -> bool:
        return self.first.kind == "checkbox" and len(self.options) == 1

    @property
    def words(self) -> str:
        """A radio's or checkbox's own label names its option, not the control."""
        return to_words(self.name) if self.first.kind in ("radio", "checkbox") else self.first.words

    @property
    def labels(self) -> set[str]:
        return {to_words(option.label) for option in self.options} - {""}


def group_controls(widgets: Sequence[Widget]) -> list[Control]:
    groups: dict[str, list[Widget]] = {}
    for widget in widgets:
        if widget.name and (widget.is_box or widget.kind in CHOICES):
            groups.setdefault(widget.name, []).append(widget)
    controls = []
    for group in groups.values():
        ticks = [Option(w.value, w.label) for w in group if w.kind in ("radio", "checkbox")]
        options = {
            option.value: Option(option.value, re.sub(r"\s+\(\d[\d,. ]*\)$", "", option.label))
            for option in group[0].options or ticks
        }
        selected = tuple(value for widget in group for value in widget.selected)
        controls.append(Control(group[0], tuple(options.values()), selected))
    return controls


def control_names(widgets: Sequence[Widget]) -> set[str]:
    return {control.name for control in group_controls(widgets)}


def any_option(control: Control) -> Option | None:
    options = control.options
    caption = to_words(control.first.label) if control.first.kind == "select" else ""
    for option in options:
        if not option.value.strip():
            return option
    if control.is_lone_checkbox:
        return None
    if [option.value.casefold() for option in options] == ["unknown", "true", "false"]:
        return options[0]
    for option in (*options[:1], *options[-1:]):
        label = to_words(option.label)
        if ANY.fullmatch(label) or option.value.casefold() in _ANY_VALUES:
            return option
        prompts = label in ("", caption, to_words(control.name)) or ANY.match(label)
        if prompts and (option is options[0] or option.value.casefold() in _SENTINELS):
            return option
    if options and re.search(r"[(\[](\w+)[)\]]$", options[0].label):  # "Model (all)"
        return options[0] if ANY.fullmatch(to_words(options[0].label).split()[-1]) else None
    return None


def is_page_size(control: Control) -> bool:
    if control.multiple:
        return False
    if control.first.is_box:
        return control.first.value.isdecimal() and bool(PAGE_SIZE.search(control.words))
    said = " ".join([control.words, *control.labels, to_words(control.first.element.tail or "")])
    sizes = sum(option.value.isdecimal() for option in control.options)
    return sizes >= max(1, len(control.options) - 1) and bool(PAGE_SIZE.search(said))


def is_order(control: Control) -> bool:
    if control.multiple or not control.options:
        return False
    # "Order" or "direction" alone may be a filter, as in zoology or on a railway.
    sorting = sorting_options(control)
    return bool(
        vocabulary.SORT.search(control.words)
        or (vocabulary.MAYBE_SORT.search(control.words) and sorting)
        or sorting > max(1, len(control.options) / 2)
    )


def sorting_options(control: Control) -> int:
    """How many of its options say that they sort."""
    said = (to_words(f"{option.value} {option.label}") for option in control.options)
    return sum(bool(vocabulary.SORT_OPTION.search(words)) for words in said)


def is_operator(control: Control) -> bool:
    labels = [option.label.casefold() for option in control.options]
    operators = sum(any(words.fullmatch(label) for words in _OPERATORS) for label in labels)
    return not control.multiple and operators > max(1, len(labels) / 2)


def operator_for(operator: Control, operand: Control) -> str | None:
    """The operator under which the operand is a plain filter."""
    for words in (vocabulary.STARTS, vocabulary.CONTAINS) * operand.first.is_box + _OPERATORS[:1]:
        for option in operator.options:
            if words.fullmatch(option.label.casefold()):
                return option.value
    return None


def is_column_list(control: Control) -> bool:
    words = f"{control.words} {control.first.heading}"
    named = vocabulary.COLUMNS.search(words) or to_words(control.name) == "fields"
    return control.multiple and bool(control.selected) and bool(named)


def is_display(control: Control, column_names: Collection[str]) -> bool:
    """Whether it says how results are shown, or which field something else applies to."""
    if control.is_lone_checkbox:
        label = to_words(control.first.label)
        return label in ("ascending", "descending")
    names_columns = sum(label in column_names for label in control.labels)
    said = (to_words(control.name), control.words, to_words(control.first.label))
    return bool(control.options) and (
        is_column_list(control)
        or names_columns > max(1, len(control.labels) / 2)
        or any(vocabulary.DISPLAY.search(words) for words in said[: 2 if control.multiple else 3])
    )
