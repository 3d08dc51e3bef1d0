"""Pages about one thing each, as items."""
