"""Names for the columns that their markup names poorly, by the matcher of fields."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from harvest_core.page.kinds import DATE, NUMBER, PRICE, PROSE, split_label
from harvest_core.page.words import slug, word_set
from harvest_core.rows.identity import counts_up
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.features import Context, features, is_possible
from scrapy_depta.fields.matching import score
from scrapy_depta.fields.names.affinity import read_name
from scrapy_depta.fields.names.lexicon import entry_of
from scrapy_depta.fields.names.meanings import meaning_named
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.values.shapes import sample_of
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import Field
from scrapy_depta.tables.clues import Surroundings
from scrapy_depta.tables.drafts import Draft
from scrapy_depta.tables.list_weights import WEIGHTS
from scrapy_depta.tables.names import is_known
from scrapy_depta.tables.storage import Learnt
from scrapy_depta.tables.template import Aligned

_MARGIN = 1.0  # whoever asks for a field vouches that the page has it; here nobody does
_SAMPLE = 3
_SURE = 0.7
#: What a column may be called for a cue or a shape alone.
_SUGGESTED = {
    **dict.fromkeys(("byline", "to_person"), "author"),
    **dict.fromkeys(("stars", "rating"), "rating"),
    **{shape: shape for shape in ("email", "phone", "address", "availability")},
    "main_text": "description",
    "to_category": "category",
    "by_stars": "review_count",
    "cents": "price",
    "url": "display_url",
}
#: Shapes that say what a value holds, though not what it means.
_HELD = ("percent", "year", "time", "area", "weight", "duration", "price")
_VAGUE = word_set("title text count amount id size color section")
_NUMBER = r"\W?\d[\d.,]*(?:\s?[kKM]\b)?\+?"
_WORDS = r"[^\W\d_]{3,}\.?(?: [^\W\d_]+\.?){0,2}"
_WORDED = re.compile(rf"\(?{_NUMBER} ({_WORDS})\)?|({_WORDS}) \(?{_NUMBER} ?\W?!?")
_FLAG = re.compile(r"\W?(?:[A-Z ]{3,20}|[^\W\d_][a-z]{2,}\.?(?: [A-Za-z][a-z]*){0,2})\W?")
_BY = re.compile(r"((?:[^\W\d_]+ )?[Bb]y) [A-Z]")


def guess_names(
    template: Learnt,
    aligned: Aligned,
    wishes: Mapping[Draft, str],
    as_read: Sequence[Draft],
    columns: tuple[Column, ...],
    omitted: Mapping[Field, Omission],
) -> dict[Draft, str]:
    """`wishes` has each one's name by its markup, or "". The template is to gain the last two."""
    names = dict(wishes)
    if not (unknown := [draft for draft, wish in wishes.items() if not is_known(wish)]):
        return names
    template = replace(template, columns=columns, omitted=omitted)
    around = Surroundings(template, aligned, as_read)
    candidates = {draft: _candidate(draft, around) for draft in unknown}
    taken = {*template.kinds, *wishes.values()}
    asked = [
        (draft, Wanted(meaning))
        for draft, candidate in candidates.items()
        for meaning in dict.fromkeys(_meanings(candidate))
        if meaning not in taken and _may_hold(meaning, draft, candidate)
    ]
    context = Context(Schema(tuple(dict.fromkeys(w for _, w in asked))), [*candidates.values()])
    scores = {
        (draft, wanted.name): score(features(wanted, candidates[draft], context), WEIGHTS)
        for draft, wanted in asked
        if is_possible(wanted, candidates[draft], context)
    }
    for draft, meaning in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[draft, meaning] > _MARGIN and meaning not in taken and draft in candidates:
            names[draft] = meaning
            taken.add(meaning)
            del candidates[draft]
    return names | {d: names[d] or _by_values(d, one, taken) for d, one in candidates.items()}


