"""Whatever the pages of a list hold, their facts can be stored and judged."""

import json
from dataclasses import asdict

from fuzz.generators import LAYOUTS, URL, clean_page, fuzz, odd_page
from harvest_core.crawl.team import Team
from harvest_core.page import read_document
from harvest_core.rows.lists import ListPage, judge_lists
from scrapy_depta.series import Memory, SeriesPage, Visit
from scrapy_depta.tables import Layouts

ENDINGS = ["", "?page=2", "?page=0&offset=99999999", "/page/7", "?q=%ff&p=²", "#top"]


def test_odd_pages_give_distinct_ids_and_a_verdict_that_counts_them():
    def check(rng):
        memory, layouts, facts, ids, url = Memory(Team().claim), Layouts(), [], [], None
        for number in range(3):
            html = odd_page(rng) if rng.random() < 0.8 else clean_page(rng.choice(LAYOUTS))
            url = url or URL + rng.choice(ENDINGS)
            document = read_document(html, url)
            page = SeriesPage(Visit(url, url, url, bytes(number)), memory)
            page.look(document, html, layouts.read(document).table)
            facts.append(ListPage.from_dict(json.loads(json.dumps(asdict(page.facts())))))
            ids += [seen.id for seen in page.sightings if not seen.is_repeat]
            url = page.ways and page.ways[0].sent.url
        assert len(set(ids)) == len(ids) == sum(page.fresh for page in facts)
        assert sum(one.coverage.rows for one in judge_lists(facts)) >= len(ids)

    fuzz(check, 60)
