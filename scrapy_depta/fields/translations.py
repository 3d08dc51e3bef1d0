"""The words of `vocabulary` in other languages. An underscore is a space."""

TRANSLATIONS = """
title | titre nom titulo nombre titolo nome naam
price | preis prix precio preço prezzo prijs
"""
