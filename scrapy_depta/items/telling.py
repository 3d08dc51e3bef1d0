"""Whether a page is a listing or about one thing: a weighted sum of named evidence.

Nearly every page about one thing has some list, of related things, reviews or facts. In doubt a
page with a list is a listing, and one without is neither.
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice
from operator import mul
from typing import NamedTuple
from urllib.parse import unquote

from lxml.html import HtmlElement

from harvest_core.details.content import COLONS
from harvest_core.page.folding import words
from harvest_core.page.kinds import DATE, has_price, kind_of, split_label
from harvest_core.page.markup import HEADINGS
from harvest_core.page.obstacles import obstacle_on, says_it_is_empty
from harvest_core.page.text import Run
from harvest_core.page.urls import depth_of, kind_by_url, site_of, steps_of
from harvest_core.pager.controls.frames import frames_of
from harvest_core.pager.links.addresses import read_address
from harvest_core.pager.links.remains import last_page_linked
from harvest_core.rows.counts import counts_on
from harvest_core.rows.totals import names_results, stated_totals
from scrapy_depta.fields.names.meanings import names_meaning
from scrapy_depta.fields.schema import Schema
from scrapy_depta.items.addresses import is_home
from scrapy_depta.items.sheet import read_sheet
from scrapy_depta.items.shown.outline import ASIDE, OTHERS, Outline
from scrapy_depta.items.shown.stock import stock
from scrapy_depta.items.site.reading import SiteItems
from scrapy_depta.items.stated.subject import lone_object, subject_of
from scrapy_depta.tables.content import Content
from scrapy_depta.tables.named import with_fields
from scrapy_depta.tables.template import Table

_NEAR = 25  # pieces of text from the title
_PROSE_LINE, _FULL_TEXT = 80, 2400  # characters
_BODY = 0.25  # of a full text: more than a listing's introduction, or a question
_HEADLINE_WORDS = 3
_FULL_FACTS, _MOST_FACTS = 4, 30
_BESIDE = ASIDE | OTHERS
#: A list of films and a thread are declared as these too.
_WRITING = re.compile(r"\w*Article|\w*Posting(?<!JobPosting)|CreativeWork|Entry|Question")
_POSTS = re.compile(r"(?i)(comment)|repl(?:y|ies)|answer")
_PUBLISHED = "boolean(//meta[@property='article:published_time'])"
_OF_ANY_PAGE = ("title", "summary", "description", "link", "image")
_TYPED = "//input[not(@type) or @type='text' or @type='search']/@value"
_SORTING = "//select[contains(@name, 'sort') or contains(@id, 'sort') or @name='orderby']"


class Evidence(NamedTuple):
    """Each is from 0 to 1. What is the page's own stands before its list, and in no sidebar."""

    declared: float = 0  # its markup describes one thing, by the page's name; half for a text
    titled: float = 0  # it has a heading of its own, or is data about one object
    headlined: float = 0  # its address spells several words of that heading
    buy_form: float = 0
    priced: float = 0  # a price of its own stands close to the title
    dated: float = 0  # or a date
    facts: float = 0  # labels of its own, each once
    text: float = 0  # running text of its own
    answers: float = 0  # the share of the fields that it has and its list lacks
    like_items: float = 0  # other pages of its kind were about one thing
    home: float = 0
    searched: float = 0  # its address has a page number, or what its search box holds
    framed: float = 0  # it has no list, but a frame that may
    excused: float = 0  # or words such as a page has that lacks its list
    teaser: float = 0  # or a linked heading close to the title, as a list of one has
    paged: float = 0  # it has numbered pages, a total, or a sort order and no list
    listed: float = 0
    list_share: float = 0  # of the page's text
    list_headed: float = 0  # its columns have headers
    list_beside: float = 0  # set apart as related things
    list_of_facts: float = 0  # labels and their values
    list_in_text: float = 0  # the sections of an article
    list_of_comments: float = 0  # under a text of its own, or something for sale
    list_of_posts: float = 0  # any others: a thread
    list_lacking: float = 0  # it lacks the page's fields, and leads to no pages that have them
    list_asked_for: float = 0  # it is of other things than the page is, and they have the fields


