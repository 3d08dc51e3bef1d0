"""The date that a text gives, if it gives exactly one and says nothing more.

dateparser finds a date in nearly anything, so its answer is checked against the text.
"""

from __future__ import annotations

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from harvest_core.page.words import word_set

# A minus after a time is an offset only in the forms that machines write. "10:00-12:00" is a span.
_TIME = re.compile(
    r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?"
    r"(?: ?(?:\+|(?:UTC|GMT)[+-]|(?<=T\d\d:\d\d)-|(?<=:\d\d:\d\d)-|(?<=\d{3})-)\d\d(?::?\d\d)?"
    r"| -(?:0\d|1[0-2])[03]0)?(?![\d:])"
)
_WORD = re.compile(r"[^\s\d.,/()\[\]'-]+")
# IST, BST and their like name several zones, and ET is two offsets.
_ZONES = word_set("UTC GMT CEST EEST WEST EDT PDT MDT AEDT NZDT JST KST HKT SGT MSK")
_AMERICAN_ZONES = word_set("EST CST CDT MST PST")
# These are often written all the year round, for the local time of the day.
_WINTER_ZONES = word_set("CET EET WET EST CST MST PST")
_ARTICLES = word_set("on the le el")
_MONTHS_AND_DAYS = word_set(
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)


def whole_date(text: str, language: str) -> date | str | None:
    """A date whose every number is in the text, and that accounts for every number there."""
    rest, times = _TIME.subn(" ", text)
    numbers = list(map(int, re.findall(r"\d+", rest)))
    if len(numbers) not in (2, 3) or (len(numbers) == 3 and numbers[0] < 1000):
        return None
    if times > 1 or _is_qualified(text, language):
        return None
    moment = _parser(language, is_year_first=numbers[0] >= 1000).get_date_data(text).date_obj
    if moment is None:
        return None
    year, month, day = moment.year, moment.month, moment.day
    if numbers not in ([year, month, day], [day, year], [year, day]):
        return None
    if not times:
        return date(year, month, day)
    if not moment.tzinfo:
        return datetime.combine(moment.date(), moment.time())
    # Some of Scrapy's exporters would drop the zone of a datetime.
    return str(moment.isoformat()) if _has_sure_offset(text, month, language) else None


def _is_qualified(text: str, language: str) -> bool:
    """Whether a word such as "after", "by" or "about" stands with the date."""
    infos = [_locale(name).info for name in _languages(language)]
    names = {n.rstrip(".") for info in infos for key in _MONTHS_AND_DAYS for n in info[key]}
    opening = re.split(r"\d", text.lower(), maxsplit=1)[0]
    known = {word for name in names | _ARTICLES for word in _WORD.findall(name)}
    relative = {word for info in infos for word in (*info["ago"], *info["in"])}
    return not known.issuperset(_WORD.findall(opening)) or not relative.isdisjoint(
        _WORD.findall(text.lower())
    )


def _has_sure_offset(text: str, month: int, language: str) -> bool:
    if re.search(r"\d ?(?:UTC|GMT)?[+-]\d\d:?\d\d\D*$|[+-]\d\d$|\d ?Z$", text):
        return True
    zones = {word.upper() for word in re.findall(r"[A-Za-z]+", text)}
    if zones & _WINTER_ZONES and 3 <= month <= 10:
        return False
    if zones & _AMERICAN_ZONES:
        return language in ("en-us", "en-ca")
    return bool(zones & (_ZONES | _WINTER_ZONES))


def _languages(language: str) -> list[str]:
    base = language.partition("-")[0]
    return [base, "en"] if base != "en" and _locale(base) else ["en"]


@lru_cache(maxsize=64)
def _parser(language: str, *, is_year_first: bool) -> Any:
    from dateparser.date import DateDataParser

    settings = {
        "STRICT_PARSING": True,
        "PARSERS": ["absolute-time"],
        "DATE_ORDER": "YMD" if is_year_first else "DMY",
    }
    return DateDataParser(_languages(language), use_given_order=True, settings=settings)


@lru_cache(maxsize=64)
def _locale(name: str) -> Any:
    from dateparser.languages.loader import default_loader

    try:
        return default_loader.get_locale(name)
    except ValueError:
        return None
