"""Values that a page draws and does not write: a tick or a cross, a row of stars, a bar.

The tree has no node for an element without text, so these are read from the markup. An *icon* is a
run of such elements. Its *sign* says where it stands and how to read it, so that later pages give
the same words:

- `stars i.star.0 i 5F3A`: count the `i` elements that look like a lit one.
- `icon i.fa.0 fa+lg`: give the words of its markup, less those that all records have.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse, groupby, islice
from operator import attrgetter
from typing import TypeAlias
from zlib import crc32

from lxml.etree import tostring
from lxml.html import HtmlElement

from harvest_core.page.kinds import has_words
from harvest_core.page.states import state_in
from harvest_core.page.tree import Node
from harvest_core.page.words import mentions, word_set

STARS, ICON, GRADE = "stars", "icon", "grade"

_SAMPLE = 8
_USUAL_STARS, _MOST_STARS = 5, 10
_MOST_STATES = 6
_DRAWN = word_set("i span svg div em b s p a li ul dd img label input")
_GLYPHS = word_set("i span svg")
_OF_ANY_ICON = word_set("fa fas far solid regular bi glyphicon ico icon icons text")
_CELL = "td"
_CONTROLS = ("a", "button")
_RATING_WORDS = word_set("star stars rating ratings rate rated score grade allstar")
_NUMBER_WORDS = {w: str(n) for n, w in enumerate(["zero", "one", "two", "three", "four", "five"])}
_GRADE = re.compile(r"(?<![\d.])(?:\d|10|[0-4]5|[1-5]0|\d[-_.]\d)(?=$|[-_]?(?:of|stars?)\b)")
_AMOUNT = re.compile(r"(?:[\d.]+%?|[a-z]{3,})(?: half)?")
_STATE = re.compile(r"[a-z]+(?: [a-z]+){0,2}|[0-5]|SVG\w+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+(?:\.\d+)?%?")
_NAMING = word_set("class href xlink:href src data-icon data-value icon name")
_STAR = re.compile(r"(?i)(?<![a-z])stars?(?![a-z])")
_COLOUR = re.compile(r"(?:color|fill)\s*:\s*([^;]+)")
_EXTENT = re.compile(r"(?<![\w-])(?:width\s*:\s*([\d.]+%)|--[\w-]+\s*:\s*([\d.]+%?)\s*(?:;|$))")

_tag_of = attrgetter("tag")

Run: TypeAlias = list[HtmlElement]


def signs_in(nodes: Sequence[Node]) -> Iterator[tuple[str, list[str]]]:
    """Each icon that tells these instances of one element apart or may yet, with its values."""
    for sign, is_alike in _signs(nodes):
        values = read_sign(sign, nodes)
        if not is_alike or len(set(values)) == 1:
            yield sign, values


def _signs(nodes: Sequence[Node]) -> Iterator[tuple[str, bool]]:
    first, last = nodes[0], nodes[-1]
    if grade_of(first.markup.classes) or grade_of(last.markup.classes):
        yield GRADE, False
    elif first.tag == _CELL and _are_icon_cells(nodes):
        runs = [run for node in nodes if (run := _run_at(node, _CELL))]
        yield (runs and _stars_sign(_CELL, runs, first)) or _icon_sign(_CELL, runs), False
    elif _blanks(first) or _blanks(last):
        icons = [_icons(node) for node in nodes[:: len(nodes) // _SAMPLE + 1]]
        for place in _places(icons):
            sample = [found[place] for found in icons if place in found]
            if not _may_tell(sample, first):
                continue
            distinct = _distinct(sample)
            if len(distinct) > 1 and len({tuple(map(_look, run)) for run in distinct}) > 1:
                runs = [run for node in nodes if (run := _run_at(node, place))]
                yield from ((sign, False) for sign in _signs_at(place, runs, nodes) if sign)
            elif len(sample) == len(icons) and _may_change(sample[0], first):
                yield _watching_sign(place, sample[0]), True


def _signs_at(place: str, runs: Sequence[Run], holders: Sequence[Node]) -> list[str]:
    """Like siblings are the stars of one rating, or else icons of their own."""
    if sign := _stars_sign(place, _distinct(runs), holders[0]):
        return [sign]
    size = len(runs[0])
    if size == 1 or any(len(run) != size for run in runs):
        return [_telling_sign(place, runs, holders)]
    return [
        _telling_sign(f"{place}/{n}", [run[n : n + 1] for run in runs], holders)
        for n in range(size if size <= _MOST_STARS else 0)
    ]


def read_sign(sign: str, nodes: Sequence[Node]) -> list[str]:
    if sign == GRADE:
        return [grade_of(node.classes) for node in nodes]
    kind, _, rest = sign.partition(" ")
    place, _, how = rest.partition(" ")
    runs = [_run_at(node, place) for node in nodes]
    keys = list(map(_markup_of, runs))
    values = {key: _read(kind, how, run) for key, run in dict(zip(keys, runs, strict=True)).items()}
    return [values[key] for key in keys]


def _distinct(runs: Sequence[Run]) -> list[Run]:
    return list({_markup_of(run): run for run in runs}.values())


def _markup_of(run: Run) -> bytes:
    """Most records repeat the icons of another, which need not be read again."""
    return b"".join([tostring(top, with_tail=False) for top in run])


def _read(kind: str, how: str, run: Run) -> str:
    if not run:
        return ""
    if kind == ICON:
        return _wording(run, how.split("+"))
    tag, _, lit = how.partition(" ")
    looks = [_look(star) for top in run for star in top.iter("*") if star.tag == tag]
    has_half = any("half" in look and _code(look) != lit for look in looks)
    return f"{list(map(_code, looks)).count(lit) + has_half / 2:g}"


def name_in(sign: str) -> str:
    """What the markup that all records have calls the icon, such as "wifi"."""
    common = sign.rpartition(" ")[2].split("+") if sign.startswith(ICON) else []
    names = [
        word for word in common if word.isalpha() and len(word) > 3 and word not in _OF_ANY_ICON
    ]
    return names[0] if len(names) == 1 else ""


def is_rating(sign: str) -> bool:
    return sign.startswith((STARS, GRADE)) or mentions([sign], _RATING_WORDS)


@lru_cache(maxsize=4096)
def grade_of(classes: tuple[str, ...]) -> str:
    """The 4 of `rating-4` or `stars Four`, and the 4.5 of `star-4-5`."""
    if not mentions(classes, _RATING_WORDS):
        return ""
    for name in classes:
        words = _words_in(name)
        if len(words) > 1 and not mentions([name], _RATING_WORDS):
            continue
        if spelt := _NUMBER_WORDS.keys() & words:
            return _NUMBER_WORDS[min(spelt, key=words.index)] + ".5" * ("half" in " ".join(classes))
        if number := _GRADE.search(name):
            return re.sub("[-_]", ".", number[0])
    return ""


def _are_icon_cells(cells: Sequence[Node]) -> bool:
    """Whether a column has nothing to read. Classes that vary along with the row's are stripes."""
    sample = cells[:_SAMPLE]
    if 2 * sum(map(_has_word, sample)) > len(sample) or any(
        cell.media_end > cell.media_start for cell in cells
    ):
        return False
    if any(len(cell.element) for cell in cells if not _has_word(cell)):
        return True
    rows = (cell.parent.children for cell in cells if cell.parent)
    classes = {frozenset(one.classes for one in row if one.has_text) - {()} for row in rows}
    return len(classes) == 1 and not any(cell.has_text for cell in cells)