WEIGHTS = Evidence(
    declared=4.0,
    titled=2.5,
    headlined=1.0,
    buy_form=2.5,
    priced=1.5,
    dated=1.25,
    facts=2.5,
    text=2.0,
    answers=3.0,
    like_items=2.0,
    home=-4.0,
    searched=-3.0,
    framed=-2.5,
    excused=-2.0,
    teaser=-3.0,
    paged=-3.0,
    listed=-3.25,
    list_share=-3.0,
    list_headed=-2.5,
    list_beside=3.0,
    list_of_facts=5.0,
    list_in_text=6.0,
    list_of_comments=3.0,
    list_of_posts=-8.0,
    list_lacking=5.5,
    list_asked_for=-12.0,
)
THRESHOLD = 3.9
_DOUBTED, _HOPELESS = (1.0, 4.9), 2.0


def is_one_thing(evidence: Evidence) -> bool:
    return _score(evidence) >= THRESHOLD


def is_in_doubt(evidence: Evidence) -> bool:
    """Whatever the sum, an article's sections may be wanted, and so may what a list lacks."""
    is_missed = evidence.answers >= 0.5 or (evidence.answers and evidence.list_of_posts)
    is_torn = evidence.list_in_text or (is_missed and not is_one_thing(evidence))
    return bool(is_torn) or _DOUBTED[0] < _score(evidence) < _DOUBTED[1]


def _score(evidence: Evidence) -> float:
    return float(sum(map(mul, WEIGHTS, evidence)))


def evidence_on(
    content: Content, table: Table | None, schema: Schema | None = None, *, like_items: bool = False
) -> Evidence:
    """`table` is the page's main list."""
    table = None if table and _is_running_text(table) else table
    if content.document is None:
        thing = None if table or not content.whole else lone_object(content.whole)
        evidence = Evidence(titled=bool(thing), facts=min(len(thing or ()) / _FULL_FACTS, 1))
    else:
        page = _Page(Outline(content.document), table)
        evidence = page.own_evidence()._replace(declared=_declared(content))
        evidence = page.with_list(evidence, table) if table else page.with_no_list(evidence)
    evidence = evidence._replace(like_items=like_items)
    return _with_fields(evidence, content, table, schema) if schema else evidence


def leads_down(table: Table, url: str) -> bool:
    """To pages of another kind than this one, as a category does and related things do not."""
    is_told = bool(site_of(url)) and any(map(str.isalpha, kind_by_url(url)))
    return is_told and _leads_on(table, url) and not _leads_to_its_kind(table, url)


def why_no_record(content: Content, asked: str) -> str:
    """What the page is instead of a record's, if anything. `asked` is before any redirect."""
    if (document := content.document) is None:
        return ""
    if asked != content.url and site_of(asked) and depth_of(asked) and not depth_of(content.url):
        return "it leads to the home page"
    obstacle = obstacle_on(document.root)
    if not (obstacle or says_it_is_empty(document.root)):
        return ""
    # A record's page may have a box to sign in, or say that it has no reviews.
    own = evidence_on(content, None)
    if own.declared + own.buy_form + own.priced + own.dated / 2 + own.facts + own.text >= 0.75:
        return ""
    return f"it shows {obstacle.value}" if obstacle else "it says that nothing was found"


def _declared(content: Content) -> float:
    if (subject := subject_of(content)) is None:
        return 0
    return (1 if subject.is_sure else 0.25) / (2 if _WRITING.fullmatch(subject.kind) else 1)


