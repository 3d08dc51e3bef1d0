"""What needs more than HTML: the search as a JSON API, and a list that a script builds from it."""

from dataclasses import asdict

from demo_site.layout import page
from demo_site.search import CAP, matching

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


def live():
    head = "<thead><tr><th>Airport</th><th>Code</th><th>City</th></tr></thead>"
    return page("Danish airports", f"<table>{head}<tbody></tbody></table><script>{SCRIPT}</script>")