def _candidate(draft: Draft, around: Surroundings) -> Candidate:
    names, cues, _ = around.of(draft.field)
    if wording := _wording(draft):
        names.append(Name(wording, "label"))
    cues = {cue: float(degree) for cue, degree in cues.items() if degree}
    return Candidate(str(draft.field), draft.values, names=list(dict.fromkeys(names)), cues=cues)


def _wording(draft: Draft) -> str:
    """What each value says beside its number or its name: "3 rooms", "Save 25%", "by Ann"."""
    said = []
    for text in sample_of(draft.texts, _SAMPLE):
        label, rest = split_label(text)
        found = _BY.match(text) or _WORDED.fullmatch(text)
        said.append(label if label and rest else "".join(found.groups("")) if found else "")
    is_shared = len({one.lower().rstrip("s") for one in said}) == 1
    wording = max(said, key=len) if is_shared and draft.holds not in (PROSE, DATE) else ""
    if found and found.lastindex == 2:  # "Save 25%" is an amount; "Studio 54" is a name
        name = _meaning_in(Name(wording, "label"))
        return wording if name and "number" in meaning_named(name).shapes else ""
    return wording


def _meanings(candidate: Candidate) -> Iterator[str]:
    """Those that its own names, its cues and its shapes suggest."""
    for name in candidate.names:
        if name.distance <= (name.origin == "label" or "icon" in name.text):
            yield _meaning_in(name)
    for sign, degree in (*candidate.cues.items(), *candidate.shapes.items()):
        yield _SUGGESTED.get(sign, "") if degree > _SURE else ""


def _meaning_in(name: Name) -> str:
    entry = entry_of(list(read_name(name.text, name.origin).terms.values()))
    return entry.name if entry and meaning_named(entry.name).kind == "text" else ""


def _may_hold(name: str, draft: Draft, candidate: Candidate) -> bool:
    """The matcher lets a name outweigh the look of the values. Here both must agree."""
    if not name or name in _VAGUE:
        return False
    meaning, shapes = meaning_named(name), {s for s, n in candidate.shapes.items() if n > _SURE}
    if "date" in meaning.signs or draft.holds in (DATE, PRICE):
        return draft.holds in meaning.signs or (draft.holds == PRICE and name == "discount")
    if "count" in meaning.signs and "count" not in shapes and draft.holds == NUMBER:
        return False
    if "rating" in meaning.signs and not re.match(r"[^(\d]*\d", draft.texts[0]):  # (7) have rated
        return False
    if needed := meaning.shapes or meaning.signs & {"url", "person"}:
        return not shapes.isdisjoint(needed)
    return draft.holds != NUMBER and (draft.holds != PROSE or "prose" in meaning.signs)


def _by_values(draft: Draft, candidate: Candidate, taken: Container[str]) -> str:
    """What it holds, or else the column that it belongs to."""
    text, names = draft.texts[0], candidate.names
    if draft.holds == NUMBER and counts_up([one.rstrip(":") for one in draft.texts[:20]]):
        return "position"
    if wording := _wording(draft):
        name = _meaning_in(Name(wording, "label"))
        return name if name and name not in _VAGUE and meaning_named(name).signs else slug(wording)
    if held := next((shape for shape in _HELD if candidate.shapes.get(shape) == 1), ""):
        return "discount" if held == "percent" and text[0] in "-−–" else held
    if candidate.cues.get("byline") and len(draft.distinct) > 1:
        return "author"
    is_flag = len(draft.distinct) == 1 and len(draft.values) > len(draft.texts) >= _SAMPLE
    if is_flag and _FLAG.fullmatch(text):  # as "Sticky" marks some records
        return slug(text)
    owners = (_meaning_in(name) for name in names if name.distance <= 1)
    owner = next((one for one in owners if one and one in taken and one not in _VAGUE), "")
    kind = "number" if draft.holds == NUMBER else "note"
    return f"{owner}_{kind}" if owner and draft.holds not in (PROSE, DATE) else ""