def _with_fields(
    evidence: Evidence, content: Content, table: Table | None, schema: Schema
) -> Evidence:
    mapping = with_fields(table, schema).mapping if table else None
    in_list = set(schema.names) - set(mapping.missing) if mapping else set()
    is_dead_end = bool(table and not _leads_on(table, content.url))
    lacks = is_dead_end and 2 * len(in_list) <= len(schema.fields)
    at_best = _without_posts(evidence)._replace(answers=1, list_lacking=lacks)
    if _score(at_best) < _HOPELESS:  # which spares a plain listing the reading of its facts
        return evidence
    sheet = read_sheet(content)
    posted = {one.source for one in sheet.candidates if "in_post" in one.cues}  # the list's too
    sources = SiteItems(schema).read(sheet).sources
    on_page = {name for name, source in sources.items() if source not in posted}
    if evidence.list_of_posts or evidence.list_of_comments:  # a title is what they have in common
        in_list -= names_meaning(schema, "title")
    telling = set(schema.names) - names_meaning(schema, *_OF_ANY_PAGE)
    if table and len(in_list) >= len(on_page):
        is_clear = len(in_list) > len(on_page) or len(in_list & telling) > 1
        is_akin = _is_priced(table) or _leads_to_its_kind(table, content.url)
        is_own = bool(in_list) and (evidence.list_in_text or evidence.list_of_comments)
        is_asked_for = is_own or (is_clear and not is_akin)
        missed = len(on_page - in_list) / len(schema.fields)
        return evidence._replace(list_asked_for=is_asked_for, answers=missed * is_asked_for)
    own = len(telling & on_page - in_list)
    # In a thread, the first post is one of the list.
    has_own = own > 1 or evidence.like_items or 2 * evidence.text + evidence.facts >= 0.5
    is_about_thread = own > 0 and 2 * len(in_list) < len(schema.fields)
    if (has_own or is_about_thread) and 2 * len(on_page) > len(schema.fields):
        evidence = _without_posts(evidence)
    answers = own / max(len(telling), 1)
    return evidence._replace(answers=answers, list_lacking=lacks and own > 1 and answers >= 0.5)


def _without_posts(evidence: Evidence) -> Evidence:
    if not evidence.list_of_posts:
        return evidence
    return evidence._replace(listed=0, list_of_posts=0, list_share=0, paged=0)


