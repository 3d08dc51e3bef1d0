"""Writing the end tags that a page's author left out, where rows would nest without them.

The repair edits the source, and lxml parses the result. So a repaired page has the tree of the
same page written properly, and one template reads both. An HTML5 parser would give another tree
(tbody, reopened formatting) and would still nest unclosed divs.

- A row, cell or list item ends where the next starts, whatever was left open inside it.
- A block's end tag ends all that is open inside it.
- Elements of one kind that lie each inside the last are siblings, if the page lacks about as many
  end tags as it takes to part them. A thread has its end tags, and stays a thread.
- `</body>` and `</html>` end nothing.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from harvest_core.page.markup import INLINE, key_of
from harvest_core.page.words import word_set

# Whatever is left open runs to the end of the page, so that no text is scanned twice.
_TOKEN = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(script|style|textarea|title|iframe|xmp)(?=[\s>])(?:[^>]*/>|.*?(?:</\1|\Z))"
    r"""|<(/?)([a-z][^\s/>]*)((?:[^>=]+|=\s*"[^"]*"|=\s*'[^']*'|=)*)(?:>|\Z)""",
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


@dataclass(eq=False, slots=True)
class _Tag:
    name: str
    start: int
    is_end: bool
    kind: str = ""  # the name and the first class
    lead: str = ""  # the kind of the next tag
    words_before: int = 0  # pieces of text
    chain: _Chain | None = None


@dataclass(eq=False)
class _Chain:
    """Elements of one kind, nested in one another."""

    name: str
    needs: dict[_Tag, int] = field(default_factory=dict)  # end tags, for each that holds another
    begins_alike: bool = True
    is_rows: bool = False


def repaired(html: str) -> str:
    """`html` with the missing end tags written, or unchanged if lxml has no need of them."""
    mended = html
    reading = _Reading(tags := _tags_of(mended))
    for _ in range(_PASSES):
        if not _find_rows(reading):
            break
        mended = _edited(mended, _Reading(tags).row_ends)
        reading = _Reading(tags := _tags_of(mended))
    if mended == html and not reading.is_needed:
        return html
    return without_page_ends(_edited(mended, reading.edits))


def _tags_of(html: str) -> list[_Tag]:
    tags: list[_Tag] = []
    words = position = 0
    for match in _TOKEN.finditer(html):
        words += bool(html[position : match.start()].strip())
        position = match.end()
        if not match[3]:
            continue
        tag = _Tag(match[3].lower(), match.start(), bool(match[2]), words_before=words)
        if not tag.is_end:
            found = _CLASS.search(match[4])
            tag.kind = key_of(tag.name, found[found.lastindex or 0] if found else None)
            if tags and not tags[-1].lead:
                tags[-1].lead = tag.kind
        if tag.name not in _VOID and not match[4].endswith((" /", '"/', "'/")) and match[4] != "/":
            tags.append(tag)
    for tag in tags:
        if tag.kind == tag.name:
            tag.kind += f">{tag.lead}"  # with no class, only its content tells what it is
    return tags


class _Reading:
    """One pass over the tags, with a stack of the open elements."""

    def __init__(self, tags: list[_Tag]) -> None:
        self.edits: list[tuple[int, str]] = []
        self.row_ends: list[tuple[int, str]] = []  # the edits that part the marked chains
        self.is_needed = False
        self.lacking: Counter[str] = Counter()
        self.chains: list[_Chain] = []
        self._stack: list[_Tag] = []
        # Places in the stack, so that no step searches it.
        self._named: defaultdict[str, list[int]] = defaultdict(list)
        self._of_kind: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for tag in tags:
            if tag.name not in _PAGE:
                (self._end if tag.is_end else self._start)(tag)
        self.lacking.update(tag.name for tag in self._stack)

    def _innermost(self, names: Iterable[str]) -> int:
        return max([places[-1] for name in names if (places := self._named[name])], default=-1)

    def _start(self, tag: _Tag) -> None:
        if tag.name in _ENDS:
            ended, barriers = _ENDS[tag.name]
            if (place := self._innermost(ended)) > self._innermost(barriers):
                closed = self._close(place, tag)
                self.is_needed |= not _END_IS_OPTIONAL.issuperset(closed)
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
            self._close(place, tag)
            self.row_ends.append(self.edits[-1])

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
        self.edits.append((before.start, "".join(f"</{name}>" for name in names)))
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


def without_page_ends(html: str) -> str:
    """`html` without `</body>` and `</html>`, after which lxml starts a second tree."""
    return _TOKEN.sub(lambda m: "" if m[2] and m[3].lower() in _PAGE else m[0], html)


def _edited(html: str, edits: list[tuple[int, str]]) -> str:
    parts: list[str] = []
    position = 0
    for start, text in edits:
        parts += html[position:start], text
        position = start
    return "".join([*parts, html[position:]])
