"""What each control writes into the request, learnt from one or two trials of it.

The places in which the requests for two values differ, and in which the values show up, are blanks
for any other value. Options that show up nowhere are tried one by one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations

from harvest_core.data.facets import counts_of
from harvest_core.data.values import Json, Path
from harvest_core.page.vocabulary import ANY
from harvest_core.page.words import to_words
from harvest_core.pager.links.cues import Cue, cue_of_name, cue_of_text

from ...planning import Choice, Option, Order, Range, Switch, Text
from ..vocabulary import SORT, SORT_OPTION
from .blanks import filled, with_blanks
from .calls import Call, call_like, leaves
from .controls import BOUNDS, Group, button_under, groups_of, nearest, without_count
from .merging import Joint, joints_in, meetings
from .search import BOTH, HIGH, LOW, ScriptedSearch, Writing
from .trying import Settings, Trier
from .unfolding import PAIRS

MAX_TRIED_SINGLY = 30
MAX_PAIRS = 4
MAX_MENUS = 8
MAX_STARTS = 5
_DAYS = ("2011-03-24", "2019-11-27")
_WORD = "star"
_ONWARD = (Cue.NEXT_PAGE, Cue.NEXT, Cue.MORE, Cue.ARROW, Cue.CLASS)


@dataclass(frozen=True, eq=False)
class _Pick:
    """An option, and how it is chosen."""

    label: str
    codes: tuple[str, ...]
    """What may be sent for it, in the same order for every option of its group."""
    settings: Settings
    is_default: bool


@dataclass(frozen=True)
class _Trial:
    group: Group
    settings: Settings
    request: Json


async def open_list(trier: Trier) -> Call | None:
    """For a page that asks for no list until a control is used: the request with none set."""
    for group in groups_of(await trier.panel.controls())[:MAX_STARTS]:
        settings = _any_settings(group)
        if settings and (tried := await trier.apply(settings)):
            if undone := await trier.undo(group):
                return undone
            if group[0].kind == "text":
                blank = with_blanks(tried.request, None, [*settings.values()], typed=False)
                return blank and replace(tried, request=filled(blank, [""]))
            await trier.apply(settings)
            trier.preludes.append(settings)  # it is now the default, and is tested like any
            return tried
        await trier.undo(group)
        if trier.has_departed:
            break
    return None


async def second_page(trier: Trier) -> Call | None:
    """Call it last: the page is not set back."""
    assert trier.base
    for button in reversed(await trier.panel.controls()):
        cue = cue_of_text(button.label) or cue_of_name(button.name)
        if button.kind == "button" and (cue in _ONWARD or button.label == "2"):
            return await trier.apply({button: "on"})
    return call_like(trier.base, await trier.panel.scroll())


class Learner:
    def __init__(self, trier: Trier, base: Call) -> None:
        self._trier, self._base = trier, base
        trier.base = base
        self._records = base.listed.records if base.listed else []
        self._names: Counter[str] = Counter()
        self._trials: list[_Trial] = []
        self._gaps: list[str] = []

    async def learn(self) -> ScriptedSearch:
        controls = await self._trier.panel.controls()
        writings, unused = [], []
        closed = [one for one in controls if one.opens and not (one.value or one.may_act)]
        for opener in (None, *closed[:MAX_MENUS]):
            shown = await self._trier.reveal(opener) if opener else controls
            own = [one for one in shown if not (self._base.is_address and one.is_ordinary)]
            for group in groups_of(own, _titles(self._records)):
                if found := await self._learn(group):
                    writings += found
                elif group[0].kind != "button":
                    unused.append(group[0].name or group[0].caption or group[0].kind)
        joints = await self._joints()
        return ScriptedSearch(self._base, tuple(writings), joints, unused=unused, gaps=self._gaps)

    async def _learn(self, group: Group) -> list[Writing]:
        first = group[0]
        if first.kind == "text":
            return await self._text(group)
        if first.kind in BOUNDS and len(group) == 2:
            return await self._range(group)
        if first.kind == "select" or len(group) > 1:
            return await self._choice(await self._unfolded(group))
        # A lone checkbox or slider may hide records as it stands.
        others = first.ends if first.kind == "slider" else ["" if first.value else "on"]
        writings = []
        for value in (value for value in others if value != first.value):
            if call := await self._trier.attempt({first: value}, group):
                name = self._note(_Trial(group, {first: value}, call.request))
                writings.append(Writing(Switch(name, "on"), requests={"on": call.request}))
        return writings

    async def _text(self, group: Group) -> list[Writing]:
        call = await self._trier.attempt(settings := {group[0]: _WORD}, group)
        blank = call and with_blanks(call.request, self._base.request, [_WORD], typed=False)
        if not (call and blank):
            return []
        return [Writing(Text(self._note(_Trial(group, settings, call.request))), blank)]

    async def _range(self, group: Group) -> list[Writing]:
        low, high = group
        first, last = _DAYS if low.kind == "date" else _between(low.ends[0], high.ends[1])
        steps = {LOW: {low: first}, BOTH: {high: last}, HIGH: {low: low.value}}
        requests, trial = {}, None
        for ends, settings in steps.items():
            if call := await self._trier.apply(settings):
                controls = await self._trier.panel.controls()  # a slider stops where it can
                held = [(nearest(controls, end) or end).value for end in group]
                values = [held[0] * (ends != HIGH), held[1] * (ends != LOW)]
                if blank := with_blanks(call.request, self._base.request, values, typed=True):
                    requests[ends] = blank
                    if ends == BOTH:
                        trial = _Trial(group, {low: first, high: last}, call.request)
        await self._trier.undo(group)
        if not trial:
            return []
        return [Writing(Range(self._note(trial), dates=low.kind == "date"), requests=requests)]

    async def _unfolded(self, group: Group) -> Group:
        """With the options that a button under it shows."""
        panel = self._trier.panel
        if group[0].kind == "button" or not (more := button_under(await panel.controls(), group)):
            return group
        await self._trier.reveal(more)
        controls = await panel.controls()
        first = nearest(controls, group[0])
        return next((one for one in groups_of(controls) if first in one), group)

    async def _choice(self, group: Group) -> list[Writing]:
        picks = _picks(group)
        default = next((pick for pick in picks if pick.is_default), None)
        others = [pick for pick in picks if pick is not default]
        # "All" is seldom written as the other options are.
        odd = [] if group[0].kind == "checkbox" else [p for p in others if _may_be_any(p, picks)]
        usual = [pick for pick in others if pick not in odd]
        awkward = max(usual, key=_awkwardness, default=None)
        pair = [awkward, *(pick for pick in usual if pick is not awkward)][:2] if awkward else odd
        tried = {pick: await self._trier.attempt(pick.settings, group) for pick in pair}
        if not any(tried.values()):
            return []
        code, blank = _blank_of(tried)
        singly = odd if blank else others
        for pick in (pick for pick in singly[:MAX_TRIED_SINGLY] if pick not in tried):
            tried[pick] = await self._trier.attempt(pick.settings, group)
        name = self._note(
            next(_Trial(group, p.settings, c.request) for p, c in reversed(tried.items()) if c)
        )
        if missed := [pick for pick in singly[1:] if not tried.get(pick)]:
            self._gaps.append(f"Options of {name} that could not be asked for: {len(missed)}.")
        labels = {pick.codes[code]: pick.label for pick in usual} if blank else {}
        labels = {value: value for value in counts_of(labels, self._base.facets)} | labels
        kept = [(pick, call) for pick in singly if (call := tried.get(pick))]
        requests = {pick.label: call.request for pick, call in kept}
        labels |= {label: label for label in requests}
        sent = Option("", "")
        if default:
            is_written = blank and not _may_be_any(default, picks)
            sent = Option(default.codes[code] if is_written else default.label, default.label)
        labels.pop(sent.value, None)
        requests[sent.value] = self._base.request
        said = [SORT_OPTION.search(to_words(pick.label)) for pick in picks]
        if SORT.search(f"{to_words(name)} {group[0].words}") or all(said):
            return [Writing(Order(name, tuple(labels), sent), blank, requests)]
        options = tuple(Option(*pair) for pair in labels.items())
        return [Writing(Choice(name, options, presumed_open=sent), blank, requests)]

    def _note(self, trial: _Trial) -> str:
        """The field's name: the records' key that the request names, or else its parameter."""
        self._trials.append(trial)
        known, noise = set(leaves(self._base.request)), self._trier.noise
        changed = [one for one in leaves(trial.request) if one not in known and one[0] not in noise]
        keys = [[s for s in path if isinstance(s, str) and s.isprintable()] for path, _ in changed]
        text = " ".join([*(key for way in keys for key in way[1:]), *(str(v) for _, v in changed)])
        columns = {key for record in self._records for key in record} - {"id"}
        words = (*re.findall(r"\w+", text), *to_words(text).split())
        control = trial.group[0]
        own = control.name if control.name in words else keys[0][-1] if keys else control.kind
        name = next((word for word in words if word in columns), own)
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    async def _joints(self) -> tuple[Joint, ...]:
        """Two controls that write into one place are tried together."""
        base, tries = self._base.request, 0
        joints: list[Joint] = []
        settled: set[Path] = set()
        for one, other in combinations(self._trials, 2):
            places = {p for p in meetings(base, one.request, other.request) if p and p[-1] != PAIRS}
            if places - settled and one.group is not other.group and tries < MAX_PAIRS:
                tries += 1
                settings = {**one.settings, **other.settings}
                if both := await self._trier.attempt(settings, other.group, one.group):
                    settled |= places
                    joints += joints_in(base, one.request, other.request, both.request)
        return tuple(joints)


def _titles(records: Sequence[Json]) -> set[str]:
    """The texts under each key that tells all the records apart."""
    columns = ([one.get(key) for one in records] for key in (records[0] if records else ()))
    texts = ({v for v in column if isinstance(v, str) and len(v) > 3} for column in columns)
    return {text for column in texts if len(column) == len(records) for text in column}


def _picks(group: Group) -> list[_Pick]:
    first = group[0]
    if first.kind == "select":
        return [
            _pick(without_count(label), (value,), {first: value}, value == first.value)
            for value, label in first.options
        ]
    chosen = [control for control in group if control.value]
    unticked = dict.fromkeys(chosen if first.kind == "checkbox" else (), "")
    return [
        _pick(
            one.caption,
            one.codes,
            {other: "" for other in unticked if other is not one}
            | ({} if one in unticked else {one: "on"}),
            chosen == [one],
        )
        for one in group
        if one.kind != "button" or not one.may_act
    ]


def _pick(label: str, codes: tuple[str, ...], settings: Settings, is_default: bool) -> _Pick:
    slug = "-".join(re.findall(r"\w+", label.lower()))
    return _Pick(label, (label, label.lower(), slug, *codes)[::-1], settings, is_default)


def _may_be_any(pick: _Pick, picks: Sequence[_Pick]) -> bool:
    is_first = pick is picks[0] and len(picks) > 2
    return is_first or not pick.codes[0] or bool(ANY.match(to_words(pick.label)))


def _awkwardness(pick: _Pick) -> tuple[int, int]:
    """Such an option shows how the page escapes a value."""
    return len(re.findall(r"['\"\\]", pick.label)), len(re.findall(r"\W", pick.label))


def _blank_of(tried: dict[_Pick, Call | None]) -> tuple[int, Json]:
    """Which of their codes two options send, and the first one's request with a blank for it."""
    calls = [(pick.codes, call.request) for pick, call in tried.items() if call]
    for (codes, request), (its_codes, other) in combinations(calls, 2):
        for number, (code, its) in enumerate(zip(codes, its_codes, strict=False)):
            blank = code and with_blanks(request, other, [code], typed=False)
            if blank and its and with_blanks(other, request, [its], typed=False):
                return number, blank
    return 0, None


def _between(least: str, most: str) -> tuple[str, str]:
    """Two numbers within the bounds, that a request is unlikely to have by chance."""
    low = Decimal(least or 0)
    width = (Decimal(most) if most else low + 5000) - low
    places = 0 if width >= 10 else 1
    first, last = (
        f"{round(low + width * Decimal(n) / 97, places).normalize():f}" for n in (31, 71)
    )
    return first, last


def _any_settings(group: Group) -> Settings | None:
    first = group[0]
    if first.kind == "text":
        return {first: "a"}
    if first.kind in BOUNDS:
        return {first: _DAYS[0] if first.kind == "date" else _between(*first.ends)[0]}
    picks = [pick for pick in _picks(group) if not pick.is_default]
    return picks[-1].settings if picks and (len(group) > 1 or first.kind == "select") else None
