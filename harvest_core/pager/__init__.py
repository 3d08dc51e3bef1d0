"""The way to a list's next page, whatever its pager."""