class _Page:
    def __init__(self, outline: Outline, table: Table | None) -> None:
        self._outline, self._document = outline, outline.document
        self._tops = [top for tops in table.elements for top in tops] if table else []
        spans = (outline.spans.get(top, (0, 0)) for top in self._tops)
        self._inside = {number for span in spans for number in range(*span)}
        self._title = title = None if outline.title is None else outline.spans[outline.title]
        self._start = start = title.end if title else 0
        self._end = min((n for n in self._inside if n >= start), default=len(outline.runs))
        self._own = [
            outline.runs[number]
            for number in range(max(start - 3, 0), self._end)
            if number not in self._inside and not outline.zones[number]
        ]

    def own_evidence(self) -> Evidence:
        outline, url = self._outline, self._document.url
        own = [run for run in self._own if run.element.tag not in ("a", "option", "label")]
        near = [run.text for run in own[:_NEAR] if len(run.text) < _PROSE_LINE]
        labels = Counter(filter(None, map(_label_of, outline.runs)))
        lines: Counter[int] = Counter()
        for run in own:
            lines[run.line] += len(run.text)
        asked = read_address(url).query.values()
        slug = words(unquote("".join([step for step in steps_of(url) if step][-1:])))
        return Evidence(
            titled=self._title is not None and self._title.start not in self._inside,
            headlined=len(set(slug).intersection(words(outline.title_text))) >= _HEADLINE_WORDS,
            buy_form=any(self._is_own(spot.element) for spot in stock(outline)),
            priced=0 < sum(map(has_price, near)) <= 4,
            dated=any(kind_of(run.text) == DATE for run in self._own[:_NEAR]),
            facts=min(sum(labels[_label_of(run)] == 1 for run in own) / _FULL_FACTS, 1),
            text=min(sum(n for n in lines.values() if n > _PROSE_LINE) / _FULL_TEXT, 1),
            home=is_home(url),
            searched=any(text and text in asked for text in self._document.root.xpath(_TYPED)),
        )

    def with_no_list(self, evidence: Evidence) -> Evidence:
        """Its list may be for a script to build, or too short to be found."""
        root = self._document.root
        is_record = evidence.dated and evidence.facts
        has_total = any(names_results(one.after) for one in stated_totals(root, (), 1)[:1])
        is_paged = has_total or root.xpath(_SORTING) or last_page_linked(self._document, ()) > 1
        return evidence._replace(
            framed=bool(frames_of(self._document)),
            excused=not is_record and bool(obstacle_on(root) or says_it_is_empty(root)),
            teaser=any(self._is_teaser(run.element) for run in self._own[:_NEAR]),
            paged=bool(is_paged),
        )

    def with_list(self, evidence: Evidence, table: Table) -> Evidence:
        outline, address = self._outline, read_address(self._document.url)
        lengths: Counter[bool] = Counter()
        for number, run in enumerate(outline.runs):
            if number in self._inside or not outline.zones[number]:
                lengths[number in self._inside] += len(run.text)
        share = lengths[True] / max(lengths.total(), 1) if self._tops else 0.5
        facts = self._of_facts(table)
        posts = None if _is_priced(table) else self._name_of_posts()
        is_offer = evidence.buy_form or evidence.priced
        beside = 0 if posts else self._beside(evidence, table)
        is_comments = bool(posts and posts[1]) and evidence.text >= _BODY
        is_in_text = not posts and self._is_article(evidence) and self._is_in_text(table)
        # A count beside a short part of the page is often of something else.
        counted = not (beside or is_in_text) and min(2 * share, 1) * self._is_counted(table)
        is_paged = last_page_linked(self._document, self._tops) > 1
        return evidence._replace(
            listed=1,
            list_share=share * (facts < 1 and not is_comments),
            list_headed=len(table.template.headers) > 1,
            list_beside=min(beside, 1),
            list_of_facts=facts,
            list_in_text=is_in_text,
            list_of_comments=is_comments,
            list_of_posts=bool(posts) and not (is_offer or is_comments),
            searched=evidence.searched or bool(address.offset or 1 < (address.page or 0) < 30),
            paged=not is_comments and (is_paged or counted),
        )

    def _of_facts(self, table: Table) -> float:
        """The values of a list are of one kind, and those of a thing's facts are not."""
        if len(table.columns) != 2 or len(table.rows) > _MOST_FACTS or table.template.headers:
            return 0
        kinds = Counter(kind_of(str(row[table.columns[1]] or "")) for row in table.rows)
        if "link" in table.kinds.values() or 3 * max(kinds.values()) > 2 * kinds.total():
            return 0
        first = self._outline.runs[min(self._inside) :][:1] if self._inside else []
        return 1 if any(map(_label_of, first)) else 0.5

    def _is_own(self, element: HtmlElement) -> bool:
        outline = self._outline
        is_before = self._start - _NEAR <= outline.span_of(element).start <= self._end
        is_listed = not set(self._tops).isdisjoint(element.iterancestors())
        return is_before and not (is_listed or outline.zone(element) & _BESIDE)

    def _is_teaser(self, element: HtmlElement) -> bool:
        near = {e.tag: e for e in (element, *islice(element.iterancestors(), 2))}
        target = near["a"].get("href", "#") if "a" in near else "#"
        is_away = target[:1] != "#" and self._document.absolute(target) != self._document.url
        return is_away and "h1" not in near and not HEADINGS.isdisjoint(near)

    def _name_of_posts(self) -> re.Match[str] | None:
        near = [e for top in self._tops[:1] for e in (top, *islice(top.iterancestors(), 3))]
        names = (f"{e.get('class', '')} {e.get('id', '')}" for e in near if e.tag != "body")
        return _POSTS.search(" ".join(names))

    def _is_article(self, evidence: Evidence) -> bool:
        """A glossary may have a date, and a page of links the markup, so it takes two signs."""
        is_stated = evidence.declared >= 0.5 or bool(self._document.root.xpath(_PUBLISHED))
        return is_stated + evidence.dated + evidence.headlined >= 2

    def _is_in_text(self, table: Table) -> bool:
        """It is mostly prose, and stands among paragraphs and not in a box of its own."""
        boxes = (box for top in self._tops[:1] for box in islice(top.iterancestors(), 2))
        paragraphs = (p for box in boxes for p in box.iterchildren("p"))
        if (
            table.template.headers
            or sum(len(p.text_content()) > _PROSE_LINE for p in paragraphs) < 2
        ):
            return False
        lengths = [len(self._outline.runs[number].text) for number in self._inside]
        return 2 * sum(length for length in lengths if length > _PROSE_LINE) > sum(lengths)

    def _beside(self, own: Evidence, table: Table) -> float:
        """How much the page has of its own, if its list is set apart from that.

        A listing's cards are marked as other things too, and it may be declared as a product.
        """
        zone = self._outline.zone(self._tops[0]) if self._tops else 0
        is_titled = getattr(self._outline.title, "tag", "") == "h1"
        is_before = is_titled and max(self._inside, default=self._start) < self._start  # a menu
        before = self._outline.runs[max(self._start, self._end - 3) : self._end]
        is_headed = any(run.element.tag in HEADINGS for run in before)
        follows = is_headed or (own.buy_form and own.priced)
        is_related = zone & _BESIDE or (follows and _leads_to_its_kind(table, self._document.url))
        return (
            bool(is_related or is_before) * (own.buy_form + own.priced + own.text)
            + bool(is_related) * (own.dated + own.facts)
            + bool(zone & ASIDE or is_before) * own.declared
        )

    def _is_counted(self, table: Table) -> bool:
        tops, shown = self._tops, len(table.rows)
        if (table.total or 0) > shown:
            return True
        counts, pages = counts_on(self._document.root, tops, shown, 1) if tops else ([], 0)
        return pages > 1 or any(not count.guessed_from for count in counts)


