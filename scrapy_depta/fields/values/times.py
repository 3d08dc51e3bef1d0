"""Dates, times of day and durations, as the commoner languages of the web write them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta, timezone
from typing import NamedTuple

from harvest_core.page.folding import fold
from harvest_core.page.kinds import RELATIVE_DATE

_MONTH_NAMES = (
    "january januar januari janvier janv jänner enero ene gennaio gen janeiro stycznia sty ledna "
    "ocak января январь янв січня tammikuuta يناير jan",
    "february februar februari février févr fév febrero febbraio fevereiro lutego lut února şubat "
    "февраля февраль фев лютого helmikuuta فبراير feb",
    "march märz mär mrz mars marts maart mrt marzo março marca března mart марта март мар березня "
    "maaliskuuta مارس mar",
    "april avril avr abril abr aprile kwietnia kwi dubna nisan апреля апрель апр квітня "
    "huhtikuuta أبريل ابريل apr",
    "may mai maj mei mayo maio maggio mag maja května mayıs мая май травня toukokuuta مايو",
    "june juni juin junio junho giugno giu czerwca cze června haziran июня июнь июн червня "
    "kesäkuuta يونيو jun",
    "july juli juillet juil julio julho luglio lug lipca lip července temmuz июля июль июл липня "
    "heinäkuuta يوليو jul",
    "august augusti augustus août agosto ago sierpnia sie srpna ağustos августа август авг серпня "
    "elokuuta أغسطس اغسطس aug",
    "september septembre septiembre settembre setembro set września wrz září eylül сентября "
    "сентябрь сен сент вересня syyskuuta سبتمبر sept sep",
    "october oktober okt octobre octubre ottobre ott outubro out października paź října ekim "
    "октября октябрь окт жовтня lokakuuta أكتوبر اكتوبر oct",
    "november novembre noviembre novembro listopada lis listopadu kasım ноября ноябрь ноя "
    "листопада marraskuuta نوفمبر nov",
    "december dezember dez desember des décembre diciembre dicembre dic dezembro grudnia gru "
    "prosince aralık декабря декабрь дек грудня joulukuuta ديسمبر dec",
)
_MONTHS = {fold(name): n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
# Months only in a whole date: "4 out of 5", "3 set".
_ALSO_WORDS = frozenset({"out", "set", "ago", "des", "gen", "mag", "sie", "lip", "lis", "mart"})
_SECONDS = {
    unit: seconds
    for seconds, units in {
        1: "s sec secs second seconds sek sekunden secondes segundos secondi сек 秒",
        60: "m min mins minute minutes minuten minuto minutos minuti minuut minut minuty minuter "
        "mn dk dakika perc мин минут минуты 分 分钟 분",
        3600: "h hr hrs hour hours std stunde stunden heure heures hora horas ora ore uur godz "
        "godzin godziny hod tim timme timmar saat óra ч час часа часов 時間 小时 시간",
        86400: "d day days tag tage jour jours día días dia dias giorno giorni dag dagen dagar dni "
        "gün день дня дней 日間 天",
        604800: "wk wks week weeks woche wochen semaine semaines semana semanas settimane weken",
        0: "month months monat monate mois mes meses mesi year years yr yrs jahr jahre an ans año "
        "años anos anni jaar",  # of no one length
    }.items()
    for unit in units.split()
}

_DAY = r"(?<![\d.,:])(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"(?P<year>[12]\d{3})(?![\d:])"
_WORD = re.compile(r"[^\W\d_]{3,12}")
_DAY_BEFORE = re.compile(rf"{_DAY}(?:\s?[-–]\s?\d\d?\.?)?[\s/-]?(?:de |of )?$")
_DAY_AFTER = re.compile(rf"\.?[\s-]?{_DAY}(?![\w:])(?:\s?[-–]\s?\d\d?(?=,? \d{{4}}))?")
_YEAR_AFTER = re.compile(rf"\.?,?[\s/-]?(?:del? )?{_YEAR}|-(?P<short>\d\d)(?![\d:])")
_IN_DIGITS = re.compile(
    r"(?<![\d.])(?:([12]\d{3})(?:[-/]|[.年년]\s?)(\d\d?)(?:[-/]|[.月월]\s?)(\d\d?)[日일]?"
    r"|(\d\d?)([-/.])\s?(\d\d?)\5\s?([12]\d{3}|\d\d)|(?:\d{4}年\d\d?月|\d\d?[月월]\s?\d\d?[日일]))"
    r"(?!\d|\.\d)"
)
_RELATIVE = re.compile(RELATIVE_DATE, re.IGNORECASE)
_RELATIVE_SIGN = re.compile("ago|day|vor|il y|hace|[前전]")
_HALF = r"\s?([ap])\.?m\b\.?"
_UNTIL = r"\s?(?:[-–]|to)\s?"
_TIME = re.compile(
    r"(?<![\d:.+])(?<!PT)(\d\d?)(?:[:h](\d\d)(?::(\d\d)(?:\.\d+)?)?(?![\d:])"
    rf"|(?:\.(\d\d))?(?=(?:{_UNTIL}[\d:.]{{1,5}})?{_HALF}|\sUhr))"
    rf"(?:{_HALF}|\sUhr|(Z\b|\s?(?:UTC|GMT)\b(?![+-])|(?:\s?(?:UTC|GMT))?[+-]\d\d:?\d\d\b))?",
    re.IGNORECASE,
)
_LATER_HALF = re.compile(rf"{_UNTIL}(\d\d?)(?:[:.]\d\d)?{_HALF}", re.IGNORECASE)
_ISO_DURATION = re.compile(
    r"P(?:0Y)?(?:0M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+(?:\.\d+)?)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
)
_STRETCH = re.compile(r"(?<![\w.,/])(?<!\d:)(\d{1,4}(?:[.,]\d\d?)?)[\s-]?(?:total )?([^\W\d_]+)\.?")
_NEXT_STRETCH = re.compile(r",?\s?(?:(?:and|und|et|y|e|en|&)\s)?(\d\d?)(?!\d)\s?([^\W\d_]*)")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d)")


class Day(NamedTuple):
    start: int
    end: int
    #: Under "DMY" and "MDY", where that order can read it. Empty for "3 May" or "2 days ago".
    readings: dict[str, date]


def days_in(text: str) -> list[Day]:
    """In the order in which they stand. The text must be short."""
    days = [*_in_digits(text)]
    if not text.isascii() or not _MONTHS.keys().isdisjoint(_WORD.findall(text.lower())):
        days += _in_words(text)
    if _RELATIVE_SIGN.search(text.lower()):
        days += [Day(*found.span(), {}) for found in _RELATIVE.finditer(text)]
    return sorted(days, key=lambda day: day.start)


def _in_digits(text: str) -> Iterator[Day]:
    for found in _IN_DIGITS.finditer(text):
        year, month, day, first, mark, second, last = found.groups()
        if year:
            readings = _readings(year, (month, day), (month, day))
        elif last and (mark != "." or len(last) == 4 or len(first + second) == 4):  # no version
            readings = _readings(last, (second, first), (first, second))
        else:
            readings = {}
        if readings or not (year or last):
            yield Day(*found.span(), readings)


def _in_words(text: str) -> Iterator[Day]:
    for word in _WORD.finditer(text):
        name = word[0].lower() if word[0].isascii() else fold(word[0])
        if not (month := _MONTHS.get(name)):
            continue
        start, end = word.span()
        after = _DAY_AFTER.match(text, end)
        day = _DAY_BEFORE.search(text, max(start - 12, 0), start)
        if not day or (after and text[end] != "-" and _YEAR_AFTER.match(text, after.end())):
            day = after
        if day:
            start, end = min(start, day.start()), max(end, day.end())
        year = _YEAR_AFTER.match(text, end)
        if day and year:
            pair = month, day["day"]
            yield Day(start, year.end(), _readings(year["year"] or year["short"], pair, pair))
        elif (day or year) and name not in _ALSO_WORDS:
            yield Day(start, year.end() if year else end, {})


def _readings(year: str, *months_and_days: tuple[int | str, str]) -> dict[str, date]:
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
    readings = {}
    for order, (month, day) in zip(("DMY", "MDY"), months_and_days, strict=True):
        with suppress(ValueError):
            readings[order] = date(full_year, int(month), int(day))
    return readings


def times_in(text: str) -> Iterator[tuple[int, int, time]]:
    """Each time of day, after its start and its end."""
    for found in _TIME.finditer(text):
        hours, minutes, seconds, dotted, _, half, zone = found.groups()
        hour, end = int(hours), found.end()
        if not half and (later := _LATER_HALF.match(text, end)):  # "7:30 - 9 pm" stays whole
            is_same_half = hour % 12 <= int(later[1]) % 12
            half, end = "p" if (later[2].lower() == "p") == is_same_half else "a", later.end()
        if half and hour <= 12:
            hour = hour % 12 + 12 * (half.lower() == "p")
        if zone and zone[0] == "-" and not seconds and text[found.start() - 1] != "T":
            zone, end = None, found.start(7)  # "10:00-12:00" is a span
        with suppress(ValueError):
            minute = int(minutes or dotted or 0)
            yield found.start(), end, time(hour, minute, int(seconds or 0), tzinfo=_zone(zone))


def _zone(text: str | None) -> timezone | None:
    if not text:
        return None
    hours, minutes = divmod(int(re.sub(r"\D", "", text) or 0), 100)
    return timezone(timedelta(hours=hours, minutes=minutes) * (-1 if "-" in text else 1))


def durations_in(text: str) -> Iterator[tuple[int, int, timedelta | None]]:
    """Each duration, after its start and its end. Months and years have no one length: None."""
    if (iso := _ISO_DURATION.fullmatch(text)) and iso.lastindex and len(text) < 30:
        units = zip(iso.groups(), (604800, 86400, 3600, 60, 1), strict=True)
        with suppress(OverflowError):
            yield 0, len(text), timedelta(seconds=sum(float(n or 0) * unit for n, unit in units))
        return
    end = 0
    for found in _STRETCH.finditer(text):
        unit = _SECONDS.get(found[2].lower())
        if unit is None or found.start() < end:
            continue
        seconds, end, is_exact = float(found[1].replace(",", ".")) * unit, found.end(2), unit > 0
        while more := _NEXT_STRETCH.match(text, end + text.startswith(".", end)):
            smaller = _SECONDS.get(more[2].lower()) if more[2] else 60 * (unit == 3600)  # "1h30"
            if not smaller or smaller >= unit > 0:
                break
            seconds, end, unit = seconds + int(more[1]) * smaller, more.end(), smaller
        # Alone, a letter is as likely to be metres, a decade or "3D".
        if end > found.end(2) or found[2].lower() not in ("m", "s", "d"):
            yield found.start(), end, timedelta(seconds=seconds) if is_exact else None


def clock_durations(text: str) -> list[timedelta]:
    """What "1:02:03" means, or the two things that "2:30" may."""
    if not (found := _CLOCK.fullmatch(text)):
        return []
    read = timedelta(hours=int(found[1] or 0), minutes=int(found[2]), seconds=int(found[3]))
    return [read] if found[1] else [read, read * 60]
