"""What kind of value a piece of text looks like."""

from __future__ import annotations

import re
from functools import lru_cache

PRICE, DATE, NUMBER, URL, MEASURE, WORDS, PROSE, PUNCTUATION = (
    "price", "date", "number", "url", "measure", "words", "prose", "punctuation",
)  # fmt: skip
PROSE_LENGTH = 100
MAX_LABEL_LENGTH = 32
INVISIBLE = (
    "\u061c\u200b\u200c\u200e\u200f\u2060\ufeff"  # marks of direction, and spaces of no width
)

CURRENCY = (
    r"(?:(?:US|CA?|AU?|NZ|HK|R|S)? ?[$€£¥￥₹₽₩₺₴₪฿₫₸₱₦]|zł|Kč|руб\.?|грн|円|元|圓|원|บาท|RMB"
    r"|[ردجل]\.[ء-ي]\.?|﷼|ريال|درهم|جنيه|دينار|تومان"
    r"|(?<![A-Za-z])(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|Rs\.?|kr\.?|Ft|lei|TL)"
    r"(?![A-Za-z])|(?<=\d )(?:Lei|лв|тг)\b\.?)"
)
_AMOUNT = r"\d(?:[\d.,'’]|\s(?=\d\d))*(?:-{1,2})?"
_GAP = r"\s?[\u200e\u200f]?"
_PRICE = rf"{CURRENCY}{_GAP}{_AMOUNT}|{_AMOUNT}{_GAP}{CURRENCY}(?:\s?\d\d\b)?"
_MONTH = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?|rero|braio)?|f[ée]vr?(?:ier|ereiro)?|mar(?:ch|s|zo|ço)?"
    r"|mär?z?|a[pvb]r(?:ile?)?|ma(?:y|i|yo|io|ggio)|mei|ju(?:ne?|ni|nio|nho|in)|giugno"
    r"|ju(?:ly?|li|lio|lho|illet)|luglio|aug(?:ust|ustus)?|ago(?:sto)?|août|ene(?:ro)?|gennaio"
    r"|se[pt]t?(?:i?emb(?:er|re|ro))?|o[ckt]t(?:[ou]b(?:er|re))?|outubro|nov(?:i?emb(?:er|re|ro))?"
    r"|d[eéi][cz](?:i?emb(?:er|re|ro))?"
    r"|يناير|فبراير|مارس|[أا]بريل|مايو|يونيو|يوليو|[أا]غسطس|سبتمبر|[أا]كتوبر|نوفمبر|ديسمبر"
    r"|(?:янв|фев|мар|апр|ма[яй]|июн|июл|авг|сен|окт|ноя|дек)[а-я]*)\b\.?"
)
RELATIVE_DATE = (
    r"\b(?:\d+|an?) ?[a-z]+ ago\b|\b(?:vor|il y a|hace) \d+ \w+|\b(?:yesterday|today)\b"
    r"|\d+ ?(?:分|分钟|時間|小时|日|天|분|시간|일) ?[前전]"
)
_DATE = (
    rf"\d{{4}}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日?|\b\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)\b"
    rf"|\b\d\d?(?:st|nd|rd|th|er|\.)?[ -]?(?:de )?{_MONTH}(?:,?[ -](?:de )?\d{{4}})?"
    rf"|\b{_MONTH} ?\d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?|\b{_MONTH},? \d{{4}}"
    rf"|{RELATIVE_DATE}|(?:\d{{4}}년 ?)?\d\d?[月월] ?\d\d?[日일]"
)
#: What opens a table's row of sums.
SUM_LABEL = re.compile(
    r"(?:grand ?|sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|insgesamt|razem|итого|всего"
    r"|合計|合计|总计)\b(?: \S+){0,2}\W*",
    re.IGNORECASE,
)
_HAS_PRICE, _HAS_DATE = re.compile(_PRICE), re.compile(_DATE, re.IGNORECASE)
_PRICE_SIGN = re.compile(r"[$€£¥￥₹₽₩₺₴₪฿₫円](?:\s?\d|(?<=\d.)|(?<=\d\s.))")
_NUMBER = re.compile(r"\W{0,2}\d[\d.,\s]*[kKmM%]?\W{0,2}")
_URL = re.compile(r"(?:https?://|www\.)\S+|[\w.-]+\.[a-z]{2,4}/\S*")
_LABEL = re.compile(rf"\W{{0,3}}?([^\W\d][^:：\n]{{0,{MAX_LABEL_LENGTH}}}?)\s?[:：](?!//)\s*")
_NOT_A_LABEL = re.compile(r"\d:\d|\d{3}.*[:：]")  # a time of day, a citation, a case number
_WORD_CHARACTER = re.compile(r"\w")
_DIGIT = re.compile(r"\d")
_LONGEST_TYPED = 60


def kind_of(text: str) -> str:
    if len(text) > _LONGEST_TYPED:
        return URL if _URL.fullmatch(text) else PROSE if len(text) > PROSE_LENGTH else WORDS
    return _kind_of_short(text)


@lru_cache(maxsize=4096)
def _kind_of_short(text: str) -> str:
    if not has_words(text):
        return PUNCTUATION
    if _URL.fullmatch(text):
        return URL
    if not _DIGIT.search(text):
        return WORDS
    if (price := _HAS_PRICE.search(text)) and len(text) - len(price[0]) <= 24:
        return PRICE
    if text.isdigit():
        return NUMBER
    if (date := _HAS_DATE.search(text)) and len(text) - len(date[0]) <= 30:
        return DATE
    if _NUMBER.fullmatch(text):
        return NUMBER
    return MEASURE if text[0].isdigit() and len(text) <= 20 else WORDS


def broad_kind(kind: str) -> str:
    """The kind without regard to length: prose is words."""
    return WORDS if kind == PROSE else kind


def is_one_price(text: str) -> bool:
    return _HAS_PRICE.fullmatch(text) is not None


def is_one_date(text: str) -> bool:
    return _HAS_DATE.fullmatch(text) is not None


def has_price(text: str) -> bool:
    """A quick test, for long texts."""
    return ("$" in text or not text.isascii()) and _PRICE_SIGN.search(text) is not None


def has_words(text: str) -> bool:
    """Whether there is a letter or a digit."""
    return _WORD_CHARACTER.search(text) is not None


def split_label(text: str) -> tuple[str, str]:
    """("Author", "Jo") for "Author: Jo"; the label is empty where there is none."""
    if (":" in text or "：" in text) and (label := _LABEL.match(text)):
        rest = text[label.end() :]
        if not _NOT_A_LABEL.search(label[0] + rest[:1]):
            return label[1], rest
    return "", text
