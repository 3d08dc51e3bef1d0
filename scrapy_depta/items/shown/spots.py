"""The short texts of a page, each with the labels that stand around it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice

from lxml.etree import Comment, ProcessingInstruction
from lxml.html import HtmlElement

from harvest_core.details.content import COLONS, is_label, labels_a_control, names_of
from harvest_core.details.pairs import (
    LABEL_CLASSES,
    MAX_LABEL_WORDS,
    icon_text,
    pairs_in,
    split_line,
)
from harvest_core.page.kinds import has_words
from harvest_core.page.markup import HEADINGS, UNSEEN
from harvest_core.page.words import mentions, word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.values.shapes import shapes_of
from scrapy_depta.items.shown.outline import (
    FRAME,
    MENU,
    Outline,
    Span,
)

SHORT_TEXT = 200
_SHORT_BLOCK, _SHORT_BLOCK_RUNS = 120, 8  # of several lines, as an address is
_LONGEST_VALUE = 2000
_LABEL_TAGS = HEADINGS | word_set("b strong label th dt legend")
_LABEL_CLASSES = LABEL_CLASSES | word_set("title heading caption bold semibold lbl")
_BETWEEN_PAIRS = re.compile(r"\s[|·•]\s|(?<=[\d\"')]) (?=[A-Z][a-z]+\.?: )")
_BRACKETED_COUNT = re.compile(r"^\((\d[\d.,]*)\)?$")
_EDGES = " |·•;,:："
_TICKS, _CROSSES = word_set("check tick yes true"), word_set("cross times xmark close no false")
_ICON_TAGS = word_set("i svg img span em")
_OF_ANY_ICON = re.compile(r"(?i)\b(?:fa[srlb]?|bi|glyphicon|icons?|ico|svg|png|solid|fw|lucide)\b")


@dataclass(eq=False)
class Spot:
    """A place on the page and its value."""

    element: HtmlElement  # the innermost that holds it
    span: Span
    value: str | list[str]
    place: str = ""  # what tells it from others, if its markup does not
    kind: str = "text"
    part: str = ""  # what tells it from the rest of its element
    names: list[Name] = field(default_factory=list)
    cues: dict[str, float] = field(default_factory=dict)

    def has_shape(self, shape: str) -> bool:
        return shapes_of([self.value]).get(shape) == 1

    def label(self, label: str, distance: int = 0) -> None:
        label = label.strip(_EDGES)
        self.names.append(Name(label, "label", distance))
        if not distance:
            self.place = self.place or f'label "{label}"'
            self.cues["labelled"] = 1.0


class Spots:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.by_span: dict[Span, Spot] = {}
        self.others: list[Spot] = []  # parts of a text, and icons
        self._tops: dict[Span, HtmlElement] = {}  # the outermost element with just this text
        self._terms: set[int] = set()  # where the labels start
        self._tabled: set[int] = set()  # the texts in tables of several records
        self._read_elements()
        self._read_pairs()
        for line in outline.lines(Span(0, len(outline.runs))):
            self._read_line(line)
        self._read_neighbours()
        for span, spot in self.by_span.items():
            if span.start in self._tabled:
                spot.cues["in_table"] = 1.0
            if span.start in self._terms and "labelled" not in spot.cues:
                spot.cues["with_label" if span.end - span.start > 1 else "is_label"] = 1.0

    def _is_menu(self, start: int) -> bool:
        if not self._outline.zones[start] & (MENU | FRAME):
            return False
        element = self._outline.runs[start].element
        return element.tag == "a" or next(element.iterancestors("a"), None) is not None

    def _spot(self, span: Span) -> Spot:
        if span not in self.by_span:
            outline = self._outline
            first = outline.runs[span.start].element
            holders = (
                e for e in (first, *first.iterancestors()) if outline.spans[e].end >= span.end
            )
            text = _BRACKETED_COUNT.sub(r"\1", outline.text(span).strip(_EDGES))
            self.by_span[span] = Spot(next(holders), span, text)
        return self.by_span[span]

    def _read_elements(self) -> None:
        outline, runs = self._outline, self._outline.runs
        for element, span in outline.spans.items():
            if span in self._tops or (length := outline.length(span)) > SHORT_TEXT:
                continue
            self._tops[span] = element
            is_small = length <= _SHORT_BLOCK and span.end - span.start <= _SHORT_BLOCK_RUNS
            is_line = runs[span.start].line == runs[span.end - 1].line
            is_small = is_small and bool(outline.words(element) or element.tag in ("p", "td", "a"))
            if (is_line or is_small) and not self._is_menu(span.start):
                self._spot(span).cues.update({} if is_line else {"several_lines": 1.0})

    def _read_pairs(self) -> None:
        outline, root = self._outline, self._outline.document.root
        done = {*root.iterdescendants(Comment, ProcessingInstruction, *UNSEEN), *outline.menus}
        for label, term, cells, _ in islice(pairs_in(root, done), 1000):
            spans = [outline.spans[cell] for cell in cells if cell in outline.spans]
            if not any(map(str.isalpha, label)) or not cells or term not in outline.spans:
                continue
            self._terms.add(outline.spans[term].start)
            label = split_line(label)[0] or label
            if term.tag in ("dt", "th") and outline.spans[term] in self.by_span:
                self.by_span[outline.spans[term]].value = ""
            if not spans:
                self.others.append(spot := Spot(cells[0], outline.span_of(cells[0]), ""))
                spot.value = icon_text(cells[0]) or _state_of(cells[0])
                spot.label(label)
            elif outline.length(span := Span(spans[0].start, spans[-1].end)) <= _LONGEST_VALUE:
                (spot := self._spot(span)).label(label)
                items = [outline.spans[e] for e in cells[0].iter("li") if e in outline.spans]
                if members := spans if len(spans) > 1 else items:
                    spot.value = list(filter(has_words, map(outline.text, members)))
                elif len(lines := outline.lines(span)) > 1:
                    spot.cues["several_lines"] = 1.0
                    self._spot(lines[0]).label(label, 1)

        for table in done:
            if table.tag == "table" and table in outline.spans:
                self._tabled.update(range(*outline.spans[table]))

    def _read_line(self, line: Span) -> None:
        """An element that is all label starts a new pair."""
        outline, runs = self._outline, self._outline.runs
        if self._is_menu(line.start):
            return
        starts = [n for n in range(*line) if n == line.start or is_label(runs[n].element)]
        for span in map(Span, starts, [*starts[1:], line.end]):
            if (length := outline.length(span)) > _LONGEST_VALUE:
                continue
            if length <= SHORT_TEXT:
                for part in (span, *map(Span, range(*span), range(span.start + 1, span.end + 1))):
                    self._spot(part)
            elif span.end - span.start > 1:
                for number in range(*span):
                    if spot := self.by_span.get(Span(number, number + 1)):
                        spot.cues["in_prose"] = 1.0
            if span.start <= outline.title_span.start < span.end:  # its colon is no label's
                continue
            for piece in _BETWEEN_PAIRS.split(outline.text(span)):
                label, value = split_line(piece)
                if label and has_words(value):
                    self._add_pair(span, label, value.strip(_EDGES))

    def _add_pair(self, span: Span, label: str, value: str) -> None:
        self._terms.add(span.start)
        for start in range(span.start + 1, min(span.start + 3, span.end)):
            if self._outline.text(Span(start, span.end)).strip(_EDGES) == value:
                self._spot(Span(start, span.end)).label(label)
                return
        self.others.append(spot := Spot(self._spot(span).element, span, value))
        spot.label(label)

    def _read_neighbours(self) -> None:
        """A few words name the text after them, or the number before them in the same box."""
        starting: defaultdict[int, list[Spot]] = defaultdict(list)
        for span in sorted(self.by_span, reverse=True):
            starting[span.start].append(self.by_span[span])
        for number, run in enumerate(self._outline.runs):
            span = Span(number, number + 1)
            if span not in self.by_span:
                continue
            for spot in starting[number]:
                self._read_icon(spot)
            is_value = "labelled" in self.by_span[span].cues or number in self._tabled
            if is_value or not _may_be_label(run.text):
                continue
            top = self._tops.get(span)
            if top is not None and top.tag == "label" and labels_a_control(top):
                continue
            box = run.element if top is None else top.getparent()
            if box is None:
                continue
            around = self._outline.spans[box]
            before = self.by_span.get(Span(around.start, number))
            if before and around.end == span.end and _is_figure(before.value):
                before.label(run.text, 0 if top is not None and len(before.value) < 8 else 1)
                continue
            if before and around.end == span.end and top is not None and len(box) == 2:
                before.label(run.text, 2 - _is_styled([top]))
            elif around.end > span.end:
                self._label_next(number, top, around, starting)

    def _label_next(
        self, number: int, top: HtmlElement | None, around: Span, starting: dict[int, list[Spot]]
    ) -> None:
        runs = self._outline.runs
        label, start = runs[number], number + 1
        has_colon = label.text.endswith(COLONS)
        if start < around.end and not has_words(runs[start].text) and runs[start].text in ":：-–":
            has_colon, start = has_colon or runs[start].text in COLONS, start + 1
        values = [spot for spot in starting.get(start, ()) if spot.span.end <= around.end]
        if not values or runs[start].text.endswith(COLONS) or start in self._terms:
            return
        near = [label.element] if top is None else [top, label.element]
        is_styled = _is_styled(near)
        is_pair = around.start == number and values[0].span.end == around.end
        is_pair |= top is not None and _alternates(top)
        is_inline = label.line == runs[start].line
        doubt = 0 if has_colon else 3 - is_styled - is_pair - (is_inline or (is_styled and is_pair))
        if label.element.tag == "a" and not has_colon:
            doubt += 1
        if any(e is self._outline.title for e in near) or doubt > 2:
            return
        doubt = min(doubt, 1) if (is_styled or is_pair) and label.element.tag != "a" else doubt
        after = None if top is None else next(top.itersiblings("*"), None)
        if after is not None and self._outline.span_of(after).end > values[0].span.end:
            doubt = 3 if after.tag in ("ul", "ol") else max(doubt, 1)  # it names more than this
        if not doubt:
            self._terms.add(number)
        elif doubt == 1 and (both := self.by_span.get(Span(number, values[0].span.end))):
            both.cues["with_label"] = 0.5
        if has_colon:
            self.by_span[Span(number, number + 1)].value = ""
        if "several_lines" in values[0].cues and label.element.tag in HEADINGS:
            values = values[1:]  # all of it is a section
            doubt = max(doubt, 1)
        for rank, spot in enumerate(values[:3]):
            if not any(name.origin == "label" and not name.distance for name in spot.names):
                spot.label(label.text, doubt + bool(rank))

    def _read_icon(self, spot: Spot) -> None:
        """An icon names the text after it."""
        top = self._tops.get(spot.span, None)
        holder = spot.element if top is None else top
        before = None if top is None else top.getprevious()
        if before is not None and (before.tail or "").strip():
            before = None
        opens = self._outline.spans[holder].start == spot.span.start
        first = next(iter(holder), None) if opens and not (holder.text or "").strip() else None
        for icon in (first, before):
            if icon is None or icon in self._outline.spans or not isinstance(icon.tag, str):
                continue
            if icon.tag in _ICON_TAGS or len(icon) == 1:
                spot.names += [Name(word, "class") for word in icon_words(icon)]
                if _may_be_label(text := icon_text(icon) or icon.findtext(".//title") or ""):
                    spot.label(text, 1)
        for element in dict.fromkeys((holder, spot.element)) if top is not None else ():
            text = element.get("aria-label") or element.get("title") or ""
            if _may_be_label(text) and text != spot.value:
                spot.names.append(Name(text, "label", 1))

    def lists(self) -> Iterator[Spot]:
        """Like links or items side by side, such as tags or a cast."""
        outline = self._outline
        members = [(top, span) for span, top in self._tops.items() if span in self.by_span]
        by_parent: defaultdict[HtmlElement | None, list[tuple[HtmlElement, Span]]]
        by_parent = defaultdict(list)
        for top, span in members:
            if top.tag in ("a", "span") and has_words(outline.runs[span.start].text):
                by_parent[top.getparent()].append((top, span))
        for parent, children in by_parent.items():
            for (tag, classes), run in groupby(children, lambda c: (c[0].tag, c[0].get("class"))):
                spans = [span for _, span in run]
                if parent is None or len(spans) < 2 or not (classes or tag == "a"):
                    continue
                first, whole = self.by_span[spans[0]], Span(spans[0].start, spans[-1].end)
                if outline.length(whole) <= sum(map(outline.length, spans)) + 6 * len(spans):
                    names = [name._replace(distance=min(name.distance, 1)) for name in first.names]
                    for span in spans:
                        self.by_span[span].cues["member"] = 1.0
                    place = f"all {outline.path_of(first.element)}"
                    yield Spot(
                        first.element, whole, list(map(outline.text, spans)), place, names=names
                    )


def _is_styled(elements: list[HtmlElement]) -> bool:
    return any(e.tag in _LABEL_TAGS or mentions(names_of(e), _LABEL_CLASSES) for e in elements)


def _alternates(label: HtmlElement) -> bool:
    """Whether labels and values take turns among its siblings, told apart by their looks."""
    look = label.tag, label.get("class")
    for is_back in (False, True):
        row = [
            (e.tag, e.get("class")) for e in islice(label.itersiblings("*", preceding=is_back), 2)
        ]
        if len(row) == 2 and row[0] != look == row[1]:
            return True
    return False


def _state_of(cell: HtmlElement) -> str:
    said = icon_words(cell)
    return "No" if mentions(said, _CROSSES) else "Yes" if mentions(said, _TICKS) else ""


def icon_words(icon: HtmlElement) -> list[str]:
    """What its classes, its symbol and its file call it."""
    names = []
    for element in islice(icon.iter("*"), 3):
        names += element.get("class", "").split()[:4]
        for name in ("href", "xlink:href", "src", "data-icon"):
            names.append(re.split("[/#]", element.get(name, "")[-80:])[-1][:40])
    return [word for name in names if (word := _OF_ANY_ICON.sub("", name).strip("-_."))]


def _may_be_label(text: str) -> bool:
    return (
        len(text) <= 40
        and text[:1].isalpha()
        and len(text.split()) <= MAX_LABEL_WORDS
        and sum(map(str.isdigit, text)) < 3
        and not split_line(text)[1 if text.endswith(COLONS) else 0]
    )


def _is_figure(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 24 and any(map(str.isdigit, value[:2]))
