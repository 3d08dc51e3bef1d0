"""The longer parts of a page: what stands under a heading, lists, the main text, breadcrumbs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile

from lxml.html import HtmlElement

from harvest_core.details.content import COLONS
from harvest_core.details.pairs import split_line
from harvest_core.page.folding import fold
from harvest_core.page.kinds import has_words
from harvest_core.page.markup import HEADINGS, INLINE
from harvest_core.page.words import word_set
from scrapy_depta.fields.candidates import Name
from scrapy_depta.items.addresses import is_home
from scrapy_depta.items.shown.outline import CRUMBS, FRAME, MENU, OTHERS, Outline, Span
from scrapy_depta.items.shown.spots import SHORT_TEXT, Spot

MAX_TEXT = 500_000
_LONGEST_BLOCK, _MOST_LINES = 20_000, 300
_PARAGRAPH = 80  # a shorter line is no running text
_MOST_BLOCKS = 150
_PLAIN_RANK = 7  # of a bold line, below all headings
_AMOUNT = re.compile(r"(?i)\W*[\d½¼¾⅓⅔][\d.,/½¼¾⅓⅔ -]{0,6}[^\W\d]")
_BOLD = word_set("b strong summary legend")
_CONTROLS = word_set("button option figcaption")
_BESIDE = MENU | FRAME | OTHERS


class Blocks:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._lines = outline.lines(Span(0, len(outline.runs)))
        self._numbers = [n for n, line in enumerate(self._lines) for _ in range(*line)]
        self._blocks = [self._block_of(line) for line in self._lines]
        self._ranks = list(map(self._rank, self._lines, self._blocks))

    def _block_of(self, line: Span) -> HtmlElement:
        first = self._outline.runs[line.start].element
        return next((e for e in (first, *first.iterancestors()) if e.tag not in INLINE), first)

    def _rank(self, line: Span, block: HtmlElement) -> int:
        """1 for an `h1`, and so on; 0 for a line that is no heading."""
        outline = self._outline
        if block.tag in HEADINGS:
            return int(str(block.tag)[1])
        if outline.length(line) > 50:
            return 0
        first = outline.runs[line.start].element
        near = (e for e in islice((first, *first.iterancestors()), 3) if outline.spans[e] == line)
        is_bold = any(e.tag in _BOLD or _is_called_heading(e) for e in near)
        return _PLAIN_RANK * (is_bold or outline.runs[line.end - 1].text.endswith(COLONS))

    def _within(self, span: Span) -> range:
        return range(self._numbers[span.start], self._numbers[span.end - 1] + 1)

    def _span_of(self, numbers: Sequence[int]) -> Span:
        return Span(self._lines[numbers[0]].start, self._lines[numbers[-1]].end)

    def _item_of(self, number: int, top: HtmlElement) -> HtmlElement | None:
        block = self._blocks[number]
        for element in islice((block, *block.iterancestors()), 4):
            if element is top or element.tag in ("li", "tr"):
                return None if element is top else element
        return None

    def _spot(self, top: HtmlElement, numbers: range) -> Spot | None:
        """The items of its lists, or else its lines. One that is too long is left, and not cut."""
        outline, zone = self._outline, self._outline.zone(top)
        span = self._span_of(numbers)
        if len(numbers) >= _MOST_LINES or outline.length(span) > _LONGEST_BLOCK:
            return None
        items: dict[HtmlElement, list[str]] = {}
        texts = []
        for number in numbers:
            block, line = self._blocks[number], self._lines[number]
            if outline.zone(block) & ~zone or block.tag in _CONTROLS:
                continue
            if has_words(text := outline.text(line)):
                texts.append((text, self._ranks[number]))
                if (item := self._item_of(number, top)) is not None:
                    items.setdefault(item, []).append(text)
        if not texts:
            return None
        cues = {"several_lines": float(len(texts) > 1)}
        plain = [text for text, rank in texts if not rank]
        listed = [" ".join(parts) for parts in items.values()]
        if len(listed) > 1 and 5 * sum(map(len, listed)) > 2 * sum(map(len, plain)):
            is_measured = 2 * sum(bool(_AMOUNT.match(item)) for item in listed) > len(listed) > 3
            # Little else is a list of amounts.
            names = [Name("ingredients", "class", 3)] * is_measured
            return Spot(top, span, listed, names=names, cues=cues | {"in_list": 1.0})
        if (
            len(plain) > 2
            and max(map(len, plain)) < 2 * _PARAGRAPH
            and min(map(len, plain)) < _PARAGRAPH
        ):
            return Spot(top, span, plain, cues=cues | {"in_list": 0.5})
        return Spot(top, span, "\n".join(text for text, _ in texts), cues=cues)

    def sections(self) -> Iterator[Spot]:
        """What follows each short heading, up to the next of its rank or the end of its box."""
        outline, count = self._outline, 0
        for number, rank in enumerate(self._ranks[:-1]):
            block, line = self._blocks[number], self._lines[number]
            if not rank or outline.zone(block) & _BESIDE or block is outline.title:
                continue
            heading = outline.text(line).strip(" :：")
            if len(heading) > _PARAGRAPH or (count := count + 1) > _MOST_BLOCKS:
                continue
            # A heading may share a bar with a few controls.
            boxes = [e for e in (block, *block.iterancestors()) if outline.spans[e].end > line.end]
            rests = ((e, outline.length(Span(line.end, outline.spans[e].end))) for e in boxes)
            box = next((e for e, rest in rests if rest > 40 or not _has_control(e)), None)
            if box is None:
                continue
            last = self._numbers[outline.spans[box].end - 1]
            numbers = self._section(number, min(last, number + _MOST_LINES))
            while len(numbers) > 1 and self._is_fact(numbers[-1]) and self._is_prose(numbers[0]):
                numbers = numbers[:-1]
            # A bold line over one other is a label, and one over another label is blank.
            if rank == _PLAIN_RANK and numbers and self._is_slight(numbers):
                continue
            if numbers and (spot := self._spot(box, numbers)):
                spot.place = f'under "{heading}"'
                spot.label(heading)
                spot.cues["section"] = spot.cues.pop("labelled")
                yield spot

    def _section(self, heading: int, last: int) -> range:
        """A heading of its rank is a group of it, if one like that follows it at once."""
        rank, first = self._ranks[heading], heading + 1
        has_groups = 0 < self._ranks[first] <= rank
        group = self._look(first) if has_groups else None
        for end in range(first + has_groups, last + 1):
            if not 0 < self._ranks[end] <= rank or self._blocks[end].tag == "li":
                continue
            is_group = self._look(end) == group != self._look(heading)
            goes_on = end < last and all(map(self._is_amount, (first + has_groups, end + 1)))
            if not is_group and not goes_on:
                return range(first, end if end > first + has_groups else first)
        return range(first, last + 1)

    def _is_fact(self, number: int) -> bool:
        text = self._outline.text(self._lines[number])
        return len(text) < _PARAGRAPH // 2 and bool(split_line(text)[0])

    def _is_slight(self, numbers: range) -> bool:
        span = self._span_of(numbers)
        return self._blocks[numbers[-1]].tag != "li" and self._outline.length(span) < _PARAGRAPH

    def _look(self, number: int) -> object:
        block = self._blocks[number]
        return block.tag, block.get("class"), self._outline.text(self._lines[number]).isupper()

    def _is_amount(self, number: int) -> bool:
        is_item = self._blocks[number].tag == "li"
        return is_item and bool(_AMOUNT.match(self._outline.text(self._lines[number])))

    def named(self) -> Iterator[Spot]:
        """The lists and texts that the markup has a word for."""
        outline = self._outline
        inmost = {span: element for element, span in outline.spans.items()}
        named = {span for element, span in outline.spans.items() if outline.words(element)}
        blocks = (
            (element, span)
            for span, element in inmost.items()
            if (span in named or element.tag in ("ul", "ol"))
            and (outline.length(span) > SHORT_TEXT or element.find(".//li") is not None)
            and not outline.zone(element) & _BESIDE
            and not span.start < outline.title_span.end <= span.end
        )
        for element, span in islice(blocks, _MOST_BLOCKS):
            if spot := self._spot(element, self._within(span)):
                spot.span = span
                yield spot

    def main_text(self) -> Iterator[Spot]:
        """The smallest box with nearly all the running text that outweighs what else it holds."""
        outline = self._outline
        prose = list(map(self._is_prose, range(len(self._lines))))
        worths = (
            outline.length(line) if is_prose else -_PARAGRAPH // 4
            for line, is_prose in zip(self._lines, prose, strict=True)
        )
        sums = [0, *accumulate(worths)]
        boxes = {
            box: sums[self._numbers[end - 1] + 1] - sums[self._numbers[start]]
            for box, (start, end) in outline.spans.items()
            if box.tag not in INLINE and (end - start > 1 or prose[self._numbers[start]])
        }
        if (most := max(boxes.values(), default=0)) < _PARAGRAPH // 2:
            return
        good = (box for box, worth in boxes.items() if worth >= 0.8 * most)
        box = min(good, key=lambda box: outline.length(outline.spans[box]))
        own = [number for number in self._within(outline.spans[box]) if prose[number]]
        if box.tag == "p":  # it may stand loose among its fellows, and much else
            own = self._with_fellows(box, prose) or own
        lines = (self._lines[number] for number in range(own[0], own[-1] + 1))
        text = "\n".join(outline.text(line) for line in lines if not outline.zones[line.start])
        span = self._span_of(own)
        if len(text) <= MAX_TEXT:
            yield Spot(box, span, text, "main text", cues={"main_text": 1.0})

    def _with_fellows(self, paragraph: HtmlElement, prose: list[bool]) -> list[int]:
        """The lines of the unbroken run of like paragraphs that it stands in."""
        spans, run = self._outline.spans, [paragraph]

        def is_fellow(other: HtmlElement) -> bool:
            is_like = (other.tag, other.get("class")) == ("p", paragraph.get("class"))
            return is_like and other in spans and prose[self._numbers[spans[other].start]]

        for backwards in (True, False):
            run += takewhile(is_fellow, paragraph.itersiblings(preceding=backwards))
        return sorted(line for one in run for line in self._within(spans[one]) if prose[line])

    def _is_prose(self, number: int) -> bool:
        outline, line = self._outline, self._lines[number]
        runs = outline.runs[line.start : line.end]
        if self._ranks[number] or outline.zones[line.start] or runs[0].element.tag in _CONTROLS:
            return False
        plain = sum(len(run.text) for run in runs if run.element.tag != "a")
        is_sentence = runs[-1].text.rstrip(' ”’")').endswith((".", "!", "?", "。", "！", "…"))
        return plain >= (_PARAGRAPH // 2 if is_sentence else 3 * _PARAGRAPH // 2)

    def breadcrumbs(self) -> Iterator[Spot]:
        """The sections that the page stands in, without the home page and the page itself."""
        outline = self._outline
        trails = (e for e in outline.spans if outline.zone(e) & CRUMBS)
        if (trail := next(trails, None)) is None:
            return
        span, title = outline.spans[trail], fold(outline.title_text)
        links = [e for e in islice(trail.iter("a"), 12) if e in outline.spans]
        steps = [
            (text, link)
            for link in links
            if (text := outline.text(outline.spans[link]))
            and fold(text) not in ("", "home", title)
            and not is_home(outline.document.absolute(link.get("href", "")) or "")
        ]
        if crumbs := [text for text, _ in steps]:
            yield Spot(trail, span, crumbs, "breadcrumbs", cues={"breadcrumb": 0.5})
            names = [Name("category", "class")]
            names += [Name(word, "class") for word in outline.words(steps[-1][1])]
            yield Spot(
                trail, span, crumbs[-1], "last breadcrumb", names=names, cues={"breadcrumb": 1.0}
            )


def _is_called_heading(element: HtmlElement) -> bool:
    if element.get("aria-expanded") is not None:  # it unfolds what follows
        return True
    return element.get("class", "").lower().endswith(("title", "heading", "header", "headline"))


def _has_control(element: HtmlElement) -> bool:
    controls = element.iter("button", "input", "select", "a")
    return next(controls, None) is not None and next(element.iter("li", "p"), None) is None
