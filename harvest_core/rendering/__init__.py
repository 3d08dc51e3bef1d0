"""Listing pages as a browser shows them. Needs the `render` extra only when DEPTA_RENDER is on."""

from harvest_core.rendering.middleware import RenderMiddleware, rendered

__all__ = ["RenderMiddleware", "rendered"]
