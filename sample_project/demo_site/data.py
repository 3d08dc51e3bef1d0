"""The Nordic airports that have an IATA code.

From the airportsdata package (Mike Borsetti, after mwgg/Airports; MIT licence).
"""

from dataclasses import dataclass

import airportsdata

COUNTRIES = {"DK": "Denmark", "FI": "Finland", "IS": "Iceland", "NO": "Norway", "SE": "Sweden"}


@dataclass(frozen=True)
class Airport:
    name: str
    code: str
    icao: str
    city: str
    region: str
    country: str
    elevation: int
    latitude: float
    longitude: float


AIRPORTS = [
    Airport(
        name=row["name"],
        code=row["iata"],
        icao=row["icao"],
        city=row["city"],
        region=row["subd"],
        country=COUNTRIES[row["country"]],
        elevation=round(row["elevation"]),
        latitude=row["lat"],
        longitude=row["lon"],
    )
    for row in sorted(airportsdata.load("IATA").values(), key=lambda row: row["name"])
    if row["country"] in COUNTRIES
]
