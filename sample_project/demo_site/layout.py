"""What surrounds every page."""

from html import escape

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: auto; padding: 1rem }
nav a, .pager > * { margin-right: 1rem }
.cards { display: grid; grid-template-columns: repeat(3, 1fr); gap: 1rem }
.card { border: 1px solid #ccc; border-radius: 6px; padding: 0 1rem }
.card h2 { font-size: 1.1rem }
td, th { padding: .2rem .8rem; text-align: left }
footer { margin-top: 2rem; color: #666 }
"""


def page(title, content):
    return f"""<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style></head>
<body>
<nav>
<a href="/directory">Directory</a> <a href="/guides/">Guides</a> <a href="/search">Search</a>
</nav>
<main><h1>{escape(title)}</h1>
{content}
</main>
<footer>Data: airportsdata by Mike Borsetti, after mwgg/Airports (MIT licence).</footer>
</body>
</html>"""


def link_to(airport):
    return f'<a href="/airport/{airport.icao}">{escape(airport.name)}</a>'
