"""Lists that only a script can page through."""

import json
from functools import partial

from harness import Reply
from listings.pages import page

_WOODS = ["Oak", "Elm", "Ash", "Yew", "Fir", "Teak", "Pine"]
_THINGS = ["stool", "table", "shelf", "bench", "chest", "frame", "crate", "spoon", "ladle"]
SIZE = 10
#: `card` draws a record as the server does, and `show` adds some to the list.
_DRAW = """const list = document.querySelector(".grid"), more = document.querySelector("#more");
const card = r => `<div class="card"><h3><a href="${r.url}">${r.title}</a></h3>
  <span class="cost">$${r.price}</span></div>`;
const show = rows => list.insertAdjacentHTML("beforeend", rows.map(card).join(""));
const get = async (...args) => (await fetch(...args)).json();"""


def thing(n):
    title = f"{_WOODS[n % 7]} {_THINGS[n % 9]} no. {n + 100}"
    return {"id": n + 700, "title": title, "price": f"{n % 37 + 11}.50", "url": f"/p/{n + 700}"}


def things(start, stop):
    return [thing(n) for n in range(start, stop)]


def titles(count):
    return [record["title"] for record in things(0, count)]


def cards(records):
    card = '<div class="card"><h3><a href="{url}">{title}</a></h3>\n<span class="cost">${price}'
    return "".join(card.format(**record) + "</span></div>" for record in records)


def shop(script, after="", *, served=SIZE, before=""):
    style = "<style>.card{height:120px;overflow:hidden}</style>"
    main = f'{style}{before}<div class="grid">{cards(things(0, served))}</div>{after}'
    return page(f"{main}<script>{_DRAW}\n{script}</script>")


def as_json(value):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json"})


def header(visit, name):
    return next((text for key, text in visit.headers.items() if key.lower() == name), "")


def by_offset(visit, count):
    start = int(visit.fields.get("offset", 0))
    return as_json({"items": things(start, min(start + SIZE, count))})


def load_more(count, label="Load more", *, api="/api", options="{}", extra="", **parts):
    """The server draws the first page. `options` are those of `fetch`."""
    script = f"""more.onclick = async () => {{
      const at = list.children.length, {{items}} = await get("{api}?offset=" + at, {options});
      show(items); if (items.length < {SIZE}) more.remove() }}"""
    home = shop(script, f'<button id="more">{label}</button>{extra}', **parts)
    return {"/": home, "/api": partial(by_offset, count=count)}


def signed(count):
    """Each request has a signature that only the script can make."""

    def api(visit):
        is_right = header(visit, "x-proof") == str(int(visit.fields["offset"]) * 7919 + 5)
        return by_offset(visit, count) if is_right else Reply("Forbidden", 403)

    options = '{headers: {"X-Proof": at * 7919 + 5}}'
    return {**load_more(count, options=options), "/api": api}


def scrolled_graphql(count, token):
    """An empty shell that scrolls in a box. Its API wants a header, and the script's cookie."""
    script = f"""document.cookie = "visit=1"; let after = null, busy;
    list.style = "height: 400px; overflow: auto";
    const query = "query Things($after: String) {{ things(after: $after) {{ title }} }}";
    const load = async () => {{
      busy = true;
      const {{data}} = await get("/graphql", {{method: "POST", headers: {{"X-Pass": "{token}"}},
        body: JSON.stringify({{query, variables: {{after}}}})}});
      show(data.things.edges.map(edge => edge.node));
      after = data.things.pageInfo.endCursor; busy = !data.things.pageInfo.hasNextPage;
    }};
    list.onscroll = () => {{
      if (busy || list.scrollTop + 500 < list.scrollHeight) return;
      fetch("/graphql", {{method: "POST", body: JSON.stringify({{query: "mutation {{ seen }}"}})}});
      load();
    }};
    load()"""

    def api(visit):
        if header(visit, "x-pass") != token or "visit=1" not in header(visit, "cookie"):
            return Reply("Forbidden", 403)
        start = int((json.loads(visit.body)["variables"].get("after") or "c0")[1:], 16)
        stop = min(start + SIZE, count)
        info = {"endCursor": f"c{stop:x}", "hasNextPage": stop < count}
        edges = [{"node": record} for record in things(start, stop)]
        return as_json({"data": {"things": {"edges": edges, "pageInfo": info}}})

    return {"/": shop(script, served=0), "/graphql": api}


def fragments(count):
    script = """let number = 1; more.onclick = async () => {
      const html = await (await fetch("/part?page=" + ++number)).text();
      html ? list.insertAdjacentHTML("beforeend", html) : more.remove() }"""

    def part(visit):
        start = (int(visit.fields["page"]) - 1) * SIZE
        return cards(things(start, min(start + SIZE, count)))

    return {"/": shop(script, '<a id="more" href="#">Show more</a>'), "/part": part}


def replaced(count):
    """All records are in the script, and "Next" shows others in place of the last."""
    script = f"""const all = {json.dumps([list(r.values()) for r in things(0, count)])};
    let at = 0; more.onclick = () => {{
      at += {SIZE}; list.innerHTML = ""; more.disabled = at + {SIZE} >= all.length;
      show(all.slice(at, at + {SIZE}).map(([, title, price, url]) => ({{title, price, url}}))) }}"""
    pager = '<div><button disabled>Previous</button><button id="more">Next</button></div>'
    return {"/": shop(script, pager, before=f"<p>Showing 1-{SIZE} of {count} results</p>")}


def virtual(count):
    """Only the records in view are in the page."""
    script = f"""const all = {json.dumps([list(r.values()) for r in things(0, count)])};
    const box = document.createElement("div"); list.replaceWith(box); box.append(list);
    box.style = "height: 700px; overflow: auto";
    const draw = box.onscroll = () => {{
      const at = Math.floor(box.scrollTop / 120);
      list.style = `box-sizing: border-box; height: {count * 120}px; padding-top: ${{at * 120}}px`;
      list.innerHTML = "";
      show(all.slice(at, at + 8).map(([, title, price, url]) => ({{title, price, url}})));
    }};
    draw()"""
    return {"/": shop(script, served=0)}