def _run_at(node: Node, place: str) -> Run:
    if place != _CELL:
        place, _, member = place.partition("/")
        run = _icons(node).get(place, [])
        return run[int(member) : int(member) + 1] if member.isdecimal() else run
    is_bare = not len(node.element) and not node.has_text and node.element.get("class")
    return [node.element] if is_bare else _blanks(node)


def _blanks(node: Node) -> Run:
    """The children that hold no word, link or picture, unless that is of a star."""
    blanks = node.element[:]
    if blanks and node.children:
        filled = {
            child.element
            for child in node.children
            if (child.media_end > child.media_start or _has_word(child))
            and (child.children or not _is_star(child))
        }
        blanks = list(filterfalse(filled.__contains__, blanks))
    return blanks and [e for e in blanks if e.tag in _DRAWN or "-" in str(e.tag)]


def _is_star(node: Node) -> bool:
    """Whether a leaf is a picture of one, or its name in an icon font."""
    if node.end > node.start:
        return (
            "-" in node.markup.key and node.first_text.startswith("star") and " " not in node.text
        )
    return bool(_STAR.search(node.element.get(b"src") or node.markup.key))


def _has_word(node: Node) -> bool:
    pieces = node.tree.pieces
    return node.end > node.start and (
        has_words(pieces[node.start]) or any(map(has_words, pieces[node.start : node.end]))
    )


