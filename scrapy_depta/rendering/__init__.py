"""Listing pages as a browser shows them. Needs the `render` extra only when DEPTA_RENDER is on."""

from scrapy_depta.rendering.middleware import RenderMiddleware, rendered

__all__ = ["RenderMiddleware", "rendered"]
