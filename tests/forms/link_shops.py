"""Shops with the styles of filter links that real sites have."""

from html import escape
from types import MappingProxyType as Facets
from urllib.parse import urlencode

from forms.shop import FACETS, MAKERS, Shop

KIND_OF = {value: name for name, values in FACETS.items() for value in values}


class NamedSteps(Shop):
    """/shop/finish/raw/wood/oak, and in no other order."""

    def address(self, chosen):
        return "/shop" + "".join(f"/{name}/{value}" for name, value in sorted(chosen.items()))

    def read(self, path, query):
        steps = path.split("/")[2:]
        chosen = dict(zip(steps[::2], steps[1::2], strict=False))
        return chosen if self.address(chosen) == path and chosen.keys() <= FACETS.keys() else None


class JoinedSteps(Shop):
    """/shop/hall_oak.html"""

    start = "/shop.html"

    def address(self, chosen):
        return f"/shop/{'_'.join(sorted(chosen.values()))}.html"

    def read(self, path, query):
        values = path.removesuffix(".html")[len("/shop/") :].split("_")
        if path == self.start:
            return {}
        return {KIND_OF[v]: v for v in values} if set(values) <= KIND_OF.keys() else None


class FixedSteps(Shop):
    """/shop/all/oak/all"""

    start = "/shop/all/all/all"

    def address(self, chosen):
        return "/shop/" + "/".join(chosen.get(name, "all") for name in FACETS)

    def read(self, path, query):
        steps = path.split("/")[2:]
        if len(steps) != len(FACETS):
            return None
        return {name: step for name, step in zip(FACETS, steps, strict=True) if step != "all"}


class BlanksCarried(Shop):
    def address(self, chosen):
        return f"?{urlencode({'q': '', 'type': 'goods', **dict.fromkeys(FACETS, ''), **chosen})}"


class OneParameter(Shop):
    """?fq=wood:oak&fq=room:hall"""

    def address(self, chosen):
        return f"?{urlencode([('fq', f'{name}:{value}') for name, value in chosen.items()])}"

    def read(self, path, query):
        return dict(value.split(":") for name, value in self.pairs if name == "fq")


class JumpMenus(Shop):
    def option(self, name, value):
        link = escape(self.address({**self.chosen, name: value}))
        return f'<option value="{link}">{self.caption(name, value)}</option>'

    def facet(self, name):
        opening = '<select onchange="location = this.value"><option>Choose</option>'
        return super().facet(name).replace("<ul>", opening).replace("</ul>", "</select>")


class Checkboxes(Shop):
    def option(self, name, value):
        link = escape(self.address({**self.chosen, name: value}))
        box = f'<input type="checkbox" data-url="{link}">'
        return f"<li><label>{box} {self.caption(name, value)}</label></li>"


class Toggles(Shop):
    """?wood=oak,ash is either wood, and a chosen option's link takes it out."""

    def has(self, item, name, value):
        return item[name] in value.split(",")

    def option(self, name, value):
        values = set(filter(None, self.chosen.get(name, "").split(","))) ^ {value}
        link = escape(self.address({**self.chosen, name: ",".join(sorted(values))}))
        return f'<li><a href="{link}">{self.caption(name, value)}</a></li>'


class PriceBands(Shop):
    facets = Facets({"price": ["-99", "100-199", "200-299", "300-"], "wood": FACETS["wood"]})

    def address(self, chosen):
        ends = dict(zip(("low", "high"), chosen.get("price", "-").split("-"), strict=True))
        pairs = {"wood": chosen.get("wood"), **ends}
        return f"?{urlencode({name: value for name, value in pairs.items() if value})}"

    def read(self, path, query):
        band = f"{query.get('low', '')}-{query.get('high', '')}"
        return super().read(path, {**query, "price": band if band != "-" else ""})

    def has(self, item, name, value):
        if name != "price":
            return super().has(item, name, value)
        low, high = value.split("-")
        return int(low or 0) <= item["price"] <= int(high or 999)


class Alphabet(Shop):
    """It shows nothing until a letter is chosen."""

    facets, cap = {"letter": [maker[0].lower() for maker in MAKERS]}, 60

    def address(self, chosen):
        return f"/shop/{chosen['letter']}"

    def read(self, path, query):
        return {"letter": path[-1]} if path != "/shop" else {}

    def has(self, item, name, value):
        return item["name"][0].lower() == value

    def results(self, path, found):
        return super().results(path, found) if self.chosen else "<p>Choose a letter.</p>"


class Subcategories(Shop):
    """One parameter: a room's woods are offered only in that room."""

    facets = Facets({"cat": FACETS["room"]})

    def has(self, item, name, value):
        return value in (item["room"], f"{item['wood']} for the {item['room']}")

    def options(self, name):
        room = self.chosen.get("cat", "").split(" ")[-1]
        return [*FACETS["room"], *(f"{wood} for the {room}" for wood in FACETS["wood"] if room)]


