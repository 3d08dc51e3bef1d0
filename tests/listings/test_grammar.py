import math
import random

import pytest

from scrapy_depta.records.grammar import infer, mandatory, render, repeated
from scrapy_depta.records.grammar.choice import bits
from scrapy_depta.records.grammar.expressions import chain
from scrapy_depta.records.grammar.factoring import factor


def numbered(words):
    return [[ord(letter) for letter in word] for word in words.split(" ")]


def written(expression):
    return render(expression, chr).replace(", ", " ")


@pytest.mark.parametrize(
    ("words", "grammar"),
    [
        ("abc", "(a b c)"),
        ("abc ac", "(a b? c)"),
        ("ab abab ababab", "(a b)+"),
        ("ac ad bc bd", "((a | b) (c | d))"),
        ("tp taap taaaap tap", "(t a* p)"),
        ("abcbca cabbac bbacca acbacb", "(a | b | c)+"),
        ("aab", "(a a b)"),
    ],
)
def test_the_shortest_description_is_chosen(words, grammar):
    assert written(infer(numbered(words))) == grammar


def test_the_grammar_says_what_is_mandatory_and_what_repeats():
    grammar = infer(numbered("tp taap taaaap tapx"))
    assert (mandatory(grammar), repeated(grammar)) == ({ord("t"), ord("p")}, {ord("a")})


@pytest.mark.parametrize("seed", range(60))
def test_every_sequence_matches_and_factoring_adds_none(seed):
    chance = random.Random(seed)

    def words(count):
        return {tuple(chance.choices(range(3), k=chance.randrange(6))) for _ in range(count)}

    given = words(chance.randrange(1, 8))
    assert all(bits(infer(given), word) < math.inf for word in given)
    factored = factor(map(chain, given))
    for word in given | words(60):
        assert (bits(factored, word) < math.inf) == (word in given)
