"""Listing pages as a browser shows them. Needs the `render` extra only when DEPTA_RENDER is on."""

from harvest_core.rendering.middleware import RenderMiddleware, explorer, findings_of, rendered
from harvest_core.rendering.tab import Tab

__all__ = ["RenderMiddleware", "Tab", "explorer", "findings_of", "rendered"]
