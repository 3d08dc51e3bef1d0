"""A capped search over a table in memory, to run the planner against."""

from dataclasses import dataclass, field
from decimal import Decimal

from scrapy_deepweb.planning import (
    Blank,
    Choice,
    Cursor,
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
    totals: str = "exact"  # or "none", "plus", "clamped", "rounded"
    hidden: tuple = ()
    ignored: tuple = ()
    exclusive: bool = False
    pages: int = 0
    told: list = field(default_factory=list)

    def matches(self, query):
        found = list(range(len(self.rows)))
        orders = {f.name for f in self.fields if isinstance(f, Order)}
        for name, term in query.terms:
            if name in orders:
                found.reverse()
            elif name not in self.ignored:
                found = [i for i in found if self.passes(self.rows[i][name], term)]
        return found

    def passes(self, value, term):
        if value is None:
            return False
        if isinstance(term, Span):
            value = Decimal(str(value))
            return value in term and not (self.exclusive and value == term.high)
        if isinstance(term, str):
            return value.lower().startswith(term)
        return str(value) in term

    def total(self, n):
        return {
            "exact": Total(n),
            "none": None,
            "plus": Total(min(n, self.cap), at_least=n > self.cap),
            "clamped": Total(min(n, self.cap)),
            "rounded": Total(int(float(f"{n:.2g}"))),
        }[self.totals]

    def cells(self, row):
        return {k: None if v is None else str(v) for k, v in row.items() if k not in self.hidden}

    def answer(self, ask):
        found = self.matches(ask.query)
        if not found:
            return Blank("nothing found")
        shown = found[: self.cap]
        start = int(ask.cursor.url) if ask.cursor else 0
        stop = start + self.page_size
        rows = tuple(Row(str(i), self.cells(self.rows[i])) for i in shown[start:stop])
        return Page(rows, self.total(len(found)), Cursor(str(stop)) if stop < len(shown) else None)

    def crawl(self, answer=None, shuffle=None):
        """The ids emitted, and the coverage. `shuffle` answers out of order, as a network does."""
        planner, ids, due = Planner(self.fields), [], []
        while due := due + planner.take(8 - len(due)):
            ask = due.pop(shuffle.randrange(len(due)) if shuffle else 0)
            self.pages += 1
            self.told.append((ask, (answer or self.answer)(ask)))
            ids += [row.id for row in planner.tell(*self.told[-1])]
        return ids, planner.coverage()
