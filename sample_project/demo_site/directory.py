"""Paged cards, and a detail page for each airport."""

import math
from html import escape

from demo_site.data import AIRPORTS
from demo_site.layout import link_to, page

CARDS_PER_PAGE = 24
LAST_PAGE = math.ceil(len(AIRPORTS) / CARDS_PER_PAGE)


def cards(number):
    if not 1 <= number <= LAST_PAGE:
        return None
    shown = AIRPORTS[(number - 1) * CARDS_PER_PAGE : number * CARDS_PER_PAGE]
    grid = "\n".join(map(_card, shown))
    pager = f"<span>Page {number} of {LAST_PAGE}</span>"
    if number < LAST_PAGE:
        pager += f'<a href="/directory?page={number + 1}">Next</a>'
    return page("Nordic airports", f'<div class="cards">{grid}</div><p class="pager">{pager}</p>')


def _card(airport):
    city = f'<span class="city">{escape(airport.city)}</span>' if airport.city else ""
    return f"""<article class="card">
  <h2>{link_to(airport)}</h2>
  <p>{city}</p>
  <p class="country">{airport.country}</p>
  <p>Code: <b>{airport.code}</b></p>
  <p>Elevation: <b>{airport.elevation} ft</b></p>
</article>"""


def details(icao):
    airport = next((airport for airport in AIRPORTS if airport.icao == icao), None)
    if airport is None:
        return None
    facts = {
        "IATA": airport.code,
        "ICAO": airport.icao,
        "City": airport.city,
        "Region": airport.region,
        "Country": airport.country,
        "Latitude": airport.latitude,
        "Longitude": airport.longitude,
    }
    rows = (
        f"<dt>{label}</dt><dd>{escape(str(fact))}</dd>" for label, fact in facts.items() if fact
    )
    return page(airport.name, f"<dl>{''.join(rows)}</dl>")
