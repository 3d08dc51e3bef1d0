"""Dates that a page tells by their distance from now, and that so change by themselves."""

from __future__ import annotations

import re

from harvest_core.page.kinds import DATE, kind_of

AGE = "\0"

_FEW = r"\d{1,3}|an?|one|(?:a )?few|several|ein\w{0,2}|un[aeo']?|uma?|een|quelques|unos|wenigen"
_ABOUT = r"(?:(?:about|over|almost|less than|etwa|environ|plus d[e']|más de|cerca de|circa) ?)?"
#: How the units begin. "Il y a 3 chambres" is no date.
_UNIT = (
    r"(?:se[cgkm]|min|moment|instant|h|or[aeă]|stund|day|jour|d[ií]a|giorn|tag|dn|zi|week|woche"
    r"|t[ýy]d|săpt|mo[in]|m[eêě]s|lun|year|an|año|jahr|rok|let|[؀-ۿ])\w{0,12}"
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
    rf"|\b(?:ends|expires|closes|starts) in {_SPAN}(?: {_SPAN})?"
    r"|\b\d{1,3} ?(?:min|hour|day|week|month)\w{0,4} (?:left|remaining)\b|\bjust now\b",
    re.IGNORECASE,
)
#: These words are dates only at the end of a short text: "Posted today", and not "USA Today".
_AT_THE_END = re.compile(
    r"(?:^|(?<=ed )|(?<=[:·|,] ))(?:now|today|yesterday|tomorrow|last (?:week|month|year)|heute"
    r"|(?:vor)?gestern|aujourd.hui|hier|hoy|ayer|hoje|ontem|oggi|ieri|vandaag|gisteren|dzisiaj"
    r"|wczoraj|сегодня|вчера|今[日天]|昨[日天]|오늘|어제)"
    r"(?:,? ?(?:\w{1,2} )?\d\d?[:.h]\d\d(?: ?[ap]m)?)?$"
    rf"|^in {_SPAN}$",
    re.IGNORECASE,
)
_LONGEST_DATE = 60
_BARE = re.compile(r"\d{1,3} ?(?:[smhdwy]|mo|(?:sec|min|hour|hr|day|week|month|year|yr)\w*)")


def without_ages(text: str) -> str:
    """With `AGE` for each."""
    text = _WITHIN.sub(AGE, text)
    return _AT_THE_END.sub(AGE, text) if len(text) < _LONGEST_DATE else text


def has_aged(old: str, new: str) -> bool:
    """As "6 days ago" becomes "3 May". The texts are without their ages."""
    before, age, after = old.partition(AGE)
    date = new.removeprefix(before).removesuffix(after)
    return bool(age) and new == before + date + after and kind_of(date) == DATE


def may_be_an_age(text: str) -> bool:
    """As "3d" or "5 hours", which may also be how long something lasts."""
    return bool(_BARE.fullmatch(text))
