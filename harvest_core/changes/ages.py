"""Dates that a page tells by their distance from now, and that so change by themselves."""

from __future__ import annotations

import re

from harvest_core.page.kinds import DATE, kind_of

AGE = "\0"

_FEW = r"\d{1,3}\+?|an?|one|(?:a )?few|several|ein\w{0,2}|un[aeo']?|uma?|een|quelques|unos|wenigen"
_ABOUT = r"(?:(?:about|over|almost|less than|etwa|environ|plus d[e']|más de|cerca de|circa) ?)?"
#: How the units begin. "Il y a 3 chambres" is no date.
_UNIT = (
    r"(?:(?:se[cgk][ou]nd|se[mt]+i?[am]a?[in]|minut|moment|instant|stund|day|jour|giorn|week|woche"
    r"|t[ýy]d|săpt|month|monat|m[eêě]s|year|jahr|hour|heure|hodin|[؀-ۿ])\w{0,6}"
    r"|(?:h|hr|sec|min|h?or[aeă]|d[ií]a|tag|dn[yeí]|zi|zile|mois|lun[ăi]|an|añ?n?[oi]|année|rok|let)"
    r"(?:s|e?n|e?m|y)?)\b"
)
_SPAN = rf"(?:{_FEW}) ?{_UNIT}"
_PAST_BEFORE = r"vor|il y a|hace|fa|há|před|acum|منذ|قبل"
_PAST_AFTER = (
    r"ago|fa|geleden|temu|назад|тому|sedan|siden|sitten|önce|atrás|ezelőtt|(?:yang )?lalu|trước"
    r"|ที่แล้ว|पहले"
)
_WITHIN = re.compile(
    rf"\b{_ABOUT}(?:(?:{_FEW}) ?[^\s\d]{{1,20}}(?:,| and)? ){{1,3}}(?:{_PAST_AFTER})(?!\w)"
    rf"|\b(?:{_PAST_BEFORE}) {_ABOUT}{_SPAN}"
    r"|\d{1,3} ?(?:秒|分钟?|分鐘|時間|小时|小時|[日天周週年]|週間|[ヶかカ个個]月"
    r"|초|분|시간|[일주년]|개월) ?[前전]"
    r"|\bjust now\b",
    re.IGNORECASE,
)
#: These words are dates only at the end of a short text: "Posted today", and not "USA Today".
_AT_THE_END = re.compile(
    r"(?:^|(?<=ed )|(?<=[:·|,] ))(?:now|today|yesterday|last (?:week|month|year)|heute"
    r"|(?:vor)?gestern|aujourd.hui|hier|hoy|ayer|hoje|ontem|oggi|ieri|vandaag|gisteren|dzisiaj"
    r"|wczoraj|сегодня|вчера|今[日天]|昨[日天]|오늘|어제)"
    r"(?:,? ?(?:\w{1,2} )?\d\d?[:.h]\d\d(?: ?[ap]m)?)?$",
    re.IGNORECASE,
)
_LONGEST_DATE = 60
_DAY = re.compile(
    r"(?i)(?:on |last )?(?:mon|tues?|wednes|wed|thurs|thu|fri|satur|sat|sun)(?:day)?\b.*"
)
_SHORT_SPAN = rf"(?:{_SPAN}|\d{{1,3}} ?[smhdw]\b)"
#: These may as well say how long something takes or lasts.
_PERHAPS = re.compile(
    rf"\bin {_SHORT_SPAN}(?:,? {_SHORT_SPAN}){{0,2}}|\btomorrow\b"
    rf"|\b(?:{_SHORT_SPAN},? ){{1,3}}(?:left|remaining)\b|^\d{{1,3}}(?:[smhdwy]|mo)$",
    re.IGNORECASE,
)
_METRES = re.compile(r"\d+m|\d+w", re.IGNORECASE)


def without_ages(text: str) -> str:
    """With `AGE` for each."""
    text = _WITHIN.sub(AGE, text)
    return _AT_THE_END.sub(AGE, text) if len(text) < _LONGEST_DATE else text


def has_aged(old: str, new: str) -> bool:
    """As "6 days ago" becomes "3 May". The texts are without their ages."""
    before, age, after = old.partition(AGE)
    date = new.removeprefix(before).removesuffix(after)
    return bool(age) and new == before + date + after and _is_a_date(date)


def may_have_aged(old: str, new: str) -> bool:
    """As "3d" becomes "2w", or "ends in 3 days" becomes "ends in an hour"."""
    is_a_measure = _METRES.fullmatch(old) and old[-1] == new[-1:]
    return not is_a_measure and _PERHAPS.sub(AGE, old) == _PERHAPS.sub(AGE, new)


def _is_a_date(text: str) -> bool:
    return kind_of(text) == DATE or bool(_DAY.fullmatch(text))
