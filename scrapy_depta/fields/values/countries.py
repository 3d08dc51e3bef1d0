"""The countries that a text names, in English or in their own languages."""

from __future__ import annotations

import re

_NAMES = """
Afghanistan Albania Algeria Andorra Angola Antigua_and_Barbuda Argentina Armenia Australia Austria
Azerbaijan Bahamas Bahrain Bangladesh Barbados Belarus Belgium Belize Benin Bhutan Bolivia
Bosnia_and_Herzegovina Botswana Brazil Brunei Bulgaria Burkina_Faso Burundi Cambodia Cameroon Canada
Cape_Verde Central_African_Republic Chad Chile China Colombia Comoros Congo Costa_Rica Croatia Cuba
Cyprus Czech_Republic Czechia Denmark Djibouti Dominica Dominican_Republic East_Timor Ecuador Egypt
El_Salvador England Equatorial_Guinea Eritrea Estonia Eswatini Ethiopia Fiji Finland France Gabon
Gambia Germany Ghana Greece Greenland Grenada Guatemala Guinea Guinea-Bissau Guyana Haiti Honduras
Hong_Kong Hungary Iceland India Indonesia Iran Iraq Ireland Israel Italy Ivory_Coast Jamaica Japan
Jordan Kazakhstan Kenya Kiribati Kosovo Kuwait Kyrgyzstan Laos Latvia Lebanon Lesotho Liberia Libya
Liechtenstein Lithuania Luxembourg Madagascar Malawi Malaysia Maldives Mali Malta Marshall_Islands
Mauritania Mauritius Mexico Micronesia Moldova Monaco Mongolia Montenegro Morocco Mozambique Myanmar
Namibia Nauru Nepal Netherlands New_Zealand Nicaragua Niger Nigeria North_Korea North_Macedonia
Northern_Ireland Norway Oman Pakistan Palau Palestine Panama Papua_New_Guinea Paraguay Peru
Philippines Poland Portugal Qatar Romania Russia Rwanda Saint_Lucia Samoa San_Marino Saudi_Arabia
Scotland Senegal Serbia Seychelles Sierra_Leone Singapore Slovakia Slovenia Solomon_Islands Somalia
South_Africa South_Korea South_Sudan Spain Sri_Lanka Sudan Suriname Sweden Switzerland Syria Taiwan
Tajikistan Tanzania Thailand Togo Tonga Trinidad_and_Tobago Tunisia Turkey Turkmenistan Tuvalu
Uganda UK Ukraine United_Arab_Emirates United_Kingdom United_States Uruguay USA Uzbekistan Vanuatu
Venezuela Vietnam Wales Yemen Zambia Zimbabwe
België Belgique Brasil Danmark Deutschland España Italia México Nederland Norge Österreich Polska
Schweiz Suisse Suomi Sverige Türkiye
"""
_ANY = "|".join(sorted(_NAMES.split(), key=len, reverse=True)).replace("_", " ")
# Only where a place is given, and not in "Michael Jordan" or "from China Daily".
_PLACED = re.compile(rf"(?:, | (?:in|from|aus|en) (?:the )?)({_ANY})(?![\w'’-]| [A-Z])")


def country_in(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where it stands, if the text places something in just one."""
    found = list(_PLACED.finditer(text, start, end))
    return found[0].span(1) if len({one[1] for one in found}) == 1 else None
