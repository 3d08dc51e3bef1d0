"""What needs more than HTML: JSON APIs, and a list that a script builds from one."""

from dataclasses import asdict

from demo_site.data import AIRPORTS
from demo_site.layout import page
from demo_site.search import CAP, matching

API_PAGE = 50
SCRIPT = """
fetch("/api?country=Denmark").then(reply => reply.json()).then(({hits}) => {
  for (const airport of hits) {
    const row = document.querySelector("tbody").insertRow();
    for (const key of ["name", "code", "city"]) row.insertCell().textContent = airport[key];
  }
});
"""


def api(query):
    found = matching(query)
    return {"count": len(found), "hits": [asdict(airport) for airport in found[:CAP]]}


def airports(offset):
    records = [
        {
            "id": airport.icao,
            "name": airport.name,
            "code": airport.code,
            "address": {"city": airport.city, "country": airport.country},
            "elevation": airport.elevation,
            "url": f"/airport/{airport.icao}",
        }
        for airport in AIRPORTS[offset : offset + API_PAGE]
    ]
    return {"meta": {"total": len(AIRPORTS), "offset": offset, "limit": API_PAGE}, "data": records}


def live():
    head = "<thead><tr><th>Airport</th><th>Code</th><th>City</th></tr></thead>"
    return page("Danish airports", f"<table>{head}<tbody></tbody></table><script>{SCRIPT}</script>")
