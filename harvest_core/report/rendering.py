"""From what was gathered to HTML. Templates are named `package/file`."""

from __future__ import annotations

import re
from base64 import b64encode
from hashlib import sha256
from importlib import resources
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from harvest_core.phrases import clipped, counted

from .findings import Grade

if TYPE_CHECKING:
    from .scrubbing import Scrubber

MAX_SHOWN = 1000
_WEB_ADDRESS = re.compile(r"https?://\S+")
_ORIGIN = re.compile(r"^https?://[^/]*(?=/.)")


def render_page(scrubber: Scrubber, **values: Any) -> bytes:
    def clip(text: str, length: int = MAX_SHOWN) -> str:
        # Scrubbed first, or the start of a token would be left.
        return clipped(scrubber.clean(text), length)

    def finalize(value: object) -> object:
        if isinstance(value, float):  # a coordinate
            return round(value, 1)
        return value if isinstance(value, int) or hasattr(value, "__html__") else clip(str(value))

    environment = Environment(
        loader=FunctionLoader(_read),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clip=clip,
        counted=counted,
        number="{:,}".format,
        percent=_percent,
        without_origin=lambda url: _ORIGIN.sub("", url),
    )
    environment.tests["web_address"] = _WEB_ADDRESS.fullmatch
    environment.globals.update(Grade=Grade, PARTS=f"{__package__}/parts.html")
    style = _read(f"{__package__}/report.css")
    page = environment.get_template(f"{__package__}/page.html")
    style_hash = b64encode(sha256(style.encode()).digest()).decode()
    return page.render(style=style, style_hash=style_hash, **values).encode()


def _read(name: str) -> str:
    package, _, file = name.partition("/")
    return resources.files(package).joinpath(file).read_text(encoding="utf-8")


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"
