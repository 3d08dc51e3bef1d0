"""One relation, an airport's name and code, in four styles.

Each guide shares a country with the next, so examples from Norway lead to all the others.
"""

from html import escape

from demo_site.data import AIRPORTS
from demo_site.layout import page

# Name: the countries covered, the markup around the list, and that of one entry.
GUIDES = {
    "fjords": (("Norway", "Sweden"), "<ul>{}</ul>", "<li><b>{name}</b> ({code})</li>"),
    "baltic": (
        ("Sweden", "Finland"),
        "<table><tr><th>Code</th><th>Feet</th><th>Airport</th></tr>{}</table>",
        "<tr><td>{code}</td><td>{elevation}</td><td>{name}</td></tr>",
    ),
    "lowlands": (("Finland", "Denmark"), "<dl>{}</dl>", "<dt>{code}</dt><dd>{name}</dd>"),
    "islands": (("Denmark", "Iceland"), "<p>{}</p>", "Fly to {name}, tagged {code}.<br>"),
}


def index():
    links = (f'<li><a href="/guides/{name}">The {name} guide</a></li>' for name in GUIDES)
    return page("Travel guides", f"<ul>{''.join(links)}</ul>")


def guide(name):
    if name not in GUIDES:
        return None
    countries, around, entry = GUIDES[name]
    entries = (
        entry.format(name=escape(airport.name), code=airport.code, elevation=airport.elevation)
        for airport in AIRPORTS
        if airport.country in countries
    )
    return page(f"Flying in {' and '.join(countries)}", around.format("\n".join(entries)))
