"""XTRACT (Garofalakis et al.): the regular expression that best describes some sequences."""

from scrapy_depta.records.grammar.choice import MOST_SEQUENCES, infer
from scrapy_depta.records.grammar.expressions import Expression, mandatory, render, repeated

__all__ = ["MOST_SEQUENCES", "Expression", "infer", "mandatory", "render", "repeated"]
