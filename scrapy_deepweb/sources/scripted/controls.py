"""The controls of an open page, in the groups that may each be one field."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from harvest_core.forms import harm
from harvest_core.page.vocabulary import PAGE_SIZE
from harvest_core.page.words import to_words
from harvest_core.pager.links.cues import cue_of_text
from harvest_core.sequences import shared_length

from .. import vocabulary

MAX_GROUPS = 24
#: In the order in which they are tried: first those that are surest to filter, and can be undone.
KINDS = ("checkbox", "select", "radio", "number", "date", "slider", "button", "text")
BOUNDS = ("number", "date", "slider")
_MAX_LABEL = 60
_FARTHEST_SIBLING = 4  # levels up
_COUNT = re.compile(r"(?<=\S)\s+[(\[]?\d[\d,.\s]*[kK+]?[)\]]?$")
_ACTING = (harm.NEVER_SUBMIT, harm.REMOVE, harm.RESET)


@dataclass(frozen=True)
class Control:
    kind: str
    path: tuple[int, ...]
    """Its position in each of its ancestors."""
    label: str = ""
    name: str = ""
    value: str = ""
    """What it holds now: a text, or "on" if it is ticked or marked as chosen."""
    codes: tuple[str, ...] = ()
    """The attributes that a script may send for it."""
    options: tuple[tuple[str, str], ...] = ()
    """A select's values and labels."""
    ends: tuple[str, str] = ("", "")
    opens: bool = False
    """Whether it is a button that says that it shows a menu or a panel."""
    is_ordinary: bool = False
    """Whether it is a link, or a named input of a form, and so may work with no script."""

    @property
    def caption(self) -> str:
        return without_count(self.label)

    @property
    def words(self) -> str:
        return to_words(f"{self.name} {self.label}")

    @property
    def may_act(self) -> bool:
        return any(word.search(self.words) for word in (*_ACTING, harm.ADD))

    def nearness(self, other: Control) -> int:
        return shared_length(self.path, other.path)


Group = Sequence[Control]


def without_count(label: str) -> str:
    return _COUNT.sub("", label)


def groups_of(controls: Sequence[Control], names: Collection[str] = ()) -> list[Group]:
    """`names` are texts that each belong to one shown record. Its own controls are left out."""
    groups: list[Group] = []
    for kind in KINDS:
        its = [control for control in controls if control.kind == kind and not control.opens]
        runs = [[one] for one in its] if kind in ("select", "text") else list(_runs(its))
        for run in runs:
            groups += [run[n : n + 2] for n in range(0, len(run), 2)] if kind in BOUNDS else [run]
    # Twice may be for wide and narrow screens. More often is once for each record.
    alike = Counter(map(_looks, groups))
    first = {_looks(group): group for group in reversed(groups)}
    return [
        group
        for group in groups
        if (len(group) == 2 and group[0].kind in BOUNDS)
        or (
            alike[_looks(group)] < 3 and first[_looks(group)] is group and _may_filter(group, names)
        )
    ][:MAX_GROUPS]


def nearest(controls: Sequence[Control], control: Control) -> Control | None:
    """The same control, after the page may have drawn it anew and changed its count."""
    alike = [one for one in controls if (one.kind, one.name) == (control.kind, control.name)]
    if control.opens:  # it may show what is chosen
        alike = [one for one in controls if one.opens]
    elif control.kind not in (*BOUNDS, "select"):
        alike = [one for one in alike if one.caption == control.caption]
    return max(alike, key=control.nearness, default=None)


def sending_button(controls: Sequence[Control], beside: Control) -> Control | None:
    """The nearest that says "search" or "apply"."""
    buttons = [
        one
        for one in controls
        if one.kind == "button" and not one.may_act and not cue_of_text(one.label)
        if harm.SEARCH.search(one.words) or vocabulary.APPLY.match(to_words(one.label))
    ]
    return max(buttons, key=beside.nearness, default=None)


def button_under(controls: Sequence[Control], group: Group) -> Control | None:
    """One that follows a group within its box, as "Show more" does."""
    after = next((one for one in controls if one.path > group[-1].path), None)
    if after is None or after.kind != "button" or after.may_act or len(group) < 2:
        return None
    is_within = after.nearness(group[0]) > max(group[0].nearness(group[-1]) - 2, 1)
    return after if is_within and _says_more(after) else None


def _says_more(button: Control) -> bool:
    return bool(cue_of_text(button.label) or vocabulary.APPLY.match(to_words(button.label)))


def _runs(controls: Sequence[Control]) -> Iterator[list[Control]]:
    """Those that are each other's nearest, with one name or none, and no heading between them."""
    shared = Counter(control.name for control in controls)
    families, named = defaultdict(list), defaultdict(list)
    for at, control in enumerate(controls):
        neighbours = (*controls[max(at - 1, 0) : at], *controls[at + 1 : at + 2])
        depth = max(map(control.nearness, neighbours), default=0)
        if control.kind not in BOUNDS and control.name and shared[control.name] > 1:
            named[control.name].append(control)
        elif len(control.path) - depth > _FARTHEST_SIBLING:
            yield [control]
        else:
            families[control.path[:depth]].append(control)
    yield from named.values()
    for box, family in families.items():
        places = [control.path[len(box)] for control in family]
        steps = [second - first for first, second in pairwise(places)]
        starts = [0, *(at for at, step in enumerate(steps, 1) if step > min(steps)), len(family)]
        yield from (family[start:end] for start, end in pairwise(starts))


def _looks(group: Group) -> object:
    return tuple((one.kind, one.label, one.options) for one in group)


def _may_filter(group: Group, names: Collection[str]) -> bool:
    first, captions = group[0], [control.caption for control in group]
    if first.kind in ("text", "select", *BOUNDS) or len(group) == 1:
        words = f"{first.words} {to_words(' '.join(label for _, label in first.options[:1]))}"
        if any(word.search(words) for word in (*_ACTING, vocabulary.PERSONAL, PAGE_SIZE)):
            return False
        return first.kind in ("text", "select", "checkbox", "slider")
    of_records = sum(any(name in caption for name in names) for caption in captions)
    if len(set(captions)) < len(group) or 2 * of_records > len(group):
        return False
    if first.kind != "button":
        return not any(vocabulary.PERSONAL.search(control.words) for control in group)
    is_pager = {"2", "3"} <= set(captions) or any(map(cue_of_text, captions))
    is_toolbar = 2 * sum(control.may_act for control in group) >= len(group)
    return not (is_pager or is_toolbar) and max(map(len, captions)) <= _MAX_LABEL
