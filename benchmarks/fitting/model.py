"""A softmax over a field's candidates and "none", whose weights are drawn towards the priors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import exp
from typing import NamedTuple

from scrapy_depta.fields.features import Features
from scrapy_depta.fields.matching import Weights
from scrapy_depta.fields.priors import PRIORS

#: How hard a weight is drawn towards its prior, in wrong choices. Those for any field must hold for
#: fields that no case has, so they move less than those of one meaning.
_PULL, _PULL_OF_A_MEANING = 4.0, 2.0
_LEAST_LESSONS = 8  # before a meaning has weights of its own
_STEPS, _RATE, _MOMENTUM = 60, 0.25, 0.7
_LEAST_CHANGE = 0.15
GOOD_ENOUGH = 0.5


class Choice(NamedTuple):
    """For one field of one case, each candidate's features and the F1 that it would give."""

    options: Sequence[tuple[Features, float]]
    weight: float = 1.0


class Case(NamedTuple):
    id: str
    tags: Sequence[str]  # the first is its kind
    choices: Sequence[Choice]
    #: The scorer's counts for each field, when matched with these weights.
    counts: Callable[[Weights], Mapping[str, Counter[str]]]


def fit(choices: Sequence[Choice], priors: Weights = PRIORS) -> dict[str, float]:
    """The weights that differ from `PRIORS`."""
    uses = Counter(n for choice in choices for n in {n for its, _ in choice.options for n in its})
    taught = (name for name in uses if ":" not in name or uses[name] >= _LEAST_LESSONS)
    names = sorted({*taught, *priors, *PRIORS})
    number = {name: n for n, name in enumerate(names)}
    start = [priors.get(name, PRIORS.get(name, 0.0)) for name in names]
    pulls = [_PULL_OF_A_MEANING if ":" in name else _PULL for name in names]
    lessons = [(_options(choice, number), choice.weight) for choice in choices if choice.options]
    weights, speeds, squares = list(start), [0.0] * len(names), [1.0] * len(names)
    for _ in range(_STEPS):
        slopes = [pull * (w - prior) for pull, w, prior in zip(pulls, weights, start, strict=True)]
        for options, weight in lessons:
            _add_slopes(options, weight, weights, slopes)
        for n, slope in enumerate(slopes):
            squares[n] += slope * slope
            speeds[n] = _MOMENTUM * speeds[n] + _RATE * slope / squares[n] ** 0.5
            weights[n] -= speeds[n]
    return {
        name: round(weight, 1) + 0.0
        for name, weight in zip(names, weights, strict=True)
        if abs(weight - PRIORS.get(name, 0.0)) >= _LEAST_CHANGE
    }


_Option = tuple[list[tuple[int, float]], bool]  # its features, and whether it is right


def _options(choice: Choice, number: Mapping[str, int]) -> list[_Option]:
    """With "none", which is right where no candidate is good enough."""
    best = max(worth for _, worth in choice.options)
    least = max(0.97 * best, GOOD_ENOUGH)
    options = [
        ([(number[name], value) for name, value in found.items() if name in number], worth >= least)
        for found, worth in choice.options
    ]
    return [*options, ([], best < GOOD_ENOUGH)]


def _add_slopes(
    options: Sequence[_Option], weight: float, weights: Sequence[float], slopes: list[float]
) -> None:
    odds = [exp(sum([weights[n] * value for n, value in found])) for found, _ in options]
    total = sum(odds)
    right = sum(one for one, (_, is_right) in zip(odds, options, strict=True) if is_right)
    for one, (found, is_right) in zip(odds, options, strict=True):
        if abs(error := weight * (one / total - is_right * one / right)) > 1e-3:
            for n, value in found:
                slopes[n] += error * value
