"""An XML exporter whose feed is well-formed, whatever a page calls its columns.

What is well-formed already is written as Scrapy writes it.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, cast
from xml.parsers.expat import ExpatError, ParserCreate
from xml.sax.saxutils import XMLFilterBase
from xml.sax.xmlreader import AttributesImpl

from scrapy.exporters import XmlItemExporter

_NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class XmlExporter(XmlItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        mender = _Mender(self.encoding or "utf-8")
        mender.setContentHandler(self.xg)
        self.xg = cast("Any", mender)


class _Mender(XMLFilterBase):
    def __init__(self, encoding: str) -> None:
        super().__init__()
        self._encoding = encoding

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        super().startElement(_element_name(name, self._encoding), attrs)

    def endElement(self, name: str) -> None:
        super().endElement(_element_name(name, self._encoding))

    def characters(self, content: str) -> None:
        super().characters(_NO_CHARACTER.sub("\ufffd", content))


@lru_cache(maxsize=4096)
def _element_name(name: str, encoding: str) -> str:
    """`_2024` for "2024", and `km_x00B2_` for "km²"."""
    name = "".join(c if _is_name(f"a{c}a", encoding) else f"_x{ord(c):04X}_" for c in name)
    return name if _is_name(name, encoding) else f"_{name}"


def _is_name(name: str, encoding: str) -> bool:
    try:
        name.encode(encoding)
        ParserCreate().Parse(f"<{name}/>", True)
    except (ExpatError, UnicodeError):
        return False
    return True