def _icons(node: Node) -> dict[str, Run]:
    """Each under its place by tag and class, and the only one of its tag under that too."""
    icons: dict[str, Run] = {}
    runs = [(str(tag), list(run)) for tag, run in groupby(_blanks(node), _tag_of)]
    tags = [tag for tag, _ in runs]
    stems: dict[str, int] = {}
    for tag, run in runs:
        stem = f"{tag}.{''.join(_words_in(run[0].get(b'class', ''))[:1])}"
        stems[stem] = number = stems.get(stem, -1) + 1
        icons[f"{stem}.{number}"] = run
        if tags.count(tag) == 1:
            icons[tag] = run
    return icons


def _places(icons: Sequence[dict[str, Run]]) -> list[str]:
    """A tag alone tells the place where the class is itself the value."""
    counts = Counter(place for found in icons for place in found)
    by_class = [place for place in counts if "." in place]
    fullest: Counter[str] = Counter()
    for place in by_class:
        tag = place.partition(".")[0]
        fullest[tag] = max(fullest[tag], counts[place])
    tags = [place for place in counts if "." not in place and counts[place] > fullest[place]]
    return tags + [place for place in by_class if place.partition(".")[0] not in tags]


@lru_cache(maxsize=4096)
def _words_in(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text))


def _look(top: HtmlElement) -> tuple[str, ...]:
    """The words of all that decides how it is drawn. An outline is a code in capitals."""
    words: list[str] = []
    for element in top.iter("*"):
        for name, value in element.items():
            if name in _NAMING and (name != "name" or element.tag != "input"):
                words += _words_in(value.rpartition("#")[2])
            elif name == "d":
                words.append(f"SVG{_code([value])}")
            elif name == "fill":
                words.append(_colour(value))
            elif name == "style":
                words += map(_colour, _COLOUR.findall(value))
                words += ["".join(extent) for extent in _EXTENT.findall(value)]
            elif name == "checked":
                words.append(name)
            elif name == "aria-label" and element.tag == "svg":
                words += value.lower().split()
        if element.text and element.tag != "style":
            words += element.text.lower().split()
    return tuple(words)


def _colour(value: str) -> str:
    return "#" + "".join(filter(str.isalnum, value.lower())) if not value.isalpha() else value


def _code(words: Sequence[str]) -> str:
    """Without the numbers that tell one star of a row from the next."""
    return f"{crc32(ascii([word for word in words if not word.isdigit()]).encode()):X}"


def _is_named_rating(run: Run, holder: Node) -> bool:
    inner = [run[0], *islice(run[0].iterdescendants("*"), 2)]
    names = [e.get("class") or e.get("href") or "" for e in inner]
    return mentions([*holder.classes, *names], _RATING_WORDS)


def _may_tell(runs: Sequence[Run], holder: Node) -> bool:
    first = _row_in(_row_in(runs[0])[:1])[0]
    return first.tag in _GLYPHS or not len(first) or _is_named_rating(runs[0], holder)


def _may_change(run: Run, holder: Node) -> bool:
    """A rating, a state, or a glyph outside any control. Each costs a look on every later page."""
    is_in_control = any(node and node.tag in _CONTROLS for node in (holder, holder.parent))
    is_glyph = not is_in_control and (run[0].tag in _GLYPHS or bool(state_in(_wording(run, ()))))
    return is_glyph or len(_row_in(run)) == _USUAL_STARS or _is_named_rating(run, holder)


