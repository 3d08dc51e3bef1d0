"""Checked readers of settings. Each takes the typed value or its string form, as -s gives it."""

from __future__ import annotations

import json
import math
import re
from typing import TYPE_CHECKING, Any

from scrapy.utils.misc import load_object

from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

#: A comma inside an address, as in `?sort=a,b`, parts nothing.
BETWEEN_URLS = r"(?i),?\s[\s,]*|,(?=https?://|$)"


class SettingError(HarvestError):
    """A setting or spider argument has a value that cannot be used."""


def _is_unset(value: object) -> bool:
    return value is None or value == ""


def _refuse(name: str, expected: str, value: object) -> SettingError:
    return SettingError(f"{name} must be {expected}, not {value!r}")


def read_bool(settings: BaseSettings, name: str, default: bool) -> bool:
    if _is_unset(settings[name]):
        return default
    try:
        return settings.getbool(name)
    except (TypeError, ValueError):
        raise _refuse(name, "True or False", settings[name]) from None


def read_int(settings: BaseSettings, name: str, default: int, *, minimum: int = 0) -> int:
    value = settings[name]
    if _is_unset(value):
        return default
    try:
        if (number := int(str(value))) >= minimum:
            return number
    except ValueError:
        pass
    raise _refuse(name, f"a whole number, {minimum} or more", value)


def read_float(
    settings: BaseSettings,
    name: str,
    default: float,
    *,
    minimum: float = 0,
    maximum: float = math.inf,
) -> float:
    value = settings[name]
    if _is_unset(value):
        return default
    try:
        if minimum <= (number := float(str(value))) <= maximum:
            return number
    except ValueError:
        pass
    bounds = f"{minimum} or more" if maximum == math.inf else f"from {minimum} to {maximum}"
    raise _refuse(name, f"a number, {bounds}", value)


def read_strings(settings: BaseSettings, name: str, *, separator: str = ",") -> list[str]:
    """Read a list of strings, a JSON list, or one string that `separator` (an expression) cuts."""
    value = settings[name]
    if _is_unset(value):
        return []
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.startswith("[") else re.split(separator, value)
        except ValueError:
            raise _refuse(name, "a list of strings", value) from None
    if not isinstance(value, list | tuple) or not all(isinstance(one, str) for one in value):
        raise _refuse(name, "a list of strings", value)
    return list(dict.fromkeys(one.strip() for one in value if one.strip()))


def read_patterns(settings: BaseSettings, name: str) -> list[re.Pattern[str]]:
    """Read regular expressions: a list, a JSON list, or one expression (commas and all)."""
    value = settings[name]
    if _is_unset(value):
        return []
    if isinstance(value, str):
        value = _split_patterns(value, name)
    elif isinstance(value, re.Pattern):
        value = [value]
    try:
        return [re.compile(pattern) for pattern in value]
    except re.error as error:
        raise SettingError(
            f"{name}: {error.pattern!r} is not a regular expression: {error}"
        ) from None
    except TypeError:
        raise _refuse(name, "a list of regular expressions", value) from None


def _split_patterns(text: str, name: str) -> list[str]:
    # Read as one expression, a mistyped list is a character class that matches nearly any URL.
    if not re.fullmatch(r"""\s*\[\s*(r?["'].*)?\]\s*""", text, re.DOTALL):
        return [text]
    try:
        strings: list[str] = json.loads(text)
    except ValueError:
        raise _refuse(name, "one regular expression or a JSON list of them", text) from None
    return strings


def read_class(settings: BaseSettings, name: str, default: type[Any]) -> type[Any]:
    """Read a class, or its import path."""
    value = settings[name]
    if _is_unset(value):
        return default
    try:
        loaded = load_object(value)
    except (ImportError, NameError, TypeError, ValueError) as error:
        raise SettingError(f"{name}: cannot load {value!r}: {error}") from None
    if not isinstance(loaded, type):
        raise _refuse(name, "a class", value)
    return loaded


def wants_changes(settings: BaseSettings) -> bool:
    return read_bool(settings, "HARVEST_CHANGES", False)
