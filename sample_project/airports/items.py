from dataclasses import dataclass


@dataclass
class Airport:
    name: str
    iata: str
    country: str
    region: str | None = None


@dataclass
class AirportCode:
    name: str
    code: str
    _confidence: float | None = None
    _url: str | None = None
