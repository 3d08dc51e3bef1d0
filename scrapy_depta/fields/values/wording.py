"""The words that a page puts before a value: "Posted in", "by", "Filed:", "SKU"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from harvest_core.page.words import word_set
from scrapy_depta.fields.values.spans import MAX_READ, spans_in

MAX_BYLINE = 140  # in a longer text, "by" is just a word

_WEEKDAY = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|\w+tag|mittwoch"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche"
)
_DID = (
    r"\w{2,12}ed|written|sold|made|sent|built|held|\w*ge\w{3,12}(?:t|en)|ver\w{3,12}t|erstellt"
    r"|\w{3,12}ée?|écrit|vendu|\w{3,12}(?:ado|ido|ato|ito)|scritto|venduto"
)
#: What leads up to a date.
DATE_LEAD = re.compile(
    r"(?:(?<=\s)(?:last )?(?:posted|published|updated|modified):? ?|\b(?=[a-zà]))"
    rf"(?:(?:on|at|am|um|vom|le|à|el|il|em|op|den|about) )?(?:(?:{_WEEKDAY})\.?,? )?$",
    re.IGNORECASE,
)
#: Around an amount, which stands at the NUL, that is not what the thing costs.
AMOUNT_ASIDE = re.compile(
    r"(?:\+|-|sav(?:e|ings?)|spar\w+|rabatt|économi\w+|ahorr\w+|risparmi\w*|shipping|delivery"
    r"|versand|livraison|envío|\bor|\d ?x)\W{0,3}\0"
    r"|\0 ?(?:/|per\b|pro\b|each|off\b|shipping|delivery|versand|in[ck]l?\b|ex[ck]?l?\b)",
    re.IGNORECASE,
)
BY = word_set("by von par por door av af przez")
_PREPOSITIONS = BY | word_set("in under at @ from dans unter en da di")
_PREPOSITION = re.compile(
    rf"(?<![\w'’-])(?:({_DID}) )?({'|'.join(sorted(_PREPOSITIONS))}):? (?=[^\W\d]|[@#])",
    re.IGNORECASE,
)
_COLON = re.compile(r"(?<=[^\s\d:]) ?[:：](?!//|:)|(?<=\w-1[03]):")
_LABEL_WORDS = re.compile(r"(?:[^\W\d][\w'’./&()-]{0,24} ){0,3}[^\W\d][\w'’./&()-]{0,24}(?: ?#)?$")
_CODE_LABEL = re.compile(
    r"(?:[A-Z]{2,5}(?:-1[03])?|[^\W\d]{2,12}\.?[ -]?(?:#|№|(?:No|Nr|nr|no|ID|[Cc]ode)\b\.?)|Ref\.?)"
    r"(?:(?<=#)| )(?=[\w./-]*\d[\w./-]*$)"
)
_TOKEN = re.compile(r"[^\W\d_]+[:：]?")


class Wording(NamedTuple):
    start: int
    end: int
    is_sure: bool = True  # and not perhaps a part of a title, as in "Stand by Me"


@lru_cache(maxsize=4096)
def wordings_in(text: str) -> tuple[Wording, ...]:
    """Those that one text shows by itself, in their order. It must be short."""
    found = _labels(text) if ":" in text or "：" in text else []
    code = not found and len(text) <= 40 and _CODE_LABEL.match(text)
    if code and not any(span.start == 0 for span in spans_in(text)):  # "USD 5", "MAY 2024"
        found = [Wording(0, len(code[0].rstrip()))]
    if len(text) > MAX_BYLINE or _PREPOSITIONS.isdisjoint(text.lower().replace(":", " ").split()):
        return tuple(found)
    for phrase in _PREPOSITION.finditer(text):
        start, end, word = phrase.start(), phrase.end(2), phrase[2].lower()
        if any(one.start < end and start < one.end for one in found):
            continue
        before = text[:start].rstrip()
        opens = not before[-1:].isalpha() or before.endswith((" am", " pm", " AM", " PM"))
        opens |= bool(phrase[1] and phrase[1].istitle() and before.rpartition(" ")[2].islower())
        is_by = word in BY
        if opens and (is_by or (phrase[1] and not phrase[2].istitle())):
            found.append(Wording(start, end))
        elif phrase[2] == word and (found or (opens and before[-1:] not in ".")) and word != "di":
            if (
                word == "by"
                or (word == "in" and len(text) < 60)
                or not text[phrase.end()].islower()
            ):
                found.append(Wording(start if phrase[0].islower() else phrase.start(2), end))
        elif phrase[2] == "by" and any(span.kind == "date" for span in spans_in(text)):
            found.append(Wording(start if phrase[0].islower() else phrase.start(2), end))
        elif phrase[2] in ("by", "at", "@") and text[phrase.end()].isupper() and phrase.start(2):
            found.append(Wording(phrase.start(2), end, is_sure=False))
    return tuple(sorted(found))


def _labels(text: str) -> list[Wording]:
    labels: list[Wording] = []
    for colon in _COLON.finditer(text):
        start = labels[-1].end if labels else 0
        ends = [span.end for span in spans_in(text) if start < span.end <= colon.start() - 3]
        start = max([start, colon.start() - 40, *ends])
        if not (words := _LABEL_WORDS.search(text, start, colon.start())):
            continue
        start, before = words.start(), text[: words.start()].rstrip()
        if before and (before[-1].isalpha() or before[-1] in ":："):
            # It follows a worded value, so it starts at its last capital.
            tokens = list(re.finditer(r"\S+", words[0]))
            start += next((t for t in reversed(tokens) if t[0][0].isupper()), tokens[-1]).start()
            if not labels and not any(not span.amount for span in spans_in(text)):
                continue
        labels.append(Wording(start, colon.end()))
    return labels


def shared_wordings(texts: Sequence[str]) -> list[Wording]:
    """In the first text, the runs of words that every text has, in whatever language."""
    shared = set(_TOKEN.findall(texts[0]))
    for text in texts[1:]:
        if not (shared := shared.intersection(_TOKEN.findall(text))):
            return []
    first, runs = texts[0], list[Wording]()
    typed = [(one.start, one.amount.unit_end if one.amount else one.end) for one in spans_in(first)]
    for token in _TOKEN.finditer(first):
        if token[0] in shared and not any(start <= token.start() < end for start, end in typed):
            is_next = runs and first[runs[-1].end : token.start()] == " "
            runs.append(Wording(runs.pop().start if is_next else token.start(), token.end()))
    # Capitals that titles share are a brand or the like.
    return [
        run
        for run in runs
        if first[run.end - 1] in ":："
        or (first[run.end : run.end + 1] == " " and first[: run.end].split()[-1].islower())
        or (run.start == 0 and first[0].lower() == first[0].upper())
    ]


def is_plain_text(text: str, start: int, end: int) -> bool:
    """Whether this stretch is words that nothing marks as a date, a count or the like."""
    if start >= end or (
        len(text) <= MAX_READ and any(one.start == start for one in wordings_in(text))
    ):
        return False
    spans = [span for span in spans_in(text) if start <= span.start < end]
    if not spans:
        return any(map(str.isalpha, text[start:end])) or text[start] in "$€£¥"
    if spans[0].start == start and spans[0].kind != "number":
        return False  # "£30 per year"
    rest = len(text[start:end].split()) - sum(len(text[s.start : s.end].split()) for s in spans)
    is_number = all(span.kind in ("number", "year") for span in spans)
    return rest > 2 or (is_number and text[start].isalpha())