class Folders(Shop):
    """/shop/hall/oak, where each page offers only the folders below it."""

    def address(self, chosen):
        return "/".join(["/shop", *chosen.values(), ""])

    def read(self, path, query):
        steps = path.strip("/").split("/")[1:]
        is_known = all(step in its for step, its in zip(steps, FACETS.values(), strict=False))
        return dict(zip(FACETS, steps, strict=False)) if is_known else None

    def controls(self):
        return "".join(self.facet(name) for name in list(FACETS)[len(self.chosen) :][:1])


class Categories(Shop):
    """/shop leads to /category/hall, and that has the other filters."""

    folder = "/category/"

    def address(self, chosen):
        others = {name: value for name, value in chosen.items() if name != "room"}
        return f"{self.folder}{chosen['room']}?{urlencode(others)}"

    def read(self, path, query):
        room = path.removeprefix(self.folder)
        if room in FACETS["room"]:
            return {"room": room, **super().read("/shop", query)}
        return {} if path == self.start else None

    def controls(self):
        return super().controls() if self.chosen else f"<aside>{self.facet('room')}</aside>"


class CategoriesAtTheTop(Categories):
    folder = "/"


class LateFacets(Shop):
    def controls(self):
        return super().controls() if self.chosen else f"<aside>{self.facet('room')}</aside>"


class Tabs(Shop):
    """It opens on what is for sale."""

    tab_name = "show"

    def new_item(self, number):
        return {**super().new_item(number), "show": self.luck.choice(["sale", "sale", "sold"])}

    def read(self, path, query):
        chosen = super().read(path, query)
        return chosen if chosen is None else {**chosen, "show": query.get("show", "sale")}

    def controls(self):
        tabs = (self.option("show", value) for value in ("sale", "sold"))
        marked = (
            tab.replace("<li>", '<li class="active">')
            if f"show={self.chosen['show']}" in tab
            else tab
            for tab in tabs
        )
        return f'<nav><ul class="tabs">{"".join(marked)}</ul></nav>{super().controls()}'


class UnmarkedTabs(Tabs):
    def controls(self):
        return super().controls().replace(' class="active"', "")


class Labels(Shop):
    """An item has none, one or two."""

    facets = Facets({"label": ["sturdy", "folding", "antique", "painted", "carved"], **FACETS})

    def new_item(self, number):
        labels = self.luck.sample(self.facets["label"], self.luck.choice([0, 1, 1, 2]))
        return {**super().new_item(number), "label": labels}

    def has(self, item, name, value):
        return value in item[name] if name == "label" else item[name] == value


class OnlyLabels(Labels):
    """No link leads to the items that have no label."""

    count, facets = 120, {"label": Labels.facets["label"]}


class SiteWideCounts(Shop):
    def counted(self, name, value):
        return len(self.matches({name: value}))


class HighCounts(Shop):
    def counted(self, name, value):
        return super().counted(name, value) * 5 // 4 + 1


class LowCounts(Shop):
    def counted(self, name, value):
        return super().counted(name, value) * 3 // 4


class Uncapped(Shop):
    cap = 1000


class Plain(Uncapped):
    facets = Facets({})


class TabsInPath(Tabs):
    """/shop/sale and /shop/sold, where the chosen tab is no link."""

    start = "/shop/sale"

    def address(self, chosen):
        return (
            f"/shop/{chosen['show']}?{urlencode({n: v for n, v in chosen.items() if n != 'show'})}"
        )

    def read(self, path, query):
        return super().read("/shop", {**query, "show": path.rpartition("/")[2]})

    def controls(self):
        show = self.chosen["show"]
        tabs = (f"<li>{v}</li>" if v == show else self.option("show", v) for v in ("sale", "sold"))
        return f'<ul class="tabs">{"".join(tabs)}</ul>{Shop.controls(self)}'


class EmptyTab(Tabs):
    """Nothing is for sale."""

    def new_item(self, number):
        return {**super().new_item(number), "show": "sold"}


class BehindAForm(Tabs):
    """Only the results have links."""

    start = "/"

    def html(self, target):
        form = '<form action="/shop"><input type="search" name="q"></form>'
        return form if target == "/" else super().html(target)


class OtherPages(Shop):
    def controls(self):
        links = '<a href="/shop/help">Help</a> <a href="/shop/story">Story</a>'
        return f"<p>{links}</p>{super().controls()}"

    def html(self, target):
        pages = {
            "/shop/help": "<p>Ring us at any hour.</p>",
            "/shop/story": "<p>It began in a shed.</p>",
        }
        return pages.get(target) or super().html(target)


class OnlyTabs(Tabs):
    cap, facets = 1000, Facets({})


class ShowOld(Shop):
    """Old stock comes last, and only after a click."""

    cap = 1000

    def matches(self, chosen):
        return [i for i in super().matches(chosen) if self.query.get("old") or i["id"] < 640]

    def controls(self):
        query = escape(urlencode({**self.chosen, "old": 1}))
        return f'<a href="?{query}">With old stock</a>{super().controls()}'

    def address(self, chosen):
        return super().address({**chosen, **{n: v for n, v in self.query.items() if n == "old"}})


class CommonestOptions(Shop):
    cap, facets = 40, Facets({"wood": FACETS["wood"]})

    def options(self, name):
        return super().options(name)[: None if "expand" in self.query else 3]

    def controls(self):
        return super().controls() + '<p><a href="?expand=wood">More woods</a></p>'
