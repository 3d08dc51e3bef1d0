"""Checking, before the crawl starts, that there is a browser to launch."""

from __future__ import annotations

import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.utils.asyncio import is_asyncio_available

from harvest_core.crawl.settings import SettingError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
# For the connections that a page can open without making a request.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_OWN_BROWSER = ("PLAYWRIGHT_CDP_URL", "PLAYWRIGHT_CONNECT_URL", "PLAYWRIGHT_BROWSER_PROVIDER")


def launch_options(settings: BaseSettings, *, offline: bool) -> dict[str, Any]:
    """The user's PLAYWRIGHT_LAUNCH_OPTIONS, completed. Raises `SettingError` if none can work."""
    if not find_spec("scrapy_playwright"):
        raise SettingError(
            "Rendering needs scrapy-playwright: pip install 'scrapy-harvest[render]'"
        )
    if not is_asyncio_available():
        raise SettingError("Rendering needs Scrapy's default TWISTED_REACTOR, the asyncio one")
    options = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    if any(settings[name] for name in _OWN_BROWSER):
        return options
    kind = settings["PLAYWRIGHT_BROWSER_TYPE"] or "chromium"
    if named := settings["DEPTA_BROWSER"] or options.get("executable_path"):
        if not (path := shutil.which(Path(named).expanduser())):
            source = "DEPTA_BROWSER" if settings["DEPTA_BROWSER"] else "PLAYWRIGHT_LAUNCH_OPTIONS"
            raise SettingError(f"{source} names {named}, which is not a program")
        options["executable_path"] = path
    elif not options.get("channel"):
        options["executable_path"] = _find(kind)
    if kind == "chromium":
        options["args"] = [*_QUIET, *options.get("args", ()), *(_NO_NETWORK if offline else ())]
    return options


def _find(kind: str) -> str:
    on_path = map(shutil.which, BROWSER_NAMES if kind == "chromium" else ())
    if path := next(filter(None, on_path), None):
        return path
    with ThreadPoolExecutor(1) as thread:  # Playwright's blocking API refuses a running loop
        path = thread.submit(_downloaded_by_playwright, kind).result()
    if not Path(path).exists():
        raise SettingError(
            f"Rendering needs a browser: put {kind} on PATH, name it in DEPTA_BROWSER, "
            f"or run 'playwright install {kind}'"
        )
    return path


def _downloaded_by_playwright(kind: str) -> str:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return str(playwright[kind].executable_path)
