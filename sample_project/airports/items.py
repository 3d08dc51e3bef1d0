from dataclasses import dataclass


@dataclass
class AirportCode:
    name: str
    code: str
    _confidence: float | None = None
    _url: str | None = None
