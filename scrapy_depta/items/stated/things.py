"""The properties of a thing in schema.org's terms, each under its path.

An object is given whole, as a person would write it, and in its parts. Of several offers or
variants, the page's own is given.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from harvest_core.data.values import objects_in
from harvest_core.details.marked import OTHER_THINGS, Thing, kinds_of, listed, plain_text
from harvest_core.page.words import word_set

MAX_DEPTH = 4
MAX_VALUES = 2_000

_IDLE = OTHER_THINGS - {"logo"} | word_set(
    "mainEntity hasPart video speakable shippingDetails hasMerchantReturnPolicy isVariantOf "
    "variesBy primaryImageOfPage priceSpecification subjectOf contactPoint trailer itemOffered "
    "mentions unitCode unitText"
)
#: What markup may repeat, but a thing has once.
_SINGLE = re.compile(
    r"name|title|headline|description|url|sku|availability|(?:price|date|rating).*"
)
_ADDRESS = ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")
_LINK = re.compile(r"(?:^|')(?:/|https?://(?!schema\.org))")
_PRICE = ("offers", "price")
_FORMER_PRICE = re.compile("List|Strikethrough|MSRP|SRP|Regular")
_TRAPPINGS = re.compile(r"^(?:mailto|tel):|(?<=[a-z])Condition$")
_PLAIN_STATES = dict.fromkeys(("LimitedAvailability", "OnlineOnly", "InStoreOnly"), "InStock")
_SOLD_OUT = re.compile("OutOfStock|SoldOut|Discontinued")
#: The codes of UN/CEFACT that pages use.
_UNITS = {
    "MTK": "m²", "FTK": "sq ft", "ACR": "acres", "HAR": "ha", "KGM": "kg", "GRM": "g", "LBR": "lb",
    "ONZ": "oz", "MTR": "m", "CMT": "cm", "MMT": "mm", "INH": "in", "FOT": "ft", "KMT": "km",
    "SMI": "miles", "LTR": "l", "MLT": "ml", "CMQ": "cc", "KWT": "kW", "BHP": "hp", "HUR": "hours",
    "MIN": "min", "DAY": "days", "WEE": "weeks", "MON": "months", "ANN": "years", "C62": "",
}  # fmt: skip

Path = tuple[str, ...]
_Values = Iterator[tuple[Path, str]]


class Properties:
    def __init__(self, known: dict[str, Thing], url: str) -> None:
        self._known, self._url = known, url

    def of(self, thing: Thing) -> dict[Path, list[str]]:
        found: dict[Path, list[str]] = {}
        for path, text in islice(self._parts(self._with_its_own(thing), ()), MAX_VALUES):
            if text:
                found.setdefault(path, []).append(text)
        counts = [found.get(("aggregateRating", key)) for key in ("ratingCount", "reviewCount")]
        if {its[0] for its in counts if its} == {"0"}:
            found.pop(("aggregateRating", "ratingValue"), None)
        if "Product" in kinds_of(thing) and not "".join(found.get(_PRICE, ())).strip("0.,"):
            found.pop(_PRICE, None)  # on request
        return found

    def trail(self, crumbs: Thing) -> list[str]:
        """The names in a list of breadcrumbs. The last is the page's own if it alone is no link."""
        steps = list(map(self._resolved, objects_in(crumbs.get("itemListElement"))))
        if [bool(_LINK.search(str(step.get("item")))) for step in steps[-2:]] == [True, False]:
            steps.pop()
        return [self._text(step, "name") or self._text(step, "item") for step in steps]

    def _with_its_own(self, thing: Thing) -> Thing:
        """With the properties of the house that it lists, say, or of the page's variant."""
        thing = self._resolved(thing)
        is_listing = any(kind.endswith("Listing") for kind in kinds_of(thing))
        inner = (
            thing.pop("about", None) if is_listing else None,
            *(thing.get(key) for key in ("mainEntity", "hasVariant", "contactPoint")),
            self._own_of(thing.get("offers")).get("itemOffered"),
        )
        for choices in inner:
            thing = self._own_of(choices) | thing
        return thing

    def _resolved(self, thing: Thing) -> Thing:
        return self._known.get(str(thing.get("@id")), {}) | thing

    def _parts(self, thing: Thing, path: Path) -> _Values:
        for key, values in thing.items():
            if key.startswith("@") or key in _IDLE:
                continue
            if key == "offers" and objects_in(values):
                values = self._offer(values)
            members = listed(values)
            for value in members[:1] if _SINGLE.fullmatch(key) else members:
                if isinstance(value, str):
                    yield (
                        (*path, key),
                        _TRAPPINGS.sub("", plain_text(value)),
                    )
                elif isinstance(value, dict) and len(path) < MAX_DEPTH:
                    yield from self._object(self._resolved(value), (*path, key))
                else:  # it counts towards the most that are read
                    yield (*path, key), ""

    def _object(self, thing: Thing, path: Path) -> _Values:
        label = self._text(thing, "name") or self._text(thing, "propertyID")
        if label and "value" in thing and path[-1] != "amenityFeature":
            is_own_id = path[-1] == "identifier" and "propertyID" not in thing
            yield path if is_own_id else (*path, label), self._amount(thing)
        elif "itemListElement" in thing:  # a section of steps
            steps = {path[-1]: thing["itemListElement"]}
            yield from ((path, t) for p, t in self._parts(steps, (*path, "")) if p[-1] == path[-1])
        elif path[-1] in ("image", "logo", "photo") or "ImageObject" in kinds_of(thing):
            yield path, self._text(thing, "url") or self._text(thing, "contentUrl")
        elif self._text(thing, "value").lower() != "false":
            whole = "" if path[-1] == "offers" else self._whole(thing)
            yield path, whole
            if "text" not in thing and path[-1] != "publisher":
                parts = self._parts(thing, path)
                said = {((*path, "name"), whole), ((*path, "value"), self._text(thing, "value"))}
                yield from (part for part in parts if part not in said)

    def _whole(self, thing: Thing, depth: int = 0) -> str:
        def text(key: str) -> str:
            return self._text(thing, key, depth)

        if any(key in thing for key in _ADDRESS):
            street, town, region, code, country = map(text, _ADDRESS)
            return _joined(street, town, f"{region} {code}".strip(), country)
        if thing.keys() & {"value", "minValue", "maxValue"} and "name" not in thing:
            return self._amount(thing, depth)
        if "latitude" in thing:
            return ", ".join(filter(None, (text("latitude"), text("longitude"))))
        if "dayOfWeek" in thing:
            days = (plain_text(day) for day in listed(thing["dayOfWeek"]) if isinstance(day, str))
            return f"{', '.join(days)} {text('opens')}–{text('closes')}".strip("– ")
        person = f"{text('givenName')} {text('familyName')}".strip()
        return text("text") or text("name") or person or text("address")

    def _amount(self, thing: Thing, depth: int = 0) -> str:
        """Such as "85 m²", or "GBP 40000–50000 per year"."""
        value, least, most, currency, unit, code = (
            self._text(thing, key, depth)
            for key in ("value", "minValue", "maxValue", "currency", "unitText", "unitCode")
        )
        if not (amount := "–".join(dict.fromkeys(filter(None, (least, most)))) or value):
            return ""
        if unit in ("HOUR", "DAY", "WEEK", "MONTH", "YEAR"):
            unit = f"per {unit.lower()}"
        return " ".join(filter(None, (currency, amount, unit or _UNITS.get(code, code))))

    def _text(self, thing: Thing, key: str, depth: int = 0) -> str:
        value = next(iter(listed(thing.get(key))), None)
        if isinstance(value, dict):
            return self._whole(self._resolved(value), depth + 1) if depth < 2 else ""
        return plain_text(value) if isinstance(value, str) else ""

    def _offer(self, offers: Any) -> Thing:
        """With its price and its former price, wherever it keeps them."""
        offer = self._own_of(offers)
        offer = self._own_of(offer.pop("offers", None)) | offer
        for terms in objects_in(offer.get("priceSpecification")):
            is_former = _FORMER_PRICE.search(self._text(terms, "priceType"))
            stated = {"listPrice" if is_former else "price": terms.get("price")}
            for key, value in (stated | {"priceCurrency": terms.get("priceCurrency")}).items():
                offer[key] = offer.get(key) or value
        state = self._text(offer, "availability")
        offer["availability"] = _PLAIN_STATES.get(state, state)
        return offer | {"price": offer.get("price") or offer.get("lowPrice")}

    def _own_of(self, choices: Any) -> Thing:
        """The offer or variant that the address names, or else the first that can be had."""

        def rank(choice: Thing) -> tuple[bool, bool]:
            both = (choice, *objects_in(choice.get("offers"))[:1])
            query = self._url.partition("?")[2]
            is_named = query and any(self._text(one, "url").endswith(f"?{query}") for one in both)
            return not is_named, any(_SOLD_OUT.search(self._text(o, "availability")) for o in both)

        return min(map(self._resolved, objects_in(choices)), key=rank, default={})


def _joined(*parts: str) -> str:
    """A street's line often has the town in it already."""
    kept: list[str] = []
    for part in parts:
        if part and not any(f", {part}" in earlier or part == earlier for earlier in kept):
            kept.append(part)
    return ", ".join(kept)
