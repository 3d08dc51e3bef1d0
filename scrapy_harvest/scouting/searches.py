"""The scout's use of a site's search forms. No other form is ever submitted."""

from __future__ import annotations

from collections import defaultdict

from scrapy_deepweb.planning import Query, Text
from scrapy_deepweb.sources import SearchForm
from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.seen import Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.scouting.views import filters_of

#: For each purpose.
MAX_FORMS = 3
#: For a box that shows nothing until something is typed.
_COMMON_LETTER = "a"


class Searches:
    def __init__(self, survey: Survey, example: Example) -> None:
        self._survey, self._example = survey, example
        self._asked: defaultdict[str, set[str]] = defaultdict(set)

    async def ask_new_forms(self) -> None:
        """One with filters for everything, and one with a box for the example."""
        example = self._example
        for page, form, boxes in self._forms():
            if len(filters_of(form)) > len(boxes[:1]):
                await self._ask("all", page, form, Query())
            if boxes and example.name and not example.is_found:
                box = example.naming if example.naming in boxes else boxes[0]
                await self._ask("example", page, form, Query().where(box, example.name))

    async def ask_for_anything(self) -> None:
        for page, form, boxes in self._forms():
            if boxes:
                await self._ask("anything", page, form, Query().where(boxes[0], _COMMON_LETTER))

    def _forms(self) -> list[tuple[Seen, SearchForm, list[str]]]:
        pages = (one for one in self._survey.pages if one.type is one and not one.form)
        return [
            (page, form, [field.name for field in form.fields if isinstance(field, Text)])
            for page in pages
            if self._survey.bounds.has(page.url) and (form := page.search_form) and form.fields
        ]

    async def _ask(self, purpose: str, page: Seen, form: SearchForm, query: Query) -> None:
        asked, action = (
            self._asked[purpose],
            " ".join([form.action.partition("?")[0], *(x.name for x in form.fields)]),
        )
        if action in asked or len(asked) >= MAX_FORMS:
            return
        asked.add(action)
        result = await self._survey.submit(form.fill(query), page)
        if result and result.form and purpose != "all":
            # Many sites lead a search that has one match straight to its page.
            is_redirected = result.url != result.fetched.visit.asked
            if is_redirected and (self._example.is_title_of(result) or not result.table):
                result.form = None
            else:
                result.is_sought = True
