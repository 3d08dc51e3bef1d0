"""Small applications whose scripts ask an API that shows only the first matches."""

import json
import random
from collections import Counter

from harness import Reply

CAP, SIZE = 120, 10
KINDS = ["Oak", "Pine", "Teak", "Black Ash", 'Children\'s "Best"', "Back\\slash"]
_chance = random.Random(4)
WARES = [
    {
        "id": 1000 + 7 * number,
        "title": f"{_chance.choice(['Desk', 'Chair', 'Shelf', 'Stool'])} model {number}",
        "wood": _chance.choices(KINDS, [9, 5, 3, 2, 1, 1])[0],
        "year": _chance.randrange(1950, 2020),
        "state": _chance.choice(["new", "new", "used"]),
    }
    for number in range(437)
]


def matching(wood=None, low=None, high=None, q=None, state=None):
    return [
        ware
        for ware in WARES
        if (not wood or ware["wood"] == wood)
        and float(low or 0) <= ware["year"] <= float(high or 9999)
        and (q or "").lower() in ware["title"].lower()
        and (not state or ware["state"] == state)
    ]


def counts(wares):
    return dict(Counter(ware["wood"] for ware in wares).most_common())


def as_json(value, status=200):
    return Reply(json.dumps(value), status, {"Content-Type": "application/json"})


def has_every_ware_once(run):
    return sorted(item["title"] for item in run.items) == sorted(ware["title"] for ware in WARES)


def page(controls, script):
    """`script` defines `ask(page)`, which gives the records. The controls call `show`."""
    return f"""<!doctype html><title>Workshop</title><h1>Workshop</h1>
    <p>Furniture of every age, restored by hand in our own workshop and sent to your door
    within a week.</p>
    <aside>{controls}</aside>
    <main><ul id=list></ul><nav><button onclick="show(at + 1)">Next</button></nav></main>
    <script>
    const $ = selector => document.querySelector(selector);
    let at = 1;
    {script}
    async function show(page = 1) {{
      const wares = await ask(at = page);
      $('#list').replaceChildren(...wares.map(ware => {{
        const row = document.createElement('li');
        row.innerHTML = `<h3></h3><i></i> <b>${{ware.year}}</b><div><button>Like</button>
          <button>Hide</button></div>`;
        [row.children[0].textContent, row.children[1].textContent] = [ware.title, ware.wood];
        row.lastChild.onclick = () => fetch('/api/opinions', {{method: 'POST'}});
        return row;
      }}));
    }}
    show();
    </script>"""


class KeyedApp:
    """Checkboxes, two numbers and tabs write into one text. Its key lasts for some requests."""

    PAGE = page(
        """<h2>Wood</h2><ul onchange="show()">
        <li><label><input type=checkbox value=Oak> Oak (190)</label>
        <li><label><input type=checkbox value="Black Ash"> Black Ash (40)</label></ul>
        <h2>Year</h2><div onchange="show()"><input type=number id=a><input type=number id=b></div>
        <div><p><label><input type=checkbox onchange="fetch('/api/alerts', {method: 'POST'})">
        Tell me of offers</label></div>""",
        """async function ask(page) {
          const wood = $('aside li :checked')?.value, [a, b] = [$('#a').value, $('#b').value];
          const parts = [wood && `wood = ${JSON.stringify(wood)}`, a && `year >= ${a}`,
            b && `year <= ${b}`];
          const search = {where: parts.filter(Boolean).join(' AND '), take: 10, leaf: page};
          const body = JSON.stringify({searches: [{take: 0, count: ['wood']}, search]});
          const answer = await fetch('/api', {method: 'POST', body, headers: {'X-Pass': 'KEY'}});
          return (await answer.json()).results[1].wares;
        }""",
    )

    def __init__(self, lasts=10_000):
        self.lasts, self.left, self.keys = lasts, 0, []

    def __call__(self, visit):
        if visit.path == "/":
            self.keys.append(f"k3y{len(self.keys)}x9q7w5e3r1t2y4u6")
            self.left = self.lasts
            return self.PAGE.replace("KEY", self.keys[-1])
        if visit.path != "/api":
            return None
        self.left -= 1
        if self.keys[-1] not in visit.headers.values() or self.left < 0:
            return as_json({"error": "expired"}, 401)
        return as_json({"results": list(map(self.result, json.loads(visit.body)["searches"]))})

    def result(self, search):
        names = {"wood =": "wood", "year >=": "low", "year <=": "high"}
        asked = {
            name: json.loads(part.removeprefix(start))
            for part in search.get("where", "").split(" AND ")
            for start, name in names.items()
            if part.startswith(start)
        }
        wares, size = matching(**asked), min(search["take"], 40)
        start = (search.get("leaf", 1) - 1) * search["take"]
        facets = {"wood": counts(wares)} if "count" in search else {}
        return {"wares": wares[:CAP][start : start + size], "total": len(wares), "facets": facets}
