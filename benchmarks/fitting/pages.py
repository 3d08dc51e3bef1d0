"""The cases of single pages and of sites, which share their weights.

A marked page teaches twice, the second time without its structured data. The pages of the tests
teach too, as the kind "made", since they have many more fields than the cases do.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from runpy import run_path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from scrapy.http import HtmlResponse

from fitting.model import Case, Choice
from harvest_core.details.marked import listed
from harvest_core.page.words import word_set
from scrapy_depta.fields import priors
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context
from scrapy_depta.fields.matching import Weights, ranked
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.sheet import Sheet, read_sheet
from scrapy_depta.items.site.comparing import Comparison, Page
from scrapy_depta.items.site.reading import SiteItems
from scrapy_depta.items.weights import WEIGHTS

TARGET = Path("scrapy_depta/items/weights.py")
TAGS = ("pages", "marked", "unmarked", "sites", "made")  # that have figures of their own
PRIORS = priors.PRIORS | {
    "agreed": 1.0,
    "among_others": -11.0,
    "as_title": 7.0,
    "before_title": -0.3,
    "bias": -4.5,
    "confirmed": 3.0,
    "faintly_classed": -1.2,
    "faintly_named": -2.5,
    "first_of_kind": 0.5,
    "hidden": -1.0,
    "in_address": -1.5,
    "in_aside": -1.0,
    "in_control": -1.5,
    "in_crumbs": -1.0,
    "in_data": -1.5,
    "in_frame": -13.0,
    "in_menu": -5.0,
    "in_meta": -0.5,
    "in_prose": -1.5,
    "in_table": -3.0,
    "is_label": -1.0,
    "like_title": -3.0,
    "list_for_list": 2.0,
    "long": -0.7,
    "misshapen": -4.5,
    "near_title": 1.5,
    "of_another": -2.0,
    "of_page": -0.5,
    "one_of_many": -1.0,
    "section": -0.7,
    "several_lines": -1.0,
    "shown_too": 1.0,
    "site_name": -1.5,
    "stated": 1.5,
    "stated_too": 0.5,
    "strip": -2.0,
    "title_asked": -6.0,
    "unsaid": -2.5,
    "unshown": -0.5,
    "with_label": -2.0,
    "with_title": 0.5,
    "yearless": -2.0,
    # For fields of one meaning.
    "address:bias": 0.7,
    "address:heading": 2.0,
    "address:like_title": 3.0,
    "address:several_lines": 1.5,
    "address:whole_address": 1.5,
    "area:bias": 1.8,
    "author:heading": -9.0,
    "author:in_caption": -5.0,
    "author:in_menu": -3.0,
    "author:member": -1.5,
    "author:past_offer": -8.0,
    "author:site_name": -4.0,
    "brand:heading": -9.0,
    "brand:site_name": 1.0,
    "cast:member": -4.0,
    "category:heading": -9.0,
    "content_rating:bias": -4.0,
    "content_rating:named": 4.0,
    "cuisine:to_category": -5.0,
    "currency:stated": 3.0,
    "date:first_of_kind": 1.0,
    "description:long": 1.0,
    "description:several_lines": 1.0,
    "description:short": -5.0,
    "end_date:of_offer": -12.0,
    "image:bias": 0.0,
    "image:main_image": 2.0,
    "image:named": 0.0,
    "manufacturer:bias": 1.2,
    "manufacturer:heading": -9.0,
    "manufacturer:in_page_title": 2.0,
    "old_price:bias": -3.5,
    "old_price:first_of_kind": -3.0,
    "old_price:lowest": -4.0,
    "old_price:named": 5.0,
    "old_price:struck": 3.0,
    "phone:near_title": 1.0,
    "price:first_of_kind": 1.5,
    "price:periodic": -1.5,
    "price:stated": 1.5,
    "price:struck": -3.0,
    "published:first_of_kind": 1.0,
    "published:past_offer": -4.0,
    "rating:stated": 2.0,
    "salary:periodic": 3.0,
    "seller:heading": -9.0,
    "sku:in_control": -3.0,
    "sku:unshown": -1.0,
    "start_date:first_of_kind": 1.0,
    "summary:short": -5.0,
    "tags:member": -4.0,
    "text:long": 1.0,
    "text:main_text": 1.0,
    "text:short": -5.0,
    "title:like_title": 3.0,
    "title:stated": -2.0,
    "updated:bias": -4.5,
    "updated:named": 4.5,
    "venue:bias": 1.5,
    "website:on_site": -6.0,
    "website:to_elsewhere": 1.5,
}

_MADE = Path(__file__).absolute().parents[2] / "tests" / "fields" / "item_pages"
_STATED = re.compile(
    r'(?is)<script\b.*?</script>|<meta\b[^>]*>|\bitem(?:prop|type|scope)(="[^"]*")?'
)
_RIVALS = 20  # weaker candidates teach next to nothing
#: No product, article or recipe has these, though its page may show their like.
_FOREIGN = word_set(
    "salary phone bedrooms deadline director address venue email runtime instructor website "
    "start_time floor_area founded status capacity end_date job_type"
)
_FOREIGN_EACH, _FOREIGN_WEIGHT = 4, 0.2
_SITE_WEIGHT = 2.0

Truth = dict[str, list[str]]


def cases(scorer: ModuleType, folder: Path, lines: list[dict[str, Any]]) -> Iterator[Case]:
    sites = [line for line in scorer.read_lines(folder / "cases.jsonl") if line["part"] == "sites"]
    for line, pages, _ in scorer.items(folder, [*lines, *sites]):
        yield _case(scorer, line, pages)
    for path in sorted(_MADE.glob("*.html")):
        head, _, html = path.read_text().partition("\n")
        known = json.loads(head.strip("<!-> "))
        line = {"id": path.stem, "part": "made", "tags": ["made"], "truth": [known["truth"]]}
        yield _case(scorer, line, [HtmlResponse(known["url"], body=html, encoding="utf-8")])
    marked = run_path(str(_MADE.parent / "marked_pages.py"))
    for name, item in marked["ITEMS"].items():
        truth = {field: [" ".join(map(str, listed(v)))] if v else [] for field, v in item.items()}
        line = {"id": name, "part": "made", "tags": ["made"], "truth": [truth]}
        yield _case(scorer, line, [marked[name]])


def unmarked(page: HtmlResponse) -> HtmlResponse:
    return page.replace(body=_STATED.sub("", page.text))


def _case(scorer: ModuleType, line: dict[str, Any], pages: list[HtmlResponse]) -> Case:
    names, sheets = sorted(line["truth"][0]), list(map(read_sheet, pages))

    def counts(weights: Weights) -> dict[str, Counter[str]]:
        with patch.dict(WEIGHTS, weights, clear=True):
            site = SiteItems(schema_of(names))
            site.study(sheets)
            return scorer.count(line, names, [site.read(sheet).values for sheet in sheets])

    choices = [] if "check" in line["tags"] else list(_lessons(scorer, line, pages[0], sheets))
    return Case(line["id"], [*line["tags"], line["part"]], choices, counts)


def _lessons(
    scorer: ModuleType, line: dict[str, Any], page: HtmlResponse, sheets: list[Sheet]
) -> Iterator[Choice]:
    truth = line["truth"][0]
    foreign = (
        Random(line["id"]).sample(sorted(_FOREIGN), _FOREIGN_EACH)
        if line["part"] == "pages"
        else []
    )
    asked = {name: [] for name in foreign} | truth
    for name, choice in _choices(scorer, sheets[:1], [asked]).items():
        yield choice if name in truth else _for_any_field(choice)
    if len(sheets) > 1:
        for choice in _choices(scorer, sheets, line["truth"]).values():
            yield choice._replace(weight=_SITE_WEIGHT)
    if "marked" in line["tags"]:
        for name, choice in _choices(scorer, [read_sheet(unmarked(page))], [truth]).items():
            # A value that was only stated is no longer there to be found.
            if not truth[name] or any(worth for _, worth in choice.options):
                yield choice


def _for_any_field(choice: Choice) -> Choice:
    """That these pages lack a field says nothing of the pages where users ask for it."""
    options = [
        ({name: n for name, n in found.items() if ":" not in name or name in PRIORS}, worth)
        for found, worth in choice.options
    ]
    return Choice(options, _FOREIGN_WEIGHT)


def _choices(scorer: ModuleType, sheets: list[Sheet], truths: list[Truth]) -> dict[str, Choice]:
    def worth(name: str, candidate: Candidate) -> float:
        wanted = [truth[name] for truth in truths]
        right = sum(
            len(str(value)) < 3 * len(str(accepted)) + 40 and scorer.is_right(name, value, accepted)
            for value, accepted in zip(candidate.values, wanted, strict=True)
        )
        return 2 * right / (len(candidate.filled) + sum(map(bool, wanted)))

    candidates = Comparison(list(map(Page, sheets))).candidates
    context, choices = Context(schema_of(sorted(truths[0])), candidates), {}
    for wanted in context.schema.fields:
        best = ranked(wanted, context, PRIORS)[:_RIVALS]
        choices[wanted.name] = Choice([(x.features, worth(wanted.name, x.candidate)) for x in best])
    return choices
