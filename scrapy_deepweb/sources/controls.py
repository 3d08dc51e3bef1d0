"""What each control of a search form is for, by the user's hints and then by its markup.

The planner tests which option means "any", and which control sorts. Whatever a filter opens with is
cleared, since defaults hide records, and a choice that cannot be cleared is asked with each option.
Controls that are no filters are sent as the form has them.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from harvest_core.errors import HintError, check_names
from harvest_core.forms.widgets import BUTTONS, Widget
from harvest_core.page.roles import is_undisplayed
from harvest_core.page.words import to_words

from ..planning import Choice, Field, Option, Order, Query, Span, Switch, Text
from . import roles
from .hints import AS_GIVEN, PAIR, Hints
from .ranges import (
    RangeInputs,
    amounts_of,
    find_pairs,
    holds_date,
    open_value,
    read_range,
    read_slider,
    side_of,
)
from .roles import Control

Values: TypeAlias = dict[str, tuple[str, ...]]


@dataclass
class Controls:
    fields: list[Field] = field(default_factory=list)
    unfiltered: Values = field(default_factory=dict)
    """What to submit, by input name, for the broadest search."""
    ranges: dict[str, RangeInputs] = field(default_factory=dict)
    operators: dict[str, Values] = field(default_factory=dict)
    """By field, what must be sent along with it."""
    unused: list[str] = field(default_factory=list)
    """Filters that are left open and never used to narrow a search."""
    notes: dict[str, str] = field(default_factory=dict)
    """What the inputs that are no fields were taken for."""
    unchosen: set[str] = field(default_factory=set)
    """Choices that open with no option chosen. Their blank stands for that, and is not sent."""

    def values(self, query: Query) -> Values:
        values = dict(self.unfiltered)
        for name, term in query.terms:
            values |= self.operators.get(name, {})
            if isinstance(term, Span):
                values |= {box: (end,) for box, end in self.ranges[name].write(term).items()}
            elif name not in self.unchosen or term != ("",):
                values[name] = (term,) if isinstance(term, str) else term
        return values

    def without(self, names: Collection[str]) -> Controls:
        fields = [f for f in self.fields if f.name.partition(PAIR)[0] not in names]
        unfiltered = {name: its for name, its in self.unfiltered.items() if name not in names}
        return replace(self, fields=fields, unfiltered=unfiltered)


def read_controls(widgets: Sequence[Widget], hints: Hints) -> Controls:
    return _Reading(widgets, hints).read()


class _Reading:
    def __init__(self, widgets: Sequence[Widget], hints: Hints) -> None:
        self._hints, self._found = hints, Controls()
        self._controls = {control.name: control for control in roles.group_controls(widgets)}
        others = [w.name for w in widgets if w.name and w.kind not in BUTTONS]
        hints.check_controls(self._controls, others)
        for name, values in hints.options.items():
            control = self._controls[name]
            options = _labelled(control, [_value_of(control, value) or value for value in values])
            if anything := roles.any_option(control):
                options = tuple(dict.fromkeys([anything, *options]))
            self._controls[name] = replace(control, options=options)
        self._fixed = {
            name.removeprefix(AS_GIVEN): self._fixed_values(name, values)
            for name, values in hints.fixed.items()
        }
        # Lists that name the result's columns help to tell others that do.
        columns = {n for c in self._controls.values() if roles.is_column_list(c) for n in c.labels}
        self._column_names = columns | {
            label
            for control in self._controls.values()
            if columns and roles.is_display(control, columns)
            for label in control.labels
        }

    def read(self) -> Controls:
        kinds = {name: self._kind(control) for name, control in self._controls.items()}
        pairs = self._pairs(kinds)
        paired = {widget.name for pair in pairs for widget in pair}
        single = [c for c in self._controls.values() if c.name not in paired]
        for control in single:
            if kinds[control.name] != "text":
                self._read_control(control, kinds[control.name])
        for low, high in pairs:
            self._read_range(low, high)
        for control in single:
            if kinds[control.name] == "text":
                self._read_control(control, "text")
        self._read_operators(kinds)
        for name, values in self._fixed.items():
            if name not in self._controls and len(values) > 1:  # a hidden input, or a script's
                options = tuple(Option(value, value) for value in values)
                self._found.fields.append(Choice(name, options, required=True))
        self._found.unfiltered |= self._fixed
        return self._found

    def _fixed_values(self, name: str, values: tuple[str, ...]) -> tuple[str, ...]:
        control = self._controls.get(name)
        if control is None or not control.labels or self._is_waiting(control):
            return values
        if values == ("",) and control.first.kind in ("checkbox", "radio"):
            return ()
        values = tuple(_value_of(control, value) or value for value in values)
        check_names(f"fixed: {name}", values, [o.value for o in control.options], "option")
        return values

    def _kind(self, control: Control) -> str:
        name = control.name
        if hinted := self._hints.kinds.get(name) or (name in self._hints.options and "choice"):
            if hinted in ("choice", "sort") and not control.options:
                raise HintError(f"kinds: {name} has no options; list them in the options hint")
            return hinted
        if any(name in n.split(PAIR) for n, kind in self._hints.kinds.items() if kind == "ignore"):
            return "ignore"
        if roles.is_page_size(control):
            return "page_size"
        if control.first.is_box:
            return "text"
        if roles.is_order(control):
            return "sort"
        if roles.is_operator(control):
            return "operator"
        shows_column = control.is_lone_checkbox and control.labels & self._column_names
        if shows_column and to_words(control.first.value) in control.labels:
            return "display"
        return "display" if roles.is_display(control, self._column_names) else "choice"

    def _pairs(self, kinds: dict[str, str]) -> list[tuple[Widget, Widget]]:
        pairs = []
        for name, kind in self._hints.kinds.items():
            if name not in self._controls and kind != "ignore":
                low, _, high = name.partition(PAIR)
                pairs.append((self._controls[low].first, self._controls[high].first))
        told = {*self._hints.kinds, *self._hints.options, *(w.name for p in pairs for w in p)}
        ends = [
            control.first
            for name, control in self._controls.items()
            if name not in told
            and (kinds[name] == "text" or (kinds[name] == "choice" and amounts_of(control.first)))
        ]
        return pairs + find_pairs(ends)

    def _read_range(self, low: Widget, high: Widget) -> None:
        widest = {}
        for widget in (low, high):
            if widget.name in self._fixed:
                if len(self._fixed[widget.name]) > 1:
                    raise HintError(f"fixed: {widget.name} is an end of a range; give it one value")
                widest[widget.name] = self._fixed[widget.name][0]
            elif (anything := self._any_value(self._controls[widget.name])) is not None:
                widest[widget.name] = anything
        kind = self._hints.kinds.get(f"{low.name}{PAIR}{high.name}", "")
        inputs = read_range(low, high, kind, widest)
        self._found.ranges[inputs.field.name] = inputs
        self._found.fields.append(inputs.field)
        for end in (inputs.low, inputs.high):
            self._found.unfiltered[end.name] = (end.widest,)
            bound = end.name in self._fixed and end.widest and not end.options
            if bound and inputs.read(end.widest) is None:
                expected = f"a date as {inputs.date_format}" if inputs.date_format else "a number"
                raise HintError(f"fixed: {end.name} takes {expected}, not {end.widest!r}")

    def _read_control(self, control: Control, kind: str) -> None:
        found, name = self._found, control.name
        if name in self._fixed:
            self._read_fixed(control, kind)
        elif kind == "choice":
            self._read_choice(control)
        elif kind == "text":
            self._read_box(control)
        elif kind == "sort":
            others = tuple(o.value for o in control.options if o.value not in control.selected)
            defaults = (o for o in control.options if o.value in control.selected)
            default = None if name in self._hints.kinds else next(defaults, None)
            found.fields.append(Order(name, others, default))
        elif kind == "page_size":
            sizes = [option.value for option in control.options if option.value.isdecimal()]
            found.unfiltered[name] = (max(sizes, key=int),) if sizes else control.selected
            found.notes[name] = "page size"
        else:
            found.notes[name] = "ignored" if kind == "ignore" else kind
            if name in self._hints.any_values:
                found.unfiltered[name] = (self._hints.any_values[name],)

    def _read_fixed(self, control: Control, kind: str) -> None:
        name, values = control.name, self._fixed[control.name]
        if len(values) > 1 and (kind in ("choice", "text") or not control.multiple):
            options = _labelled(control, values)
            self._found.fields.append(Choice(name, options, control.multiple, not control.multiple))
        else:
            self._found.notes[name] = f"fixed at {', '.join(values)!r}"

    def _read_box(self, control: Control) -> None:
        name, box = control.name, control.first
        found, blank = self._found, self._any_value(control)
        blank = open_value(box) if blank is None else blank
        is_hinted, is_read_only = name in self._hints.kinds, "readonly" in box.element.attrib
        if not is_hinted and is_undisplayed(box.element):  # a script's, or a trap for robots
            found.notes[name] = "hidden"
        elif not is_hinted and box.kind == "range":
            likely, test = read_slider(box)
            found.unfiltered[name] = (self._hints.any_values.get(name, likely),)
            found.fields += [] if name in self._hints.any_values else [test]
        elif is_hinted or (box.kind in ("text", "search") and not is_read_only):
            found.unfiltered[name] = (blank,)
            found.fields.append(Text(name))
        elif not is_read_only or holds_date(box):  # a calendar fills a read-only box
            found.unfiltered[name] = (blank,)
            found.unused.append(name)
        else:
            found.notes[name] = "read-only"
            if box.value != blank:  # the site may need the value, or it may be a picker's default
                found.fields.append(Switch(name, blank))

    def _read_choice(self, control: Control) -> None:
        found, name = self._found, control.name
        if control.is_lone_checkbox:
            found.unfiltered[name] = ()
            found.fields.append(Switch(name, control.first.value, bool(control.selected)))
            return
        anything = self._any_value(control)
        listed = tuple(option for option in control.options if option.value != anything)
        required = anything is None and bool(control.selected) and not control.multiple
        if not required and (control.options or anything):
            found.unfiltered[name] = () if anything is None else (anything,)
        side, amounts = side_of(control.first), amounts_of(control.first)
        if side and amounts and name not in {*self._hints.kinds, *self._hints.options}:
            # The options of a lone "at least" overlap, so they do not divide the records.
            found.unfiltered.setdefault(name, (amounts[max(amounts, key=lambda a: a * side)],))
            found.unused.append(name)
        elif listed:
            is_told = control.multiple or name in self._hints.any_values
            presumed = None if is_told else roles.any_option(control)
            if not (is_told or presumed or required):  # a site may have a default for it
                presumed = Option("", "")
                found.unchosen.add(name)
            found.fields.append(Choice(name, listed, control.multiple, required, presumed))
        elif self._may_have_parent():
            found.fields.append(Choice(name, ()))
        else:
            found.unused.append(name)

    def _any_value(self, control: Control) -> str | None:
        if (hinted := self._hints.any_values.get(control.name)) is not None:
            return _value_of(control, hinted) or hinted
        if control.first.is_box and control.name in self._hints.options:
            return None if control.first.kind == "range" else ""
        anything = roles.any_option(control)
        return anything.value if anything else None

    def _is_waiting(self, control: Control) -> bool:
        return control.first.kind == "select" and len(control.options) == bool(
            roles.any_option(control)
        )

    def _may_have_parent(self) -> bool:
        """Whether a choice has been read, which may be the one that fills an empty select."""
        return any(isinstance(f, Choice) for f in self._found.fields) or bool(self._fixed)

    def _read_operators(self, kinds: dict[str, str]) -> None:
        """An operator stays as it is until its operand has a value: "is not" nothing is "any"."""
        controls = list(self._controls.values())
        for place, operator in enumerate(controls):
            if kinds[operator.name] != "operator" or operator.name in self._fixed:
                continue
            beside = controls[place + 1 : place + 2] + controls[max(place - 1, 0) : place]
            operand = next((c for c in beside if c.name in operator.name), next(iter(beside), None))
            if operand and (value := roles.operator_for(operator, operand)) is not None:
                self._found.operators[operand.name] = {operator.name: (value,)}
                if any(self._fixed.get(operand.name, ())):
                    self._found.unfiltered[operator.name] = (value,)


def _value_of(control: Control, text: str) -> str | None:
    """The value of the option that the user names by value or by label."""
    by_value = [o.value for o in control.options if o.value == text]
    by_label = [o.value for o in control.options if o.label.casefold() == text.casefold()]
    return next(iter(by_value or by_label), None)


def _labelled(control: Control, values: Sequence[str]) -> tuple[Option, ...]:
    labels = {option.value: option.label for option in control.options}
    return tuple(Option(value, labels.get(value, value)) for value in values)