def _watching_sign(place: str, run: Run) -> str:
    """A row of stars keeps its words when fewer are lit."""
    star, *others = _row_in(run)
    if len(others) > 1 and not _wording(run, ())[:1].isdecimal():
        return f"{STARS} {place} {star.tag!s} {_code(_look(star))}"
    return f"{ICON} {place} "


def is_one_state(sign: str, nodes: Sequence[Node], values: Sequence[str]) -> bool:
    """Whether its words are a value as they stand, which those of a row of stars are not."""
    if not sign.startswith(ICON):
        return sign == GRADE
    runs = [run for node in nodes if (run := _run_at(node, sign.split()[1]))]
    are_single = all(len(_row_in(run)) == 1 for run in runs)
    return are_single and all(_STATE.fullmatch(value) for value in values if value)


def _stars_sign(place: str, runs: Sequence[Run], holder: Node) -> str:
    """Stars are a row of like things, with the lit ones first."""
    rows = list(map(_row_in, runs))
    longest = max(rows, key=len)
    if not 3 <= len(longest) <= _MOST_STARS or len({star.tag for star in longest}) > 1:
        return ""
    tag = str(longest[0].tag)
    looks = {tuple(_code(_look(star)) for star in row) for row in rows if row[0].tag == tag}
    orders = sorted({tuple(look for look, _ in groupby(row)) for row in looks})
    kinds = len(set().union(*orders))
    if len(looks) < 2 or kinds > 3 or any(len(set(order)) < len(order) for order in orders):
        return ""
    # Where no name says so, a row has one length, or nothing but lit icons.
    is_plain = len(set(map(len, rows))) == 1 or kinds == 1
    is_of_five = len(longest) == _USUAL_STARS and len(looks) > 2 and bool(_look(longest[0]))
    if not (_is_named_rating(runs[0], holder) or (is_plain and (is_of_five or tag == "svg"))):
        return ""
    return f"{STARS} {place} {tag} {max(orders, key=len)[0]}"


def _row_in(run: Run) -> Run:
    while len(run) == 1 and run[0].tag != "svg" and (inner := list(run[0].iterchildren("*"))):
        run = inner
    return run


def _icon_sign(place: str, runs: Sequence[Run]) -> str:
    looks = {frozenset(word for top in run for word in _look(top)) for run in runs}
    common = frozenset.intersection(*looks) if len(looks) > 1 else ()  # a lone tick keeps its name
    return f"{ICON} {place} {'+'.join(sorted(word for word in common if '+' not in word))}"


def _telling_sign(place: str, runs: Sequence[Run], holders: Sequence[Node]) -> str:
    """Outside a column of its own, an icon counts as a rating, or as one of a few states."""
    count, runs = len(runs), _distinct(runs)
    is_rated = _is_named_rating(runs[0], holders[0])
    if not is_rated and (count != len(holders) or any(len(_row_in(run)) > 1 for run in runs)):
        return ""
    sign = _icon_sign(place, runs)
    wordings = {_wording(run, sign.rpartition(" ")[2].split("+")) for run in runs}
    if is_rated:
        rows = [row for run in runs if len(row := _row_in(run)) > 2]
        are_alike = all(_look(row[0]) == _look(row[-1]) for row in rows)
        amounts = (_AMOUNT.fullmatch(w) and (are_alike or "%" in w) for w in wordings - {""})
        is_scale = len(wordings) > 2 or not any(map(str.isalpha, wordings))
        return sign if is_scale and all(amounts) else ""
    is_named = not sign.endswith(" ") or _row_in(runs[0])[0].tag in _GLYPHS
    is_steady = len(wordings) <= max(2, min(_MOST_STATES, 2 * count // 3))
    return sign if is_named and is_steady and all(map(_STATE.fullmatch, wordings)) else ""


def _wording(run: Run, common: Sequence[str]) -> str:
    grades = [grade_of(tuple(e.get("class", "").split())) for top in run for e in top.iter("*")]
    if len(graded := list(filter(None, grades))) == 1:
        return graded[0]
    words = list(dict.fromkeys(w for top in run for w in _look(top) if w not in common))
    return " ".join([w for w in words if w not in _OF_ANY_ICON and w[:3] != "SVG"] or words)
