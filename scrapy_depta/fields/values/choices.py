"""Values from a small and well-known set, which say by themselves what they are: "Diesel".

Each set is a shape, under the name of the meaning that it speaks for.
"""

from __future__ import annotations

import re

from harvest_core.page.folding import fold

#: An underscore is a space. After the bar come words that as often mean something else.
_SETS = {
    "genre": "adventure animation biography comedy crime documentary drama fantasy horror musical "
    "mystery romance sci_fi science_fiction thriller western komödie krimi comédie drame comedia "
    "fiction non_fiction poetry memoir jazz blues hip_hop folk classical reggae punk indie rpg "
    "| action family history music sport war rock pop metal soul strategy puzzle",
    "cuisine": "italian mexican thai indian chinese japanese korean vietnamese greek lebanese "
    "mediterranean middle_eastern asian seafood sushi steakhouse tapas barbecue "
    "| french american british spanish turkish german pizza burgers",
    "format": "hardcover hardback paperback softcover mass_market_paperback board_book ebook "
    "kindle_edition audiobook audio_cd taschenbuch gebundene_ausgabe broché relié tapa_dura "
    "tapa_blanda dvd blu_ray vinyl | cd lp pdf epub csv kindle",
    "fuel": "petrol gasoline diesel plug_in_hybrid lpg benzin essence gasolina benzina "
    "| electric hybrid elektro gas",
    "transmission": "automatic semi_automatic cvt automatik schaltgetriebe automatique manuelle "
    "automático automatico | manual auto",
    "job_type": "full_time part_time permanent temporary internship freelance fixed_term vollzeit "
    "teilzeit praktikum cdi cdd temps_plein temps_partiel | contract",
    "level": "beginner intermediate all_levels introductory entry_level mid_level anfänger "
    "débutant | advanced expert easy medium hard moderate junior senior",
    "content_rating": "pg pg_13 nc_17 tv_ma tv_14 tv_pg tv_g 12a not_rated unrated | r g",
    "type": "public private private_nonprofit private_not_for_profit private_for_profit |",
    "condition": "brand_new like_new pre_owned refurbished open_box second_hand used gebraucht "
    "neuwertig | new neu neuf good very_good",
}
_LICENSE = r"MIT|ISC|Unlicense|(?:Apache|[AL]?GPL|MPL|EPL|0?BSD|CC[ -]BY|CC0)[\w .+-]{0,20}"
_FORMS = re.compile(
    rf"(?P<license>(?:{_LICENSE})(?: [Ll]icen[cs]e)?)"
    r"|(?P<price_range>(?P<sign>[$€£¥])(?P=sign){0,3}(?: ?- ?(?P=sign)+)?)"
    r"|(?P<version>v\d+(?:\.\d+)+(?:[-+][\w.]+)?|\d\d?\.\d\d?\.\d\d?(?:[-+a-z][\w.]*)?)"
)
_CHOICES = {
    fold(word): (shape, is_sure)
    for shape, words in _SETS.items()
    for is_sure, some in zip((True, False), words.split("|"), strict=True)
    for word in some.split()
}
SETS = frozenset({*_SETS, "license", "price_range", "version"})
_JOINT = re.compile("[,/&]")


def choice_of(text: str) -> tuple[str, bool] | None:
    """The set that a short text belongs to, and whether surely. "Crime, Drama" belongs to one."""
    if found := _FORMS.fullmatch(text):
        return str(found.lastgroup), True
    first, *others = _JOINT.split(text, 4)
    if not (known := _CHOICES.get(fold(first))):
        return None
    alike = [one for one in map(_CHOICES.get, map(fold, others)) if one and one[0] == known[0]]
    return known[0], (known[1] or bool(alike)) and 2 * len(alike) + 1 >= len(others)
