"""A search form that shows only its first few matches."""

import math
from html import escape

from demo_site.data import AIRPORTS, COUNTRIES
from demo_site.layout import link_to, page

CAP = 25


def search(query):
    return page("Find an airport", _form(query) + (results(matching(query)) if query else ""))


def _form(query):
    options = "".join(
        f"<option{' selected' * (name == query.get('country'))}>{name}</option>"
        for name in COUNTRIES.values()
    )
    low, high = (escape(query.get(name, "")) for name in ("min_elevation", "max_elevation"))
    return f"""<form action="/search">
  <label>Country <select name="country"><option value="">Any</option>{options}</select></label>
  <label>Elevation from <input type="number" name="min_elevation" value="{low}"></label>
  <label>to <input type="number" name="max_elevation" value="{high}"></label>
  <button>Search</button>
</form>"""


def matching(query):
    low = float(query.get("min_elevation") or -math.inf)
    high = float(query.get("max_elevation") or math.inf)
    return [
        airport
        for airport in AIRPORTS
        if query.get("country", "") in ("", airport.country) and low <= airport.elevation <= high
    ]


def results(found):
    if not found:
        return "<p>No airports found.</p>"
    rows = "\n".join(
        f"<tr><td>{link_to(airport)}</td><td>{airport.code}</td><td>{airport.country}</td>"
        f"<td>{airport.elevation}</td></tr>"
        for airport in found[:CAP]
    )
    note = f" Only the first {CAP} are shown." if len(found) > CAP else ""
    return f"""<p>{len(found)} airports found.{note}</p>
<table>
<thead><tr><th>Airport</th><th>Code</th><th>Country</th><th>Elevation</th></tr></thead>
<tbody>{rows}</tbody>
</table>"""
