"""The parts of a value that a person would take by themselves: "1998" of "1998 · Drama".

A part has its source's cues, and may have one of these: "tidied", for the value itself without its
wording or its former price; "leading", for the words that open the text; "typed", for the one date,
price or the like of a short text; "range_end", for either end of "$5 - $9"; "in_prose".
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from harvest_core.page.words import words_of
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.values.availability import OUT_OF_STOCK, availability_of
from scrapy_depta.fields.values.choices import SETS
from scrapy_depta.fields.values.proposals import (
    Proposal,
    after_wordings,
    proposals_for,
    separator_of,
)
from scrapy_depta.fields.values.shapes import WEAK, shapes_of
from scrapy_depta.fields.values.spans import MAX_READ
from scrapy_depta.fields.values.trims import Range, quoted, range_of, steps_of
from scrapy_depta.fields.values.wording import shared_wordings

MAX_PARTS = 8
_MIN_FOR_SHARED = 3  # different texts, before the words that they share are taken for wording
_INVERSE = "true is out of stock"  # the trim for a key such as `soldOut`
_BY_CHANCE = ('of ","', 'of " - "', "country")  # trims that fit many a text
_NAMED_BY_SHAPE = {"place": "location", "availability": "availability"} | {s: s for s in SETS}
_OF_TITLES = frozenset({"heading", "main_link"})  # cues that say nothing of "1998" in a heading


def parts_of(candidate: Candidate) -> list[Candidate]:
    """Further candidates of the same source, each with its `trim`, values and names."""
    if candidate.kind == "link":
        return _addressees(candidate)
    if candidate.kind != "text" or candidate.trim or _is_block(candidate):
        return []
    sample = candidate.sample
    if set(map(type, sample)) <= {bool}:
        keys = (words_of(name.text.rpartition(".")[2]) for name in candidate.names)
        is_inverse = any(availability_of(" ".join(key)) == OUT_OF_STOCK for key in keys)
        return [_part(candidate, Proposal(_INVERSE), is_all=True)] if is_inverse else []
    if "status_among_words" in candidate.cues:
        return [_part(candidate, Proposal("status"), is_all=True)]
    texts = list(dict.fromkeys(filter(None, map(_text, sample))))
    if not (texts and (proposals := list(_proposals(texts, isinstance(sample[0], list))))):
        return []
    # Only the texts of a list are compared in length.
    is_listed_title = "longest" in candidate.cues and not _OF_TITLES.isdisjoint(candidate.cues)
    by_ranges: dict[tuple[Range | None, ...], Proposal] = {}
    wholes = tuple((0, len(text)) for text in texts)
    for proposal in proposals:
        if is_listed_title and proposal.cue == "tidied" and proposal.trim.startswith("before last"):
            continue  # a site adds its name to a page's title, but not to those in its own list
        ranges = tuple([range_of(text, proposal.trim) for text in texts])
        if any(ranges) and ranges != wholes and (ranges in by_ranges or len(by_ranges) < MAX_PARTS):
            first = by_ranges.setdefault(ranges, proposal)
            by_ranges[ranges] = first._replace(names=first.names + proposal.names)
    is_alone = sum(proposal.trim != "currency" for proposal in by_ranges.values()) == 1
    is_alone &= not any(candidate.cues.get(cue, 0) > 0.8 for cue in _OF_TITLES)
    return [
        _part(candidate, proposal, is_alone and _is_all(proposal, texts, ranges))
        for ranges, proposal in by_ranges.items()
    ]


def trimmed(value: Any, trim: str) -> Any:
    """None if the value has no such part."""
    if not trim:
        return value
    if trim == _INVERSE:
        return availability_of(not value) if isinstance(value, bool) else None
    text = _text(value)
    found = range_of(text, trim) if text else None
    return text[found[0] : found[1]] if found else None


def check_trim(trim: str) -> None:
    """Raises `ValueError`, with a message for whoever typed it."""
    if trim != _INVERSE:
        steps_of(trim)


def overlap(whole: Candidate, trim: str, other: str) -> bool:
    """Whether two parts of this source, or a part and the whole, are mostly the same characters.

    If not, each can be a field. A currency is a field beside its price.
    """
    if trim == other or "currency" in (trim, other):
        return trim == other
    if _INVERSE in (trim, other):
        return True
    texts = map(_text, whole.sample)
    pairs = ((range_of(text, trim), range_of(text, other)) for text in texts)
    crossings = [one[0] < two[1] and two[0] < one[1] for one, two in pairs if one and two]
    return 2 * sum(crossings) > len(crossings)


def _is_block(candidate: Candidate) -> bool:
    """Each line of a page's block is a candidate by itself. A list's longest text is no block."""
    cues = candidate.cues
    return bool(cues.get("several_lines") or (cues.get("main_text") and len(candidate.values) == 1))


def _addressees(links: Candidate) -> list[Candidate]:
    """The address or the number in links that write or call."""
    scheme = _text(links.sample[0]).partition(":")[0] if links.sample else ""
    if scheme not in ("mailto", "tel"):
        return []
    trim = f'after "{scheme}:", before "?"'
    values = [trimmed(value, trim) for value in links.values]
    return [Candidate(links.source, values, "text", links.names, links.cues, trim)]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " · ".join(map(str, value))
    return value if isinstance(value, str) else ""


def _proposals(texts: list[str], is_list: bool) -> Iterator[Proposal]:
    """Those that enough of the texts suggest."""
    short = [text for text in texts if len(text) <= MAX_READ and not text.startswith("http")]
    if 2 * len(short) <= len(texts):
        return
    found = [proposal for text in short for proposal in proposals_for(text)]
    themes = {proposal: _theme(proposal) for proposal in dict.fromkeys(found)}
    support = list(map(themes.get, found))
    has_wording = False
    for proposal, theme in themes.items():
        may_be_chance = not proposal.is_sure or proposal.trim.endswith(_BY_CHANCE)
        least = len(texts) - 1 if may_be_chance else min(2, len(texts) - 1)
        if is_list and "piece" in proposal.trim and "piece 1/1" not in proposal.trim:
            continue
        if support.count(theme) >= least or proposal.trim.endswith((" price", " range")):
            has_wording |= proposal.trim.startswith("after")
            yield proposal
    if len(short) >= _MIN_FOR_SHARED and not is_list:
        if not has_wording and (wordings := shared_wordings(short)):
            yield from after_wordings(short[0], wordings) if wordings[0].start == 0 else ()
        elif not has_wording and len(firsts := {text.partition(" ")[0] for text in short}) == 1:
            # "Genre Drama" has a label, and "Acme Anvil" a brand. Only a field's name can tell.
            yield from (
                Proposal(f"after {quoted(w)}", (w,), is_sure=False) for w in firsts if w.isalpha()
            )
        if separator := separator_of(short[0]):
            ending = separator + short[0].rpartition(separator)[2]
            if all(text.endswith(ending) for text in short):
                yield Proposal(f"before last {quoted(ending)}", cue="tidied")


def _theme(proposal: Proposal) -> str:
    """The same for "1 bed" and "2 beds", and for one label whatever follows it."""
    trim = proposal.trim.partition(", ")[0].lower()
    return trim.rstrip('":').removesuffix("s")


def _is_all(proposal: Proposal, texts: list[str], ranges: tuple[Range | None, ...]) -> bool:
    """Whether the part is all that the texts say, but for their wording."""
    if not proposal.names or not proposal.is_sure or not _is_wording(proposal, len(texts)):
        return False
    rests = (t[: r[0]] + t[r[1] :] if r else None for t, r in zip(texts, ranges, strict=True))
    longest = max(map(len, proposal.names)) + 4
    return all(rest is not None and len(rest) <= longest for rest in rests)


def _is_wording(proposal: Proposal, texts: int) -> bool:
    """The words of "Apollo 13" and "Dune: Part Two" are none, and a unit is worth keeping."""
    if proposal.trim.startswith("after"):
        return texts >= _MIN_FOR_SHARED or ':"' not in proposal.trim
    return proposal.trim in ("price 1", "date 1")


def _part(whole: Candidate, proposal: Proposal, is_all: bool) -> Candidate:
    cue = "tidied" if is_all else proposal.cue
    if cue == "typed" and any(map(whole.cues.get, _OF_TITLES)):
        cue = ""
    step = cue != "tidied"
    names = [Name(text, "label", not proposal.is_sure) for text in dict.fromkeys(proposal.names)]
    names += [Name(text, origin, distance + step) for text, origin, distance in whole.names]
    is_wording = cue in ("tidied", "leading") or "piece" in proposal.trim
    cues = {name: n for name, n in whole.cues.items() if is_wording or name not in _OF_TITLES}
    if step:
        cues.pop("main_text", None)
    values = [trimmed(value, proposal.trim) for value in whole.values]
    if "piece" in proposal.trim or "in brackets" in proposal.trim:  # only its value can name it
        for shape, share in shapes_of(values).items():
            if shape in _NAMED_BY_SHAPE and (share > WEAK or (share == WEAK and shape in SETS)):
                names.append(Name(_NAMED_BY_SHAPE[shape], "label", 1 if share > WEAK else 2))
    return Candidate(
        whole.source, values, whole.kind, names, cues | ({cue: 1} if cue else {}), proposal.trim
    )
