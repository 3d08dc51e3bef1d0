"""A capped search over a table in memory, to run the planner against."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from scrapy_deepweb.planning import (
    Blank,
    Choice,
    Cursor,
    Failure,
    Option,
    Order,
    Page,
    Planner,
    Row,
    Span,
    Total,
)


def choice(name, values, **kind):
    return Choice(name, tuple(Option(str(v), str(v)) for v in values), **kind)


@dataclass
class Table:
    rows: list[dict]
    fields: list
    cap: int
    page_size: int = 10
    totals: str = "exact"  # or "none", "plus", "clamped", "rounded", "about", "pages"
    hidden: tuple = ()
    ignored: tuple = ()
    exclusive: bool = False
    keyed: bool = True
    boxes: dict = field(default_factory=dict)  # how a text box matches, if not by prefix
    parents: dict = field(default_factory=dict)  # for each dependent select
    past_cap: str = "nothing"  # or "repeat", "refuse", "blank"
    pages: int = 0
    told: list = field(default_factory=list)

    def matches(self, query):
        found = list(range(len(self.rows)))
        orders = {f.name for f in self.fields if isinstance(f, Order)}
        for name, term in query.terms:
            if name in orders:
                found.reverse()
            elif name not in self.ignored:
                found = [i for i in found if self.passes(name, self.rows[i][name], term)]
        return found

    def passes(self, name, value, term):
        if value is None:
            return False
        if isinstance(term, Span):
            value = Decimal(str(value))
            return value in term and not (self.exclusive and value == term.high)
        if isinstance(term, str):
            return {
                "prefix": value.lower().startswith(term.lower()),
                "substring": term.lower() in value.lower(),
                "word": set(term.lower().split()) <= set(value.lower().split()),
                "exact": value == term,
            }[self.boxes.get(name, "prefix")]
        return str(value) in term

    def total(self, n):
        return {
            "exact": Total(n),
            "none": None,
            "plus": Total(min(n, self.cap), at_least=n > self.cap),
            "clamped": Total(min(n, self.cap)),
            "rounded": Total(int(float(f"{n:.2g}"))),
            "about": Total(n + n // 9, approximate=True),
            "pages": Total(-(-n // self.page_size)),
        }[self.totals]

    def cells(self, row):
        return {k: None if v is None else str(v) for k, v in row.items() if k not in self.hidden}

    def answer(self, ask):
        found = self.matches(ask.query)
        if not found:
            return Blank("nothing found")
        shown = found[: self.cap]
        start = int(ask.cursor.url) if ask.cursor else 0
        if start >= len(shown):
            if self.past_cap != "repeat":
                return Failure("HTTP status 403") if self.past_cap == "refuse" else Blank("no more")
            start -= self.page_size
        stop = start + self.page_size
        rows = tuple(Row(self.id(i), self.cells(self.rows[i])) for i in shown[start:stop])
        more = stop < len(shown if self.past_cap == "nothing" else found)
        following = Cursor(str(stop)) if more else None
        return Page(rows, self.total(len(found)), following, self.keyed, self.offered(ask.query))

    def id(self, i):
        return str(i) if self.keyed else repr(self.cells(self.rows[i]))

    def offered(self, query):
        chosen, offered = dict(query.terms), {}
        for name, parent in self.parents.items():
            values = {row[name] for row in self.rows if str(row[parent]) in chosen.get(parent, ())}
            offered[name] = choice(name, sorted(values - {None})).options
        return offered

    def all_ids(self):
        counts = Counter(map(self.id, range(len(self.rows))))
        return {f"{id}~{k}" if k > 1 else id for id, n in counts.items() for k in range(1, n + 1)}

    def crawl(self, answer=None, shuffle=None, fields=None, **options):
        """The ids emitted, and the coverage. `shuffle` answers out of order, as a network does."""
        planner, ids, due = Planner(fields or self.fields, **options), [], []
        self.planner = planner
        while due := due + planner.take(8 - len(due)):
            ask = due.pop(shuffle.randrange(len(due)) if shuffle else 0)
            self.pages += 1
            self.told.append((ask, (answer or self.answer)(ask)))
            ids += [row.id for row in planner.tell(*self.told[-1])]
        return ids, planner.coverage()
