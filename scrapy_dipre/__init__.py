"""From a few example items to all items of that kind, across sites."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapy_dipre.addon import Addon
    from scrapy_dipre.middleware import DipreMiddleware
    from scrapy_dipre.provenance import look_up
    from scrapy_dipre.queue import SteeredQueue

__all__ = ["Addon", "DipreMiddleware", "SteeredQueue", "look_up"]

_MODULES = {
    "Addon": "addon",
    "DipreMiddleware": "middleware",
    "SteeredQueue": "queue",
    "look_up": "provenance",
}


def __getattr__(name: str) -> Any:
    # Every `scrapy` invocation imports this package for its command, so names load on first use.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
