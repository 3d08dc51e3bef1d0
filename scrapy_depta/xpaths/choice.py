"""Run the proposals for a column on every record, and keep the best, or a union of several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harvest_core.page.document import Document
from scrapy_depta.records.fields import Value, as_list
from scrapy_depta.xpaths.proposals import WHOLE, Proposal, for_address, for_text
from scrapy_depta.xpaths.records import telling_tests
from scrapy_depta.xpaths.routes import Routes
from scrapy_depta.xpaths.steps import Path, run, unspaced

_MOST_EXAMPLES = 6
_MOST_TRIED = 400  # for each example
_MOST_BRANCHES = 5
_MOST_GUARDED = 3
_DEAREST_GUARD = 3.5  # dearer tests rest on one page's wording
_MOST_PARAGRAPHS = 12
_PATIENCE = 8  # a proposal is dropped once its wrong values outnumber its right ones by this
_NOTHING = Proposal(0, "self::*[false()]")


@dataclass(frozen=True)
class _Trial:
    proposal: Proposal
    right: frozenset[int]  # the rows whose value it gives
    wrong: frozenset[int]  # those where it gives something else


class Search:
    """The search for one column's XPath."""

    def __init__(
        self,
        routes: Routes,
        values: Sequence[Value],
        is_address: bool,
        is_list: bool,
        document: Document,
    ) -> None:
        self._routes, self._document = routes, document
        self._is_address, self._is_list = is_address, is_list
        self._values = list(map(as_list, values))
        self._wanted = [[unspaced(text) for text in value] for value in self._values]
        self._filled = frozenset(row for row, value in enumerate(values) if value)

    def choose(self, given: Sequence[Path]) -> tuple[str, bool]:
        """The XPath, and whether it gives every value. Those `given` are tried first."""
        trials = [self._try(Proposal(*path)) for path in given]
        best = next(filter(self._is_exact, trials), None) or self._best(trials)
        return self._xpath(best.proposal), self._is_exact(best)

    def _xpath(self, proposal: Proposal) -> str:
        as_nodes = proposal.is_whole and (self._is_list or self._is_address)
        return proposal.nodes if as_nodes else proposal.string()

    def _is_exact(self, trial: _Trial) -> bool:
        return trial.right == self._filled and not trial.wrong

    def _best(self, given: list[_Trial]) -> _Trial:
        trials = [self._try(_NOTHING), *given]
        seen: set[tuple[str, str]] = set()
        unasked = set(self._filled)
        for _ in range(_MOST_EXAMPLES):
            if not unasked:
                break
            explained = {row for trial in trials if not trial.wrong for row in trial.right}
            nearest = max(trials, key=_merit)
            row = min(unasked - nearest.right - explained or unasked - explained or unasked)
            unasked.remove(row)
            for proposal in self._proposals(row)[:_MOST_TRIED]:
                if proposal[1:] not in seen:
                    seen.add(proposal[1:])
                    trials.append(self._try(proposal))
                    if self._is_exact(trials[-1]):
                        return trials[-1]
        trials += map(self._guarded, sorted(trials, key=_reach)[-_MOST_GUARDED:])
        return max([*trials, self._union(trials)], key=_merit)

    def _guarded(self, trial: _Trial) -> _Trial:
        """The proposal, for only those records whose markup is like the ones it gets right."""
        right, wrong = (
            [self._routes.spans[row].anchor for row in sorted(rows)]
            for rows in (trial.right, trial.wrong)
        )
        tests = telling_tests(right, wrong) if len(right) > 1 else []
        cost = sum(test.cost for test in tests)
        if not tests or cost > _DEAREST_GUARD or trial.proposal.nodes.startswith("("):
            return trial
        guard = Path(cost, "self::*" + "".join(f"[{test.xpath}]" for test in tests))
        return self._try(Proposal(*guard.then(Path(*trial.proposal[:2])), trial.proposal.cut))

    def _proposals(self, row: int) -> list[Proposal]:
        value, span = self._values[row][0], self._routes.spans[row]
        if self._is_address:
            return sorted(set(for_address(value, span, self._routes, self._document)))
        found = set(for_text(value, span, self._routes, self._is_list))
        if "\n" in value and not self._is_list:
            first = value.partition("\n")[0]
            parts = sorted(p for p in for_text(first, span, self._routes, False) if p.is_whole)
            found.update(self._joined(part) for part in parts[:_MOST_PARAGRAPHS])
        return sorted(found)

    def _joined(self, part: Proposal) -> Proposal:
        """Paragraphs as one value. XPath 1.0 has no join, so each is named."""
        most = max(len(run(part.nodes, span.anchor)) for span in self._routes.spans)
        numbers = range(2, min(most + 2, _MOST_PARAGRAPHS) + 1)
        rest = "".join(f", ' ', ({part.nodes})[{number}]" for number in numbers)
        return Proposal(part.cost + 6, part.nodes, f"concat({WHOLE}{rest})")

    def _try(self, proposal: Proposal) -> _Trial:
        xpath, right, wrong = self._xpath(proposal), set(), set()
        for row, span in enumerate(self._routes.spans):
            result = run(xpath, span.anchor)
            texts = result if isinstance(result, list) else [result]
            texts = [text for text in texts[: None if self._is_list else 1] if text.strip()]
            if not texts:
                continue
            if self._is_address:
                texts = [self._document.absolute(text) or "" for text in texts]
            if [unspaced(text) for text in texts] == self._wanted[row]:
                right.add(row)
            else:
                wrong.add(row)
                if len(wrong) > len(right) + _PATIENCE:
                    break
        return _Trial(proposal, frozenset(right), frozenset(wrong))

    def _union(self, trials: Sequence[_Trial]) -> _Trial:
        """For a value that stands in different places in different records."""
        parts: list[Proposal] = []
        missing = set(self._filled)
        usable = [trial for trial in trials if not trial.wrong]
        while len(parts) < _MOST_BRANCHES:
            trial = max(usable, key=lambda t: (len(t.right & missing), -t.proposal.cost))
            if missing.isdisjoint(trial.right):
                break
            parts.append(trial.proposal)
            missing -= trial.right
            if not all(part.is_whole for part in parts):  # strings are joined: none may overlap
                usable = [t for t in usable if t.right <= missing]
        if len(parts) < 2:
            return trials[0]
        cost = sum(part.cost for part in parts)
        if all(part.is_whole for part in parts):
            return self._try(Proposal(cost, " | ".join(part.nodes for part in parts)))
        first, *others = parts
        cut = f"concat({first.cut}, {', '.join(other.string() for other in others)})"
        return self._try(Proposal(cost, first.nodes, cut))


def _reach(trial: _Trial) -> tuple[int, float]:
    return len(trial.right), -trial.proposal.cost


def _merit(trial: _Trial) -> tuple[int, float]:
    return len(trial.right) - len(trial.wrong), -trial.proposal.cost
