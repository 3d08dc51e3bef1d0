"""Writing the end tags that a page's author left out, where rows would nest without them.

The repair edits the source, and lxml parses the result. So a repaired page has the tree of the
same page written properly, and one template reads both. An HTML5 parser would give another tree
(tbody, reopened formatting) and would still nest unclosed divs.

- A row, cell or list item ends where the next starts, whatever was left open inside it.
- A block's end tag ends all that is open inside it.
- Elements of one kind that lie each inside the last are siblings, if the page lacks about as many
  end tags as it takes to part them. A thread has its end tags, and stays a thread.
- `</body>` and `</html>` end nothing.

The source is scanned once. Most of its elements are sound, and are left out of all further work.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from harvest_core.page.markup import INLINE, key_of
from harvest_core.page.words import word_set

# Whatever is left open runs to the end of the page, so that no text is scanned twice.
_TOKEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|(script|style|textarea|title|iframe|xmp)(?=[\s>])"
    # The bounded part strides through a script far faster than the lazy one.
    r"(?:[^>]*/>|[^<]*(?:<(?!/\1)[^<]*){0,9999}.*?(?:</\1|\Z))"
    r"""|(/?)([a-z][^\s/>]*)([^>=]*(?:=(?:\s*(?:"[^"]*"|'[^']*'))?[^>=]*)*)(>|\Z))\s*""",
    re.IGNORECASE | re.DOTALL,
)
_CLASS = re.compile(r"""\sclass\s*=\s*(?:"([^"]*)|'([^']*)|(\S+))""", re.IGNORECASE)

_VOID = word_set("area base br col embed hr img input link meta param source track wbr head")
_PAGE = word_set("html body")
_TABLE = word_set("table tbody thead tfoot tr td th")
_LISTS = word_set("ul ol menu dl table")
_BLOCKS = _TABLE | _LISTS | word_set("div li dd article section main aside nav blockquote")
_END_IS_OPTIONAL = word_set("p li dt dd tr td th tbody thead tfoot option optgroup colgroup")
# For a start tag: the open elements that it ends, and those that it does not reach past.
_ENDS = {
    "li": (("li",), _LISTS),
    "tr": (("tr",), ("table",)),
    "p": (("p",), _BLOCKS),
    **dict.fromkeys(("td", "th"), (("td", "th"), ("table", "tr"))),
    **dict.fromkeys(("dt", "dd"), (("dt", "dd"), _LISTS)),
}
_PASSES = 3  # parting the rows can show that their sections nest too
_LEAST_LACKING = 0.75  # of the end tags needed; stray ones elsewhere hide a few
_SURE_CHAIN = 3  # a shorter one must also begin alike


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(eq=False, slots=True)
class _Tag:
    name: str
    start: int
    end: int = 0  # of an end tag
    kind: str = ""  # of a start tag: the name and the first class
    words_before: int = 0  # pieces of text
    is_plain: bool = False  # it ends no element, and lies in none of its kind
    lead: str = ""  # the kind of the next tag
    chain: _Chain | None = None


@dataclass(eq=False)
class _Chain:
    """Elements of one kind, nested in one another."""

    name: str
    needs: dict[_Tag, int] = field(default_factory=dict)  # end tags, for each that holds another
    begins_alike: bool = True
    is_rows: bool = False


def repaired(html: str) -> str:
    """For a browser, in which a form has every control up to its own end tag, so gets no other."""
    return edited(html, (edit for edit in repairs_for(html) if edit.text != "</form>"))


def repairs_for(html: str, *, goes_on: bool = False) -> list[Edit]:
    """The edits that lxml needs, if any. It does if the page `goes_on` after its end."""
    reading = _Reading(tags := _tags_of(html))
    added: list[_Tag] = []
    for _ in range(_PASSES):
        if not _find_rows(reading):
            break
        added += (row_ends := _Reading(tags).row_ends)
        tags = sorted(tags + row_ends, key=lambda tag: (tag.start, tag.end != tag.start))
        for tag in tags:
            tag.chain = None
        reading = _Reading(tags)
    if not (added or reading.is_needed):
        if not goes_on:
            return []
        reading.added.clear()
    edits = [Edit(tag.start, tag.end, f"</{tag.name}>") for tag in added + reading.added]
    # After these, lxml starts a second tree.
    edits += (Edit(tag.start, tag.end, "") for tag in tags if tag.name in _PAGE and not tag.kind)
    return sorted(edits, key=attrgetter("start"))


def edited(html: str, edits: Iterable[Edit]) -> str:
    parts: list[str] = []
    position = 0
    for start, end, text in edits:
        parts += html[position:start], text
        position = end
    return "".join([*parts, html[position:]])


def _tags_of(html: str) -> list[_Tag]:
    """Without the plain elements that have their end tags, and hold only such."""
    tags = [_Tag("", 0)]  # so that there is always a last one
    kept: defaultdict[str, int] = defaultdict(int)  # by kind
    words = position = 0
    leader, described = None, cache(_described)
    for match in _TOKEN.finditer(html):
        words += match.start() != position
        position = match.end()
        _, slash, name, attributes, _ = match.groups()
        if not name:
            continue
        if slash:
            name, leader = name.lower(), None
            if tags[-1].name == name and tags[-1].is_plain:
                kept[tags.pop().kind] -= 1
            elif name not in _VOID:
                tags.append(_Tag(name, match.start(), match.end(5)))
            continue
        name, kind, is_void = described(name, attributes)
        if leader:
            leader.lead, leader = kind, None
        if is_void:
            continue
        if name in _ENDS:
            is_plain = tags[-1].name in _ENDS[name][1] and bool(tags[-1].kind)
        else:
            is_plain = not kept[kind] and name not in _PAGE
        kept[kind] += 1
        tags.append(leader := _Tag(name, match.start(), 0, kind, words, is_plain))
    del tags[0]
    for tag in tags:
        if tag.kind == tag.name:
            tag.kind += f">{tag.lead}"  # with no class, only its content tells what it is
    return tags


def _described(name: str, attributes: str) -> tuple[str, str, bool]:
    """A start tag's name and kind, and whether it has no end tag."""
    name, found = name.lower(), _CLASS.search(attributes)
    is_void = name in _VOID or attributes.endswith((" /", '"/', "'/")) or attributes == "/"
    return name, key_of(name, found[found.lastindex or 0] if found else None), is_void


class _Reading:
    """One pass over the tags, with a stack of the open elements."""

    def __init__(self, tags: list[_Tag]) -> None:
        self.added: list[_Tag] = []
        self.row_ends: list[_Tag] = []  # those that part the marked chains
        self.is_needed = False
        self.lacking: Counter[str] = Counter()
        self.chains: list[_Chain] = []
        self._stack: list[_Tag] = []
        # Places in the stack, so that no step searches it.
        self._named: defaultdict[str, list[int]] = defaultdict(list)
        self._of_kind: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for tag in tags:
            if tag.name not in _PAGE:
                (self._start if tag.kind else self._end)(tag)
        self.lacking.update(tag.name for tag in self._stack)

    def _innermost(self, names: Iterable[str]) -> int:
        return max([places[-1] for name in names if (places := self._named[name])], default=-1)

    def _start(self, tag: _Tag) -> None:
        if tag.name in _ENDS:
            ended, barriers = _ENDS[tag.name]
            if (place := self._innermost(ended)) > self._innermost(barriers):
                closed = self._close(place, tag)
                self.is_needed |= not _END_IS_OPTIONAL.issuperset(closed)
                self.is_needed |= tag.name == closed[-1] == "dd"  # lxml nests these
        elif self._of_kind[tag.kind] and tag.name not in _TABLE:
            self._nest(tag)
        self._of_kind[tag.kind].append((len(self._stack), len(self._named[tag.name])))
        self._named[tag.name].append(len(self._stack))
        self._stack.append(tag)

    def _nest(self, tag: _Tag) -> None:
        place, namesakes = self._of_kind[tag.kind][-1]
        outer = self._stack[place]
        if outer.words_before == tag.words_before or place < self._innermost(_LISTS):
            return
        if tag.chain is None:
            if outer.chain is None:
                outer.chain = _Chain(tag.name)
                self.chains.append(outer.chain)
            tag.chain = outer.chain
            tag.chain.needs.setdefault(outer, len(self._named[tag.name]) - namesakes)
            tag.chain.begins_alike &= outer.lead == tag.lead
        elif tag.chain.is_rows and outer.chain is tag.chain:
            closed = self._close(place, tag)
            self.row_ends += self.added[-len(closed) :]

    def _end(self, tag: _Tag) -> None:
        place = self._innermost((tag.name,))
        if place < 0:
            return
        if place < len(self._stack) - 1:
            is_weak = tag.name in INLINE or tag.name in ("form", "p")
            if place < self._innermost(_BLOCKS if is_weak else ("table",)):
                return
            # lxml ignores most end tags while a div is open.
            self.is_needed |= "div" in self._close(place + 1, tag) and tag.name not in _TABLE
        self._pop()

    def _close(self, place: int, before: _Tag) -> list[str]:
        names = [self._pop() for _ in range(len(self._stack) - place)]
        self.lacking.update(names)
        self.added += (_Tag(name, before.start, before.start) for name in names)
        return names

    def _pop(self) -> str:
        tag = self._stack.pop()
        self._named[tag.name].pop()
        self._of_kind[tag.kind].pop()
        return tag.name


def _find_rows(reading: _Reading) -> bool:
    """Mark the chains that the lacking end tags account for, longest first."""
    for chain in sorted(reading.chains, key=lambda chain: -len(chain.needs)):
        needed = sum(chain.needs.values())
        is_likely = chain.begins_alike or len(chain.needs) >= _SURE_CHAIN
        if is_likely and reading.lacking[chain.name] >= _LEAST_LACKING * needed:
            reading.lacking[chain.name] -= needed
            chain.is_rows = True
    return any(chain.is_rows for chain in reading.chains)
