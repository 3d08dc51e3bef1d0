"""Rows that are no answers to the search are left out, and no answer is."""

import pytest

from forms.market import Market


class Advertising(Market):
    badge = "Sponsored"

    def __init__(self, **options):
        super().__init__(**options)
        self.others = [self.new_stall(900 + number) for number in range(5)]

    def adverts(self, start):
        return "".join(self.card(one, 0, self.badge) for one in self.luck.sample(self.others, 1))

    def listing(self, stalls, start):
        return f'<ul class="stalls">{self.adverts(start)}{self.cards(stalls, start)}</ul>'


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("badge", ["Sponsored", "Maksettu"])
def test_adverts_that_come_whatever_is_asked(badge, has_links):
    site = Advertising()
    site.badge = badge
    if not has_links:
        site.link = lambda stall, place: ""
    site.assert_right()


def test_a_badge_on_the_first_result_is_no_advert():
    class Marking(Market):
        page_size, cap = 11, 33

        def card(self, stall, place=0, badge=""):
            return super().card(stall, place, "Uusi" * (stall is self.stalls[0]))

    Marking().assert_right()


def test_results_that_are_pinned_above_the_list_are_not_lost_in_silence():
    class Pinning(Advertising):
        def matches(self):
            return [stall for stall in super().matches() if stall is not self.stalls[0]]

        def adverts(self, start):
            is_match = self.stalls[0] in Market.matches(self)
            return self.card(self.stalls[0], 0, "Featured") * is_match

    Pinning().assert_no_false_claim()


class Suggesting(Advertising):
    words = "No results."

    def suggestions(self):
        return f'<h2>Katso myös</h2><ul class="stalls">{self.cards(self.others[:3])}</ul>'

    def listing(self, stalls, start):
        return Market.listing(self, stalls, start)

    def nothing(self):
        return f"<p>{self.words}</p>{self.suggestions()}"


def with_empty_searches(site):
    """Most stalls are in one hall and have one rent, so that other searches find few or none."""
    for number, stall in enumerate(site.stalls):
        if number % 12:
            stall.update(hall="North", rent=500 + number % 2)
    return site


@pytest.mark.parametrize("words", ["No results.", "Ei osumia."])
def test_rows_under_an_empty_search(words):
    site = with_empty_searches(Suggesting())
    site.words = words
    rows, coverage = site.crawl()
    assert site.errors(rows) == ([], [])
    assert coverage.verdict.is_success or words != "No results."


@pytest.mark.parametrize("totals", [True, False])
def test_rows_below_a_short_list(totals):
    class Padding(Suggesting):
        def listing(self, stalls, start):
            return super().listing(stalls, start) + self.suggestions() * (len(stalls) < 7)

    Padding(totals=totals).assert_right()


@pytest.mark.parametrize("totals", [True, False])
@pytest.mark.parametrize(
    "lead",
    [
        lambda query: '<p hidden class="none">No results.</p>',
        lambda query: f"<h2>{query['goods']}</h2>" if "goods" in query else "",
        lambda query: '<span class="chip">Filtered</span>' * ("hall" in query),
    ],
    ids=["hidden notice", "heading of a filter", "chip"],
)
def test_other_texts_before_the_results(lead, totals):
    class Leading(Market):
        def listing(self, stalls, start):
            return lead(self.query) + super().listing(stalls, start)

    Leading(totals=totals).assert_right()


@pytest.mark.parametrize("totals", [True, False])
def test_results_in_groups(totals):
    class Grouping(Market):
        def listing(self, stalls, start):
            halls = dict.fromkeys(stall["hall"] for stall in stalls)
            groups = ((hall, [s for s in stalls if s["hall"] == hall]) for hall in halls)
            items = "".join(f"<h2>{hall}</h2>{self.cards(group)}" for hall, group in groups)
            return f'<ul class="stalls">{items}</ul>'

    site = Grouping(totals=totals)
    site.stalls.sort(key=lambda stall: stall["hall"])
    site.assert_right()


def test_a_known_record_under_a_total_of_nought_is_a_result():
    class Lagging(Market):
        def new_stall(self, number):
            return {**super().new_stall(number), "rent": 10 + number * 37 % 131}

        def results(self):
            return super().results().replace(">1 ", ">0 ")

    Lagging(totals=True).assert_right()