def _is_running_text(table: Table) -> bool:
    """A long text's paragraphs look like a list."""
    paragraphs = [tops[0] for tops in table.elements if len(tops) == 1 and tops[0].tag == "p"]
    length = sum(len(paragraph.text_content()) for paragraph in paragraphs)
    filled = [c for c in table.columns if 2 * sum(bool(r[c]) for r in table.rows) > len(table.rows)]
    return len(filled) == 1 and length > 2 * _PROSE_LINE * len(table.rows)


def _is_priced(table: Table) -> bool:
    cells = (cell for row in table.rows[:1] for cell in row.values() if isinstance(cell, str))
    return any(len(cell) < _PROSE_LINE and has_price(cell) for cell in cells)


def _leads_on(table: Table, url: str) -> bool:
    """Whether its records have pages of their own."""
    links = {str(row.get("link") or url).partition("#")[0] for row in table.rows}
    return 2 * len(links - {url}) > len(table.rows)


def _leads_to_its_kind(table: Table, url: str) -> bool:
    kind, links = kind_by_url(url), (row.get("link") for row in table.rows)
    akin = sum(isinstance(link, str) and kind_by_url(link) == kind for link in links)
    return 2 * akin > len(table.rows) and not table.template.headers


def _label_of(run: Run) -> str:
    element = run.element
    if len(run.text) >= _PROSE_LINE:
        return ""
    is_header = element.tag == "th" and getattr(element.getnext(), "tag", "") == "td"
    is_label = is_header or element.tag == "dt" or run.text.endswith(COLONS)
    return run.text if is_label else split_label(run.text)[0]
