"""The base of all our errors."""

from collections.abc import Collection


class HarvestError(ValueError):
    """Bad input. The message is one line that names the cause; commands print just that."""


class HintError(HarvestError):
    """A hint is empty, or names what the page does not have."""


def check_names(hint: str, given: Collection[str], known: Collection[str], noun: str) -> None:
    for name in given:
        if name not in known:
            listed = ", ".join(dict.fromkeys(filter(None, known))) or "none"
            raise HintError(f"{hint}: there is no {noun} {name!r}. The {noun}s are: {listed}")
