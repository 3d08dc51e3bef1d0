import re

import pytest
from scrapy.settings import Settings

from harvest_core.crawl.settings import (
    SettingError,
    read_bool,
    read_class,
    read_float,
    read_int,
    read_patterns,
)


def patterns(settings, name):
    return [pattern.pattern for pattern in read_patterns(settings, name)]


READERS = {
    "bool": lambda settings, name: read_bool(settings, name, True),
    "int": lambda settings, name: read_int(settings, name, 7, minimum=1),
    "float": lambda settings, name: read_float(settings, name, 0.5, maximum=1),
    "class": lambda settings, name: read_class(settings, name, dict),
    "patterns": patterns,
}


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("bool", None, True),
        ("bool", "False", False),
        ("bool", 0, False),
        ("int", "", 7),
        ("int", " 12 ", 12),
        ("float", "0", 0),
        ("class", None, dict),
        ("class", "scrapy.settings.Settings", Settings),
        ("patterns", r"/p/\d{1,3}", [r"/p/\d{1,3}"]),
        ("patterns", "[a-z]", ["[a-z]"]),
        ("patterns", '["/a/", "/b/"]', ["/a/", "/b/"]),
        ("patterns", "[]", []),
        ("patterns", ["/a/", re.compile("/b/")], ["/a/", "/b/"]),
    ],
)
def test_values_and_their_string_forms(kind, given, expected):
    assert READERS[kind](Settings({"NAME": given}), "NAME") == expected


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("bool", "maybe"),
        ("int", "0"),
        ("int", 2.5),
        ("float", "nan"),
        ("float", "2"),
        ("class", "no.such.Thing"),
        ("class", "os.getcwd"),
        ("patterns", "("),
        ("patterns", "['/a/']"),
        ("patterns", 3),
    ],
)
def test_a_bad_value_is_refused_by_name(kind, given):
    with pytest.raises(SettingError, match="NAME"):
        READERS[kind](Settings({"NAME": given}), "NAME")
