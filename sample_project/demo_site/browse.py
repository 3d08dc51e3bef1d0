"""A capped list with no form: only links narrow it, each with its count."""

from collections import Counter
from html import escape
from urllib.parse import urlencode

from demo_site.data import AIRPORTS
from demo_site.layout import page
from demo_site.search import results

FACETS = {
    "country": lambda airport: airport.country,
    "letter": lambda airport: airport.name[0],
}


def browse(query):
    chosen = {name: query[name] for name in FACETS if query.get(name)}
    filters = "".join(_filter(name, chosen) for name in FACETS)
    return page("Browse airports", f"<aside>{filters}</aside>{results(_matching(chosen))}")


def _matching(chosen):
    return [
        airport
        for airport in AIRPORTS
        if all(FACETS[name](airport) == value for name, value in chosen.items())
    ]


def _filter(name, chosen):
    others = {other: value for other, value in chosen.items() if other != name}
    counts = Counter(map(FACETS[name], _matching(others)))
    links = " ".join(
        f'<a href="/browse?{escape(urlencode({**others, name: value}))}">{value} ({count})</a>'
        for value, count in sorted(counts.items())
    )
    return f"<p><b>{name.title()}</b> {links}</p>"
